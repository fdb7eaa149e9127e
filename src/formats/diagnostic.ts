import type { Json } from "../plan/json.ts";
import type { Plan } from "../plan/plan.ts";
import type { Signature } from "./flow/signature.ts";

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
export type Compiled = {
	plan?: Plan;
	name?: string;
	description?: string;
	diagnostics: Diagnostic[];
	/** The file in long form, when it was written in a shorthand. */
	expanded?: Json;
	/** The other files that went into the plan, each once: agents, templates, links and callees, and theirs. */
	sources?: Source[];
	/** For a graph whose input and output have types. */
	signature?: Signature;
};

/** What a format's reader gives. The faults of the file itself are in its report; `diagnostics` are other files'. */
export type Lowered = Partial<Pick<Compiled, "plan" | "description" | "expanded" | "signature" | "diagnostics">>;

export function isError({ severity }: Diagnostic): boolean {
	return severity === "error";
}
