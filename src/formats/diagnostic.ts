import type { Plan } from "../plan/plan.ts";

export type Source = { path: string; text: string };

/** `line` and `column` count from 1. A column counts UTF-16 units, as editors do. */
export type Diagnostic = {
	severity: "error" | "warning";
	code: string;
	file: string;
	line: number;
	column: number;
	message: string;
};

/** There is a plan only when no diagnostic is an error. The diagnostics are in the file's order. */
export type Compiled = { plan?: Plan; name?: string; description?: string; diagnostics: Diagnostic[] };
