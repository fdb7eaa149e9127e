import type { Json } from "../plan/json.ts";
import type { Diagnostic, Source } from "./diagnostic.ts";
import { parseJson } from "./json/parse.ts";
import { Report } from "./report.ts";
import { json } from "./shape.ts";

/** A run's input, held to the same rules as the JSON of a graph. It can be used only when there are no diagnostics. */
export function readInputJson(source: Source): { input?: Json; diagnostics: Diagnostic[] } {
	const report = new Report(source);
	if (!/^\s*(?:[{["]|(?:-?\d\S*|true|false)\s*$)/.test(source.text)) {
		report.add(
			"GRAPH_FILE",
			0,
			'The input must be JSON, such as {"task": "…"}. Plain text goes after the graph\'s name.',
		);
		return { diagnostics: report.diagnostics() };
	}
	const tree = parseJson(report);
	return { input: tree && json(tree, report), diagnostics: report.diagnostics() };
}
