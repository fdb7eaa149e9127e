import { faultIn, RESERVED_KEYS } from "./json.ts";
import { didYouMean } from "./nearest.ts";
import type { GraphBlock, Node, Plan } from "./plan.ts";
import { isBlock, linksOf, nodesIn, nodesOf } from "./walk.ts";

/** What the engine relies on and the types cannot say. A format checks more, and with positions; a plan built in code has only this. */
export function planFaults(plan: Plan, functions: string[]): string[] {
	if (plan.root.body.kind !== "graph" && plan.root.body.kind !== "sequence")
		return ["The root must be a graph or a sequence."];
	const known = new Set(functions);
	return nodesOf(plan).flatMap(({ address, node }) => {
		const { body } = node;
		const faults = [
			...nodeFaults(node, address === ""),
			...(body.kind === "graph" ? graphFaults(body) : nestingFaults(node)),
		];
		if (body.kind === "function" && !known.has(body.name)) {
			faults.push(`the function "${body.name}" was not given.${didYouMean(body.name, functions)}`);
		}
		return faults.map((fault) => `${address || plan.name}: ${fault}`);
	});
}

function nodeFaults({ body, writes = [], retry, timeoutMs, onError, input }: Node, isRoot: boolean): string[] {
	const faults: string[] = [];
	if (isBlock(body) && (retry || timeoutMs !== undefined)) faults.push("a block takes no retry and no timeout.");
	if (isRoot && (writes.length > 0 || onError || input)) faults.push("the root takes no input, writes or onError.");
	for (const { path } of [...writes, ...(onError?.writes ?? [])]) {
		if (path.length === 0 || path.some((key) => key === "" || key.includes(".") || RESERVED_KEYS.has(key))) {
			faults.push(`${JSON.stringify(path)} is not a path that can be written.`);
		}
	}
	return faults;
}

function nestingFaults(node: Node): string[] {
	const { body } = node;
	const inner = nodesIn(node);
	const isAnonymous = body.kind === "fan" || body.kind === "loop";
	return [
		...(isAnonymous && body.body.id !== "" ? [`the body of a ${body.kind} has an empty id.`] : []),
		...(body.kind === "loop" && body.body.body.kind !== "sequence" ? ["the body of a loop is a sequence."] : []),
		...(inner.some(({ writes, onError }) => writes?.length || onError?.writes.length)
			? ["only the nodes of a graph have writes."]
			: []),
		...repeated(inner.map(({ id }) => id)).map((id) => `two nodes have the id "${id}".`),
	];
}

function graphFaults(graph: GraphBlock): string[] {
	const ids = new Set(graph.nodes.map((node) => node.id));
	const named = new Set([...graph.entry, ...linksOf(graph).flatMap(({ from, to }) => [from, to])]);
	for (const { from } of [...graph.edges, ...graph.routes]) named.add(from);
	for (const join of graph.joins) for (const id of [...join.from, ...join.to]) named.add(id);
	const initial = faultIn(graph.state.initial);
	return [
		...repeated(graph.nodes.map((node) => node.id)).map((id) => `two nodes have the id "${id}".`),
		...repeated(graph.routes.map((route) => route.from)).map((id) => `"${id}" has two routes.`),
		...[...named].flatMap((id) =>
			typeof id === "string" && !ids.has(id) ? [`there is no node "${id}".${didYouMean(id, ids)}`] : [],
		),
		...(graph.entry.length === 0 ? ["the graph has no entry."] : []),
		...(graph.pace === "eager" ? eagerFaults(graph) : lockstepFaults(graph)),
		...(initial ? [`in the initial state, ${initial}.`] : []),
	];
}

function eagerFaults({ joins, nodes }: GraphBlock): string[] {
	const faults = joins.some(({ to }) => to.length !== 1 || typeof to[0] !== "string")
		? ["a join of an eager graph guards one node."]
		: [];
	const threaded = nodes.some(({ body }) => body.kind === "agent" && body.thread !== undefined);
	return threaded ? [...faults, "an eager graph has no threads."] : faults;
}

function lockstepFaults(graph: GraphBlock): string[] {
	const isEagerOnly =
		graph.ending ||
		graph.joins.some(({ quorum }) => quorum !== undefined) ||
		graph.nodes.some(({ visits }) => visits) ||
		linksOf(graph).some(({ to }) => typeof to !== "string" && to.end !== "branch");
	return isEagerOnly ? ["only an eager graph has an ending, a quorum, a cap on visits, done or fail."] : [];
}

function repeated(names: string[]): string[] {
	const seen = new Set<string>();
	return names.filter((name) => seen.size === seen.add(name).size);
}
