import { nearest } from "../../plan/nearest.ts";
import { REDUCERS } from "../../plan/plan.ts";
import { conditionShape } from "../condition.ts";
import {
	atLeast,
	byPath,
	count,
	flag,
	isFilled,
	jsonObject,
	listOf,
	mapOf,
	needs,
	object,
	oneOf,
	oneOrMore,
	refined,
	type Shape,
	scalar,
	someFields,
	someOf,
	text,
	type ValueOf,
} from "../shape.ts";
import type { Tree } from "../tree.ts";
import { nodeShape } from "./node-shape.ts";
import type { Vocabulary } from "./vocabulary.ts";

/** As much of the file as could be read. Without a shape error, that is all of it. */
export type GraphSpec = ValueOf<ReturnType<typeof graphShape>>;
export type RouteSpec = ValueOf<ReturnType<typeof routeShape>>;
type EdgeSpec = { from: string[]; to: string[] };

const limits = object(
	{},
	{
		maxSteps: count,
		maxNodeRuns: count,
		maxConcurrency: count,
		maxCostUsd: atLeast(0),
		maxTokens: count,
		timeoutMs: count,
		maxStateBytes: count,
		maxPromptBytes: count,
	},
);

const policy = object(
	{},
	{
		allowNonInteractive: flag,
		allowNonInteractiveMutations: flag,
		confirmProjectGraph: flag,
		confirmMutatingNodes: flag,
	},
);

export function graphShape(words: Vocabulary) {
	const route = routeShape(words, "CONDITIONAL_EDGE_SOURCE");
	const plain = object({ from: words.sources, to: words.targets }, {});
	const edge: Shape<EdgeSpec | RouteSpec> = (tree, report) => (isConditional(tree) ? route : plain)(tree, report);
	const fields = someFields({
		$schema: text,
		schemaVersion: scalar<number>("2", (version) => version === 2, "SCHEMA_VERSION"),
		name: scalar<string>("a string that is not blank", isFilled, "GRAPH_NAME"),
		description: text,
		entry: words.targets,
		initialState: jsonObject,
		nodes: mapOf(nodeShape(words)),
		edges: someOf(edge),
		routes: someOf(routeShape(words, "ROUTE_SOURCE")),
		reducers: byPath(oneOf(REDUCERS)),
		limits,
		statePolicy: object({}, { paths: byPath(object({}, { maxBytes: count })) }),
		policy,
		result: object({}, { paths: listOf(words.reading), includeState: flag, maxBytes: count }),
	});
	return refined(fields, (graph, tree, report) => {
		needs(tree, report, "schemaVersion", "SCHEMA_VERSION");
		needs(tree, report, "name", "GRAPH_NAME");
		needs(tree, report, "entry");
		needs(tree, report, "nodes");
		return graph;
	});
}

function routeShape(words: Vocabulary, unknownSource: "CONDITIONAL_EDGE_SOURCE" | "ROUTE_SOURCE") {
	const when = conditionShape(words.reading, { anyValue: words.isOld });
	const cases = oneOrMore(object({ when, to: words.targets }, {}));
	return object({ from: words.source(unknownSource), cases }, { default: words.targets });
}

/** An edge with a misspelt `cases` is still taken as conditional, so that the faults say what was meant. */
function isConditional({ members }: Tree): boolean {
	if (!members || members.has("to")) return members?.has("cases") ?? false;
	return [...members.keys()].some((key) => nearest(key, ["cases", "default"]));
}

/** The conditional edges of both dialects. */
export function routesOf({ edges = [], routes = [] }: GraphSpec): RouteSpec[] {
	return [...edges.filter((edge) => "cases" in edge), ...routes];
}
