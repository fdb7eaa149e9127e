import { callee } from "../additions.ts";
import { warnOfConflicts } from "../checks/conflicts.ts";
import { warnOfTopology } from "../checks/topology.ts";
import { warnOfUnwritten } from "../checks/unwritten.ts";
import { SHAPE_ERRORS } from "../codes.ts";
import type { Lowered } from "../diagnostic.ts";
import type { Report } from "../report.ts";
import type { Surroundings } from "../surroundings.ts";
import { keyOf, partOf, placeOf } from "../tree.ts";
import { checkGraph } from "./check-graph.ts";
import { graphShape } from "./graph-shape.ts";
import { lowerGraph, lowerPlan } from "./lower.ts";
import { parseJson } from "./parse.ts";
import { vocabularyOf } from "./vocabulary.ts";

/** The plan can be run only if the report has no error. */
export function compileJson(report: Report, surroundings: Surroundings): Lowered {
	const tree = parseJson(report);
	const words = tree && vocabularyOf(tree);
	const file = tree && words && graphShape(words)(tree, report);
	if (!file) return {};
	const { description } = file;
	const graph = lowerGraph(file, words.isOld, (call) =>
		callee(call.graph, placeOf(call.tree, "graph"), call.input, report, surroundings, "CALL_GRAPH"),
	);
	checkGraph(file, graph, words.steps, report);
	// With a part of the file unread, these would blame the rest for what is only missing.
	if (report.has(SHAPE_ERRORS) || graph.nodes.length !== partOf(tree, "nodes").members?.size) return { description };

	const placeOfNode = (id: string): number => keyOf(tree, "nodes", id);
	warnOfTopology(graph, placeOfNode, report);
	warnOfConflicts(graph, words.steps, placeOfNode, report);
	warnOfUnwritten(graph, words.readings, report);
	if (graph.nodes.length === 1 && graph.nodes[0]?.body.kind !== "fan") {
		report.add("SINGLE_NODE_GRAPH", keyOf(tree, "nodes"), "The graph has only one node, which may not need a graph.");
	}
	if (!file.limits) {
		report.add("DEFAULT_LIMITS", tree.at, 'The graph has no "limits", so nothing bounds its steps, time or cost.');
	}
	return { plan: lowerPlan(file, graph, words.isOld), description };
}
