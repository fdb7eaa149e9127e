import type { GraphBlock, Node, Route, Target } from "../../plan/plan.ts";

/**
 * A node with all that leaves it: its route, the targets of its edges, and the indexes of the lockstep joins that it
 * feeds. `guard` is the index of the eager join in front of it.
 */
export type Exits = {
	node: Node;
	route: Route | undefined;
	next: Target[];
	joins: number[];
	guard: number | undefined;
};

const indexes = new WeakMap<GraphBlock, Map<string, Exits>>();

/** By node id. Built once for each graph, so that a step costs nothing for the nodes that it does not touch. */
export function indexOf(graph: GraphBlock): Map<string, Exits> {
	const known = indexes.get(graph);
	if (known) return known;
	const index = new Map<string, Exits>();
	for (const node of graph.nodes) index.set(node.id, { node, route: undefined, next: [], joins: [], guard: undefined });
	for (const route of graph.routes) (index.get(route.from) as Exits).route = route;
	for (const edge of graph.edges) for (const target of edge.to) index.get(edge.from)?.next.push(target);
	graph.joins.forEach((join, position) => {
		if (graph.pace === "eager") (index.get(join.to[0] as string) as Exits).guard = position;
		else for (const source of new Set(join.from)) index.get(source)?.joins.push(position);
	});
	indexes.set(graph, index);
	return index;
}

/** Wherever the node can lead when it succeeds. */
export function targetsOf({ route, next }: Exits): Target[] {
	return [...(route?.cases.flatMap((each) => each.to) ?? []), ...(route?.otherwise ?? []), ...next];
}
