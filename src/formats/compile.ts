import { byteLength } from "../plan/text.ts";
import { Borrowings } from "./borrowings.ts";
import { compileCircuitry } from "./circuitry/compile.ts";
import { type Compiled, isError, type Lowered, type Source } from "./diagnostic.ts";
import { compileJson } from "./json/compile.ts";
import { compileMarkdown } from "./markdown/compile.ts";
import { type Format, formatOf, graphName, withoutMark } from "./recognise.ts";
import { faultOf, MAX_FILE_BYTES, Report, TOO_LARGE } from "./report.ts";
import type { Surroundings } from "./surroundings.ts";

const READERS: Record<Format, (report: Report, surroundings: Surroundings) => Lowered> = {
	json: compileJson,
	markdown: compileMarkdown,
	prose: compileMarkdown,
	circuitry: compileCircuitry,
	flow(report) {
		const message = 'This is a flow, with "nodes" in its frontmatter, which is not a graph format that is read.';
		report.add("GRAPH_FILE", 0, `${message} A Markdown graph has them under "graph".`);
		return {};
	},
};

const unknown = (): { known: string[] } => ({ known: [] });
const NOWHERE: Surroundings = { agent: unknown, template: unknown, graph: unknown, file: unknown };

/** Checks a graph file and lowers it to a plan. It never throws: whatever is wrong with the text is a diagnostic. */
export function compileGraph({ path, text }: Source, surroundings: Surroundings = NOWHERE): Compiled {
	if (byteLength(text) > MAX_FILE_BYTES) return { diagnostics: [faultOf(path, "GRAPH_FILE", TOO_LARGE)] };
	const source = { path, text: withoutMark(text) };
	const report = new Report(source);
	const borrowings = new Borrowings(surroundings);
	const { plan, description, expanded, diagnostics: others = [] } = READERS[formatOf(source)](report, borrowings);
	const diagnostics = [...report.diagnostics(), ...others];
	const isSound = plan && !diagnostics.some(isError);
	return {
		plan: isSound ? { ...plan, policy: borrowings.policyOf(plan) } : undefined,
		name: graphName(source),
		description,
		diagnostics,
		expanded: isSound ? expanded : undefined,
		sources: borrowings.sources().filter((other) => other.path !== path),
	};
}
