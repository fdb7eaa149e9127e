import { type Expr, type Ref, refsIn } from "./expr.ts";
import type { Block, GraphBlock, Node, Plan, Target } from "./plan.ts";
import type { AgentTask, Task } from "./task.ts";

export function isBlock(body: Task | Block): body is Block {
	return body.kind === "graph";
}

/** A node's address is the ids from below the root down to it, joined by `/`. The root's is empty. */
export function addressOf(parent: string, id: string): string {
	return parent === "" ? id : `${parent}/${id}`;
}

export type Placed = { address: string; node: Node };

/** Every node of the plan, each before those inside it. */
export function nodesOf(plan: Plan): Placed[] {
	const placed: Placed[] = [];
	const place = (address: string, node: Node): void => {
		placed.push({ address, node });
		if (isBlock(node.body)) for (const child of node.body.nodes) place(addressOf(address, child.id), child);
	};
	place("", plan.root);
	return placed;
}

export function agentsOf(plan: Plan): { address: string; task: AgentTask }[] {
	return nodesOf(plan).flatMap(({ address, node }) =>
		node.body.kind === "agent" ? [{ address, task: node.body }] : [],
	);
}

/** Everything that the node itself reads. */
export function refsOf(node: Node): Ref[] {
	const { body } = node;
	const exprs: (Expr | undefined)[] = [node.input];
	if (body.kind === "agent") exprs.push(body.prompt, body.system);
	if (body.kind === "question") exprs.push(body.prompt);
	for (const write of node.writes ?? []) if (write.mode !== "unset") exprs.push(write.value);
	return exprs.flatMap(refsIn);
}

/** One way from a node to a target. `index` is that of the case or the join. */
export type Link = { from: string; to: Target; via: "edge" | "case" | "otherwise" | "join" | "error"; index?: number };

export function linksOf(graph: GraphBlock): Link[] {
	const fan = (from: string, targets: Target[] | undefined, via: Link["via"], index?: number): Link[] =>
		(targets ?? []).map((to) => ({ from, to, via, index }));
	return [
		...graph.edges.flatMap((edge) => fan(edge.from, edge.to, "edge")),
		...graph.routes.flatMap((route) => [
			...route.cases.flatMap((option, index) => fan(route.from, option.to, "case", index)),
			...fan(route.from, route.otherwise, "otherwise"),
		]),
		...graph.joins.flatMap((join, index) => join.from.flatMap((from) => fan(from, join.to, "join", index))),
		...graph.nodes.flatMap((node) => fan(node.id, node.onError?.to, "error")),
	];
}
