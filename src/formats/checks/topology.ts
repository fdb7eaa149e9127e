import { pathText } from "../../plan/json.ts";
import type { GraphBlock, Target } from "../../plan/plan.ts";
import { linksOf } from "../../plan/walk.ts";
import { quoted, type Report } from "../report.ts";
import { writingsOf } from "./writings.ts";

// Nothing here recurses: a chain may be longer than the stack is deep.

/** A node's id, or a join's index. As a vertex of its own, a join costs its sources plus its targets, not their product. */
type Vertex = string | number;
type Arrows = Map<Vertex, Vertex[]>;

/** Warns of nodes that nothing leads to, and of lists that grow with every lap of a loop. */
export function warnOfTopology(graph: GraphBlock, placeOf: (id: string) => number, report: Report): void {
	const { forward, backward } = arrowsOf(graph);
	const reached = new Set(postorder(graph.entry, forward, new Set()));
	const cyclic = onCycles(forward, backward);
	const bounded = new Set(graph.state.bounded?.map(({ path }) => pathText(path)));
	for (const node of graph.nodes) {
		const warn = (code: "UNREACHABLE_NODE" | "ACCUMULATING_REDUCER_IN_CYCLE", message: string): void =>
			report.add(code, placeOf(node.id), `${quoted(node.id)} ${message}`);
		if (!reached.has(node.id)) warn("UNREACHABLE_NODE", "can never run: nothing leads to it from the entry.");
		for (const { path, reducer, value } of cyclic.has(node.id) ? writingsOf(node, graph) : []) {
			if ((reducer !== "append" && reducer !== "concat") || bounded.has(pathText(path))) continue;
			const cure = value
				? 'The "collect" reducer keeps only the latest step\'s writes.'
				: "Bound the channel's stored messages.";
			warn(
				"ACCUMULATING_REDUCER_IN_CYCLE",
				`is in a loop, and ${quoted(pathText(path))} grows with every lap. ${cure}`,
			);
		}
	}
}

function arrowsOf(graph: GraphBlock): { forward: Arrows; backward: Arrows } {
	const forward: Arrows = new Map();
	const backward: Arrows = new Map();
	const link = (from: Vertex, to: Vertex | Target): void => {
		if (typeof to === "object") return;
		if (!forward.get(from)?.push(to)) forward.set(from, [to]);
		if (!backward.get(to)?.push(from)) backward.set(to, [from]);
	};
	for (const { from, to } of linksOf({ ...graph, joins: [] })) link(from, to);
	for (const [index, join] of graph.joins.entries()) {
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

/** Kosaraju's algorithm: going backward in reverse postorder picks off one strongly connected component at a time. */
function onCycles(forward: Arrows, backward: Arrows): Set<Vertex> {
	const cyclic = new Set<Vertex>();
	const seen = new Set<Vertex>();
	for (const vertex of postorder(forward.keys(), forward, new Set()).reverse()) {
		const component = seen.has(vertex) ? [] : postorder([vertex], backward, seen);
		if (component.length > 1 || forward.get(vertex)?.includes(vertex)) for (const each of component) cyclic.add(each);
	}
	return cyclic;
}
