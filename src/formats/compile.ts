import { byteLength } from "../plan/text.ts";
import { ERRORS } from "./codes.ts";
import type { Compiled, Source } from "./diagnostic.ts";
import { compileJson } from "./json/compile.ts";
import { declaredName } from "./json/parse.ts";
import { faultOf, Report } from "./report.ts";

/** The endings of the files that hold graphs. It is the content that decides a file's format. */
export const GRAPH_FILE_ENDING = /\.json$/i;

export const MAX_FILE_BYTES = 16 * 1024 * 1024;
export const TOO_LARGE = "The file is larger than 16 MiB, which is the most that a graph may take.";

/** Checks a graph file and lowers it to a plan. It never throws: whatever is wrong with the text is a diagnostic. */
export function compileGraph({ path, text }: Source): Compiled {
	if (byteLength(text) > MAX_FILE_BYTES) return { diagnostics: [faultOf(path, "GRAPH_FILE", TOO_LARGE)] };
	const report = new Report({ path, text: withoutMark(text) });
	const { plan, description } = compileJson(report);
	return {
		plan: report.has(ERRORS) ? undefined : plan,
		name: graphName({ path, text }),
		description,
		diagnostics: report.diagnostics(),
	};
}

/** The name that a file gives its graph, found without checking the file, so that a broken one can have it too. */
export function graphName({ text }: Source): string | undefined {
	return declaredName(withoutMark(text));
}

function withoutMark(text: string): string {
	return text.replace(/^\uFEFF/, "");
}
