import { type Expr, type Ref, refsIn } from "./expr.ts";
import type { Block, GraphBlock, Limit, Node, Plan, Target } from "./plan.ts";
import type { AgentTask, Task } from "./task.ts";

const BLOCKS: ReadonlySet<string> = new Set<Block["kind"]>(["graph", "fan", "parallel", "sequence", "choice", "loop"]);

/** For a fan that sets no width, in a graph that sets no concurrency: a list can be far longer than a graph is wide. */
export const DEFAULT_WIDTH = 4;

export function isBlock(body: Task | Block): body is Block {
	return BLOCKS.has(body.kind);
}

/** A node's address is the ids from below the root down to it, joined by `/`. The root's is empty. */
export function addressOf(parent: string, id: string): string {
	return parent === "" || id === "" ? parent + id : `${parent}/${id}`;
}

/** The address of the node that a visit path names, such as `review/lint` for `review#1[3]/lint#2`. */
export function addressOfVisit(path: string): string {
	return path.replace(/(?:#[1-9]\d*|~[1-9]\d*)?(?:#[1-9]\d*|\[[1-9]\d*\]|:land\d*)?(?=\/|$)/g, "");
}

export function nodesIn({ body }: Node): Node[] {
	switch (body.kind) {
		case "graph":
		case "sequence":
			return body.nodes;
		case "choice":
			return [...body.cases.flatMap(({ nodes }) => nodes), ...body.otherwise];
		case "parallel":
			return body.branches;
		case "fan":
		case "loop":
			return [body.body];
		default:
			return [];
	}
}

export type Placed = { address: string; node: Node };

/** Every node of the plan, each before those inside it. */
export function nodesOf(plan: Plan): Placed[] {
	const placed: Placed[] = [];
	const place = (address: string, node: Node): void => {
		placed.push({ address, node });
		for (const child of nodesIn(node)) place(addressOf(address, child.id), child);
	};
	place("", plan.root);
	return placed;
}

export function agentsOf(plan: Plan): { address: string; task: AgentTask }[] {
	return nodesOf(plan).flatMap(({ address, node }) =>
		node.body.kind === "agent" ? [{ address, task: node.body }] : [],
	);
}

/** `scope` is the address of the graph that the limit measures. */
export type ScopedLimit = Limit & { scope: string };

/** The plan's limits, and those of its nested graphs under names such as `review/maxSteps`. */
export function limitsOf(plan: Plan): ScopedLimit[] {
	return nodesOf(plan).flatMap(({ address: scope, node: { body } }) => {
		const limits = scope === "" ? plan.limits : "limits" in body ? body.limits : undefined;
		return (limits ?? []).map((limit) => ({ ...limit, name: addressOf(scope, limit.name), scope }));
	});
}

/** Everything that the node itself reads. */
export function refsOf(node: Node): Ref[] {
	const { body } = node;
	const exprs: (Expr | undefined)[] = [node.input];
	if (body.kind === "agent") exprs.push(body.prompt, body.system, body.cwdFrom);
	if (body.kind === "command") exprs.push(...body.argv);
	if (body.kind === "fan") exprs.push(body.items);
	if (body.kind === "choice") exprs.push(...body.cases.map(({ when }) => when));
	if (body.kind === "loop") exprs.push(body.carry?.first, body.carry?.next, body.until, body.giveUp);
	if (body.kind === "question") exprs.push(body.prompt);
	for (const write of node.writes ?? []) if (write.mode !== "unset") exprs.push(write.value);
	return [...exprs.flatMap(refsIn), ...(body.kind === "fan" ? refsOf(body.body) : [])];
}

/** One way from a node to a target. `index` is that of the case or the join. */
export type Link = {
	from: string;
	to: Target;
	via: "edge" | "case" | "otherwise" | "join" | "error" | "limit";
	index?: number;
};

export function linksOf(graph: GraphBlock): Link[] {
	const fan = (from: string, targets: Target[] | undefined, via: Link["via"], index?: number): Link[] =>
		(targets ?? []).map((to) => ({ from, to, via, index }));
	return [
		...graph.edges.flatMap((edge) => fan(edge.from, edge.to, "edge")),
		...graph.routes.flatMap((route) => [
			...route.cases.flatMap((option, index) => fan(route.from, option.to, "case", index)),
			...fan(route.from, route.otherwise, "otherwise"),
		]),
		// An eager join only guards a node that the other links already lead to.
		...(graph.pace === "eager" ? [] : graph.joins).flatMap((join, index) =>
			join.from.flatMap((from) => fan(from, join.to, "join", index)),
		),
		...graph.nodes.flatMap((node) => fan(node.id, node.visits && [node.visits.to], "limit")),
		...graph.nodes.flatMap((node) => fan(node.id, node.onError?.to, "error")),
	];
}

/** As a person writes it: a node's id, `done`, `fail`, or `end` for the end of a branch. */
export function targetName(target: Target): string {
	if (typeof target === "string") return target;
	return target.end === "branch" ? "end" : target.end;
}
