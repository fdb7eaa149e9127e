import { faultIn, RESERVED_KEYS } from "./json.ts";
import { didYouMean } from "./nearest.ts";
import type { GraphBlock, Node, Plan } from "./plan.ts";
import { isBlock, linksOf, nodesOf } from "./walk.ts";

/** What the engine relies on and the types cannot say. A format checks more, and with positions; a plan built in code has only this. */
export function planFaults(plan: Plan, functions: string[]): string[] {
	if (!isBlock(plan.root.body)) return ["The root must be a block."];
	const known = new Set(functions);
	return nodesOf(plan).flatMap(({ address, node }) => {
		const { body } = node;
		const faults = [...nodeFaults(node, address === ""), ...(isBlock(body) ? graphFaults(body) : [])];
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

function graphFaults(graph: GraphBlock): string[] {
	const ids = new Set(graph.nodes.map((node) => node.id));
	const named = new Set([...graph.entry, ...linksOf(graph).flatMap(({ from, to }) => [from, to])]);
	for (const { from } of [...graph.edges, ...graph.routes]) named.add(from);
	const initial = faultIn(graph.state.initial);
	return [
		...repeated(graph.nodes.map((node) => node.id)).map((id) => `two nodes have the id "${id}".`),
		...repeated(graph.routes.map((route) => route.from)).map((id) => `"${id}" has two routes.`),
		...[...named].flatMap((id) =>
			typeof id === "string" && !ids.has(id) ? [`there is no node "${id}".${didYouMean(id, ids)}`] : [],
		),
		...(graph.entry.length === 0 ? ["the graph has no entry."] : []),
		...(initial ? [`in the initial state, ${initial}.`] : []),
	];
}

function repeated(names: string[]): string[] {
	const seen = new Set<string>();
	return names.filter((name) => seen.size === seen.add(name).size);
}
