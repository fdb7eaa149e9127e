import type { JsonObject } from "../plan/json.ts";
import type { Diagnostic, Source } from "./diagnostic.ts";
import { parseJson } from "./json/parse.ts";
import { Report } from "./report.ts";
import { jsonObject } from "./shape.ts";

/** A run's input, held to the same rules as the JSON of a graph. It can be used only when there are no diagnostics. */
export function readInputObject(source: Source): { input?: JsonObject; diagnostics: Diagnostic[] } {
	const report = new Report(source);
	if (!source.text.trimStart().startsWith("{")) {
		report.add("GRAPH_FILE", 0, 'The input must be a JSON object, such as {"task": "…"}.');
		return { diagnostics: report.diagnostics() };
	}
	const tree = parseJson(report);
	return { input: tree && jsonObject(tree, report), diagnostics: report.diagnostics() };
}
