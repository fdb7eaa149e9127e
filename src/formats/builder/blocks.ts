import { mutates } from "../../agent-tools.ts";
import { apply, type Expr, literal, recordAt } from "../../plan/expr.ts";
import type { Branching, ChoiceBlock, Node } from "../../plan/plan.ts";
import { nodesOf } from "../../plan/walk.ts";
import { listed, quoted } from "../report.ts";
import { AGENT_KEYS, type AgentSpec, agentOf } from "./agents.ts";
import { type Draft, isTaken, nested, objectOf, outputOf, type Step, sequenceOf } from "./draft.ts";
import { prepared } from "./lambdas.ts";
import { inside, type Lowering, placeOfName } from "./lowering.ts";
import { checkName, checkOptions, type Key, mistake } from "./mistakes.ts";
import type { BranchOptions, FanOptions } from "./options.ts";

/** Runs the user's function that builds a part of the block `id`. */
export type Build = (id: string, part: unknown, start: Draft) => Draft;

type Branches = [name: string, draft: Draft][];

const FAN_KEYS: Key[] = ["max", "concurrency", "copies", "failFast"];
const [MAX_ITEMS, MAX_TASKS, WIDTH] = [100, 8, 4];

export function parallelStep(draft: Draft, id: string, parts: object, options: BranchOptions, build: Build): Step {
	checkOptions(id, options, [], ["copies", "failFast"]);
	const drafts = branchesOf(id, parts, nested(draft, id), build);
	return {
		lower(lowering) {
			const branches = drafts.map((branch) => branchNode(branch, inside(lowering, id)));
			const node: Node = { id, body: { kind: "parallel", branches, ...branchingOf(options) } };
			if (branches.length > 1) checkWriters(node, options, lowering);
			return [node];
		},
	};
}

export function mapStep(
	draft: Draft,
	id: string,
	spec: FanOptions & { over: unknown; each: unknown },
	build: Build,
): Step {
	checkOptions(id, spec, ["over", "each"], FAN_KEYS);
	const items = prepared(draft, `${id}-items`, spec.over, (value) => !Array.isArray(value) && "a list");
	const each = build(id, spec.each, nested(draft, id, { name: "item", value: itemAt() }));
	const { max = Array.isArray(spec.over) ? Math.max(spec.over.length, 1) : MAX_ITEMS } = spec;
	return {
		lower: (lowering) => [
			...items.lower(lowering),
			fanNode(id, items.value, sequenceOf(each, inside(lowering, id)), { ...spec, max }, lowering),
		],
	};
}

export function routeStep(draft: Draft, id: string, spec: { by: unknown; to: object }, build: Build): Step {
	checkOptions(id, spec, ["by", "to"]);
	const branches = branchesOf(id, spec.to, nested(draft, id), build);
	const pick = pickerOf(draft, `${id}-pick`, spec.by, Object.keys(spec.to));
	return {
		lower: (lowering) => [...pick.lower(lowering), { id, body: choiceOf(pick.value, branches, inside(lowering, id)) }],
	};
}

export function orchestrateStep(
	draft: Draft,
	id: string,
	spec: AgentSpec & FanOptions & { workers: object },
	build: Build,
): Step {
	checkOptions(id, spec, ["prompt", "workers"], [...AGENT_KEYS, ...FAN_KEYS]);
	const { max = MAX_TASKS } = spec;
	const workers = branchesOf(id, spec.workers, nested(draft, id, { name: "item", value: itemAt("task") }), build);
	const names = Object.keys(spec.workers);
	const task = closed({ worker: { type: "string", enum: names }, task: { type: "string" } });
	const output = closed({ tasks: { type: "array", items: task, maxItems: max } });
	const closing = `Plan at most ${max} tasks, each for one of these workers: ${names.join(", ")}. The tasks run side by side, so each must make sense alone.`;
	const plan = agentOf(draft, `${id}-plan`, { ...spec, output }, closing);
	const result = objectOf(
		Object.entries({ worker: itemAt("worker"), task: itemAt("task"), output: outputOf("by-worker") }),
	);
	return {
		lower(lowering) {
			const body = choiceOf(itemAt("worker"), workers, inside(inside(lowering, id), "by-worker"));
			const each: Node["body"] = { kind: "sequence", nodes: [{ id: "by-worker", body }], result };
			return [...plan.lower(lowering), fanNode(id, outputOf(`${id}-plan`, "tasks"), each, { ...spec, max }, lowering)];
		},
	};
}

export function settleStep(draft: Draft, id: string, body: unknown, build: Build): Step {
	const inner = build(id, body, nested(draft, id));
	return {
		value: recordAt([id]),
		lower: (lowering) => [{ id, body: sequenceOf(inner, inside(lowering, id)), onError: { writes: [] } }],
	};
}

function pickerOf(draft: Draft, id: string, by: unknown, names: string[]): Required<Step> {
	const choices = listed(names.map(quoted), "or");
	if (typeof by === "function") return prepared(draft, id, by, (value) => !names.includes(value as string) && choices);
	checkOptions(id, by as object, ["prompt"], AGENT_KEYS);
	const output = closed({ reason: { type: "string" }, route: { type: "string", enum: names } });
	const { lower } = agentOf(draft, id, { ...(by as AgentSpec), output }, `Pick the route: ${choices}.`);
	return { lower, value: outputOf(id, "route") };
}

function branchesOf(id: string, parts: object, start: Draft, build: Build): Branches {
	const entries = Object.entries(parts ?? {});
	if (entries.length === 0) throw mistake(id, "It needs at least one branch.");
	for (const [name] of entries) {
		checkName(name);
		if (isTaken(start, name))
			throw mistake(id, `The branch ${quoted(name)} has the name of a step that it can read. Rename one.`);
	}
	return entries.map(([name, part]) => [name, build(id, part, start)]);
}

function branchNode([id, draft]: Branches[number], lowering: Lowering): Node {
	return { id, body: sequenceOf(draft, inside(lowering, id)) };
}

function choiceOf(picked: Expr, branches: Branches, lowering: Lowering): ChoiceBlock {
	const cases = branches.map((branch) => ({
		when: apply("eq", picked, literal(branch[0])),
		nodes: [branchNode(branch, lowering)],
	}));
	return { kind: "choice", cases, otherwise: [], transparent: true };
}

function fanNode(
	id: string,
	items: Expr,
	each: Node["body"],
	options: FanOptions & { max: number },
	lowering: Lowering,
): Node {
	const { max, concurrency: width = WIDTH } = options;
	const node: Node = {
		id,
		body: { kind: "fan", items, max, width, body: { id: "", body: each }, ...branchingOf(options) },
	};
	if (Math.min(max, width) > 1) checkWriters(node, options, lowering);
	return node;
}

function branchingOf({ copies, failFast }: BranchOptions): Branching {
	return { copies: copies || undefined, failFast: failFast || undefined };
}

function checkWriters(root: Node, { copies }: BranchOptions, lowering: Lowering): void {
	if (copies !== undefined) return;
	const writer = nodesOf({ name: "", root }).find(({ node: { body } }) => body.kind === "agent" && mutates(body));
	if (!writer) return;
	const cure = "Give each branch a worktree with copies: true, or let them share the tree with copies: false.";
	const message = `${quoted(root.id)}: ${writer.address} may change files while other branches run. ${cure}`;
	lowering.report.add("GRAPH_STRUCTURE", placeOfName(root.id, lowering), message);
}

function itemAt(...path: string[]): Expr {
	return { ref: { of: "item", path } };
}

function closed(properties: object): object {
	return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}
