import { pathText } from "../../plan/json.ts";
import {
	flag,
	mapOf,
	misfit,
	needs,
	object,
	oneOf,
	refined,
	type Shape,
	scalar,
	someFields,
	someOf,
	text,
	type ValueOf,
} from "../shape.ts";
import type { Tree } from "../tree.ts";
import { type NodeSpec, nodeShape } from "./node-shape.ts";
import { expandShorthand } from "./shorthand.ts";
import { lenient, nodeName, path, placed, whole } from "./vocabulary.ts";

export type FileSpec = ValueOf<typeof fileShape>;
/** `tree` is the long form, whichever way the graph was written. */
export type GraphSpec = { entry?: string; nodes?: Map<string, NodeSpec>; tree: Tree };

const MIN_STATE_BYTES = 1024;

const graph: Shape<GraphSpec> = (written, report) => {
	const tree = typeof written.value === "string" ? expandShorthand(written.value, written, report) : written;
	if (!tree) return undefined;
	if (!tree.members) return misfit(tree, report, '{entry, nodes}, or a chain such as "draft -> review -> done"');
	needs(tree, report, "entry");
	needs(tree, report, "nodes");
	const nodes = tree.members.get("nodes")?.members;
	const node = nodeShape(nodeName(nodes, ["done", "fail"]));
	return someFields({ entry: nodeName(nodes, []), nodes: mapOf(node) })(tree, report);
};

/** By dotted path. Of two caps on one path, the smaller holds. */
const pathCaps = refined(someOf(object({ path, maxBytes: whole(MIN_STATE_BYTES) }, {})), (caps) => {
	const largestFirst = caps.toSorted((left, right) => right.maxBytes - left.maxBytes);
	return new Map(largestFirst.map((cap) => [pathText(cap.path), cap]));
});

const fields = someFields({
	graph,
	budget: whole(1, "E-NO-BUDGET"),
	description: lenient(text),
	mode: oneOf(["session", "orchestrated"]),
	maxConcurrency: lenient(whole(1)),
	collapse: oneOf(["off", "on-back-edge"]),
	graphTimeoutMs: whole(0),
	maxCostUsd: scalar<number>(
		"a number above 0",
		(cost) => Number.isFinite(cost) && Number(cost) > 0,
		"E-NUMERIC-RANGE",
	),
	maxStateBytes: whole(MIN_STATE_BYTES),
	statePolicy: lenient(someFields({ paths: pathCaps })),
	maxPromptBytes: whole(0),
	result: lenient(someFields({ paths: someOf(placed(path)), includeState: flag })),
	policy: lenient(someFields({ requireInteractive: flag })),
});

export const fileShape = refined(fields, (file, tree, report) => {
	needs(tree, report, "graph");
	if (!tree.members?.has("budget")) {
		report.add("E-NO-BUDGET", tree.at, 'The graph needs a "budget": the most attempts that one run may make.');
	}
	return file;
});
