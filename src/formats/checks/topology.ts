import { componentsOf, isCyclic } from "../../plan/components.ts";
import { pathText } from "../../plan/json.ts";
import type { GraphBlock, Join, Target } from "../../plan/plan.ts";
import { type Link, linksOf } from "../../plan/walk.ts";
import { quoted, type Report } from "../report.ts";
import { writingsOf } from "./writings.ts";

// Nothing here recurses: a chain may be longer than the stack is deep.

/** A node's id, or a join's index. As a vertex of its own, a join costs its sources plus its targets, not their product. */
export type Vertex = string | number;
export type Arrows = Map<Vertex, Vertex[]>;

type PlaceOf = (id: string) => number;

export type Topology = {
	forward: Arrows;
	backward: Arrows;
	/** What the entry leads to, each before all that it leads to, the ways back in loops apart. */
	order: Vertex[];
	cyclic: Set<Vertex>;
};

export function topologyOf(entry: string[], links: Link[], joins: Join[] = []): Topology {
	const { forward, backward } = arrowsOf(links, joins);
	const order = postorder(entry, forward, new Set()).reverse();
	return { forward, backward, order, cyclic: onCycles(forward) };
}

export function reportUnreachable(graph: GraphBlock, { order }: Topology, placeOf: PlaceOf, report: Report): void {
	const reached = new Set(order);
	for (const { id } of graph.nodes) {
		if (reached.has(id)) continue;
		report.add("UNREACHABLE_NODE", placeOf(id), `${quoted(id)} can never run: nothing leads to it from the entry.`);
	}
}

/** The nodes from which these links lead to an end. */
export function leadingToEnds(links: Link[]): Set<Vertex> {
	const last = links.filter(({ to }) => typeof to === "object").map(({ from }) => from);
	return new Set(postorder(last, arrowsOf(links, []).backward, new Set()));
}

/** Warns of nodes that nothing leads to, and of lists that grow with every lap of a loop. */
export function warnOfTopology(graph: GraphBlock, placeOf: PlaceOf, report: Report): void {
	const topology = topologyOf(graph.entry, linksOf({ ...graph, joins: [] }), graph.joins);
	const { cyclic } = topology;
	const bounded = new Set(graph.state.bounded?.map(({ path }) => pathText(path)));
	reportUnreachable(graph, topology, placeOf, report);
	for (const node of graph.nodes) {
		for (const { path, reducer, value } of cyclic.has(node.id) ? writingsOf(node, graph) : []) {
			if ((reducer !== "append" && reducer !== "concat") || bounded.has(pathText(path))) continue;
			const cure = value
				? 'The "collect" reducer keeps only the latest step\'s writes.'
				: "Bound the channel's stored messages.";
			report.add(
				"ACCUMULATING_REDUCER_IN_CYCLE",
				placeOf(node.id),
				`${quoted(node.id)} is in a loop, and ${quoted(pathText(path))} grows with every lap. ${cure}`,
			);
		}
	}
}

function arrowsOf(links: Link[], joins: Join[]): { forward: Arrows; backward: Arrows } {
	const forward: Arrows = new Map();
	const backward: Arrows = new Map();
	const link = (from: Vertex, to: Vertex | Target): void => {
		if (typeof to === "object") return;
		if (!forward.get(from)?.push(to)) forward.set(from, [to]);
		if (!backward.get(to)?.push(from)) backward.set(to, [from]);
	};
	for (const { from, to } of links) link(from, to);
	for (const [index, join] of joins.entries()) {
		for (const source of join.from) link(source, index);
		for (const target of join.to) link(index, target);
	}
	return { forward, backward };
}

/** The vertices that `starts` lead to, each after all that it leads to. Those in `seen` are left out, and the rest added. */
function postorder(starts: Iterable<Vertex>, arrows: Arrows, seen: Set<Vertex>): Vertex[] {
	const order: Vertex[] = [];
	const stack: { vertex?: Vertex; rest: Iterator<Vertex> }[] = [{ rest: starts[Symbol.iterator]() }];
	for (let top = stack.at(-1); top; top = stack.at(-1)) {
		const { done, value } = top.rest.next();
		if (done) {
			stack.pop();
			if (top.vertex !== undefined) order.push(top.vertex);
		} else if (!seen.has(value)) {
			seen.add(value);
			stack.push({ vertex: value, rest: (arrows.get(value) ?? []).values() });
		}
	}
	return order;
}

function onCycles(forward: Arrows): Set<Vertex> {
	const nextOf = (vertex: Vertex): Vertex[] => forward.get(vertex) ?? [];
	const components = componentsOf(forward.keys(), nextOf);
	return new Set(components.filter((members) => isCyclic(members, nextOf)).flat());
}
