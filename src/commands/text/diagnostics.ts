import { isAbsolute, relative } from "node:path";
import { type Diagnostic, isError } from "../../formats/diagnostic.ts";
import { plural } from "../../plan/text.ts";

/** Relative where the file lies under `cwd`. */
export function shortPath(file: string, cwd: string): string {
	const path = relative(cwd, file);
	return path.startsWith("..") || isAbsolute(path) ? file : path;
}

export function diagnosticLine({ file, line, column, severity, code, message }: Diagnostic, cwd: string): string {
	return `${shortPath(file, cwd)}:${line}:${column}: ${severity} ${code}: ${message}`;
}

export function errorsIn(diagnostics: Diagnostic[]): Diagnostic[] {
	return diagnostics.filter(isError);
}

export function verdictText(name: string, diagnostics: Diagnostic[]): string {
	const errors = errorsIn(diagnostics).length;
	const warnings = diagnostics.length > errors ? plural(diagnostics.length - errors, "warning") : "";
	if (errors > 0) return `${name} has ${plural(errors, "error")}${warnings && ` and ${warnings}`}.`;
	return `${name} is valid${warnings && `, with ${warnings}`}.`;
}
