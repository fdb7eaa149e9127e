import { apply, type Expr, literal, outputAt, stateAt } from "../../plan/expr.ts";
import { type Path, pathText } from "../../plan/json.ts";
import {
	END,
	type GraphBlock,
	type Limit,
	type Node,
	type Plan,
	type StateSpec,
	type Target,
} from "../../plan/plan.ts";
import type { QuestionTask } from "../../plan/task.ts";
import { fanOut } from "../additions.ts";
import { artifactOf, lowerAgent, outputOf, pathUnder } from "./agent.ts";
import { type GraphSpec, routesOf } from "./graph-shape.ts";
import type { CallSpec, HumanSpec, NodeSpec } from "./node-shape.ts";
import { END_ID } from "./vocabulary.ts";

type Work = Pick<Node, "body" | "input" | "artifact">;
/** Finds what a call runs, or reports why it cannot. */
export type Callees = (call: CallSpec) => Work | undefined;

const RUN_LIMITS = [
	{ name: "maxSteps", of: "steps", code: "MAX_STEPS" },
	{ name: "maxNodeRuns", of: "attempts", code: "MAX_NODE_RUNS" },
	{ name: "maxConcurrency", of: "concurrency", code: "MAX_CONCURRENCY" },
	{ name: "maxCostUsd", of: "costUsd", code: "MAX_COST" },
	{ name: "maxTokens", of: "tokens", code: "MAX_TOKENS" },
	{ name: "timeoutMs", of: "activeMs", code: "TIMEOUT" },
	{ name: "maxStateBytes", of: "stateBytes", code: "MAX_STATE_BYTES" },
	{ name: "maxPromptBytes", of: "promptBytes", code: "PROMPT_BUDGET_EXCEEDED" },
] as const;

export function lowerPlan(file: GraphSpec, body: GraphBlock, isOld: boolean): Plan {
	const { description, policy } = file;
	const name = file.name?.trim() ?? "";
	return {
		name,
		description,
		root: { id: name, body },
		limits: limitsOf(file),
		policy: {
			headless: policy?.allowNonInteractive ?? false,
			headlessMutations: policy?.allowNonInteractiveMutations ?? false,
			confirmProjectFile: policy?.confirmProjectGraph ?? isOld,
			confirmMutations: policy?.confirmMutatingNodes ?? true,
		},
		resultDisplayBytes: file.result?.maxBytes ?? 16_384,
	};
}

/** An omitted limit is listed too, without a `max`, so that a launch can set it. */
function limitsOf({ limits, statePolicy }: GraphSpec): Limit[] {
	const ofPaths = [...(statePolicy?.paths ?? [])].map(
		([name, { path, value }]): Limit => ({
			name: `statePolicy.${name}`,
			of: "stateBytes",
			code: "MAX_STATE_PATH_BYTES",
			max: value.maxBytes,
			path,
		}),
	);
	return [...RUN_LIMITS.map((limit) => ({ ...limit, max: limits?.[limit.name] })), ...ofPaths];
}

/** Lowers whatever could be read, since most checks are easier on a plan than on the file. */
export function lowerGraph(file: GraphSpec, isOld: boolean, callees: Callees): GraphBlock {
	const nodes = [...(file.nodes ?? [])].flatMap(([id, spec]) => {
		const work = spec.type === "call" ? callees(spec) : workOf(id, spec, isOld);
		if (!work) return [];
		const node = lowerNode(id, spec, work);
		return spec.forEach ? fanOut(node, spec.forEach) : node;
	});
	const plain = (file.edges ?? []).filter((edge) => "to" in edge).map(({ from, to }) => ({ from, to: targetsOf(to) }));
	return {
		kind: "graph",
		pace: "lockstep",
		state: stateOf(file, nodes),
		entry: (file.entry ?? []).filter((id) => id !== END_ID),
		nodes,
		edges: plain.filter(({ from }) => from.length === 1).map(({ from, to }) => ({ from: from[0] as string, to })),
		routes: routesOf(file).map((route) => ({
			from: route.from,
			cases: route.cases.map(({ when, to }) => ({ when, to: targetsOf(to) })),
			otherwise: route.default && targetsOf(route.default),
		})),
		joins: plain.filter(({ from }) => from.length > 1),
		result: resultOf(file),
	};
}

function targetsOf(ids: string[]): Target[] {
	return ids.map((id) => (id === END_ID ? END : id));
}

function lowerNode(id: string, node: NodeSpec, work: Work): Node {
	const { description, onError } = node;
	const { retry, limits } = node.type === "call" ? {} : node;
	const { maxAttempts: attempts = 1, backoffMs = 0, backoffMultiplier: multiplier = 2 } = retry ?? {};
	const output = outputOf(id, node);
	const error: Expr = { ref: { of: "error", path: [] } };
	return {
		id,
		description,
		...work,
		writes: node.type === "set" ? node.assign : output ? [{ path: output, mode: "reduce", value: outputAt() }] : [],
		retry: attempts > 1 ? { attempts, backoffMs, multiplier } : undefined,
		timeoutMs: limits?.timeoutMs,
		onError:
			onError?.strategy === "continue" || onError?.strategy === "route"
				? {
						writes: [{ path: onError.output ?? pathUnder("errors", id), mode: "reduce", value: error }],
						to: onError.to && targetsOf(onError.to),
					}
				: undefined,
	};
}

function workOf(id: string, node: Exclude<NodeSpec, CallSpec>, isOld: boolean): Work {
	if (node.type === "agent") return { body: lowerAgent(id, node, isOld), artifact: artifactOf(node) };
	return { body: node.type === "human" ? questionOf(node) : { kind: "set" } };
}

function questionOf({ kind: form = "input", prompt, options, pause }: HumanSpec): QuestionTask {
	return {
		kind: "question",
		form,
		prompt: prompt.expr,
		options: form === "select" ? options : undefined,
		deferred: pause || undefined,
		waitCounts: true,
	};
}

function stateOf(file: GraphSpec, nodes: Node[]): StateSpec {
	const reducers = Object.fromEntries([...(file.reducers ?? [])].map(([name, { value }]) => [name, value]));
	const bounded = new Map<string, { path: Path; max: number }>();
	for (const { id, body } of nodes) {
		const node = file.nodes?.get(id);
		if (body.kind !== "agent" || node?.type !== "agent" || !body.channel) continue;
		const { path, capture } = body.channel;
		const name = pathText(path);
		if (capture.of !== "nothing") reducers[name] = "concat";
		const max = node.context?.maxStoredMessages;
		if (max !== undefined) bounded.set(name, { path, max: Math.min(max, bounded.get(name)?.max ?? max) });
	}
	return { initial: file.initialState ?? {}, reducers, bounded: bounded.size > 0 ? [...bounded.values()] : undefined };
}

function resultOf({ result }: GraphSpec): Expr {
	const chosen: Expr = result?.paths?.length ? { op: "pick", args: result.paths.map(stateAt) } : defaultResult();
	return result?.includeState ? apply("merge", chosen, apply("object", literal("state"), stateAt([]))) : chosen;
}

function defaultResult(): Expr {
	const [result, report, outputs] = [stateAt(["result"]), stateAt(["report"]), stateAt(["outputs"])];
	const pickIf = (test: Expr, value: Expr, otherwise: Expr): Expr => apply("if", test, apply("pick", value), otherwise);
	const inventory = apply("object", literal("inventory"), apply("inventory", stateAt([])));
	const soleOutput = pickIf(apply("eq", apply("size", outputs), literal(1)), outputs, inventory);
	return pickIf(apply("exists", result), result, pickIf(apply("exists", report), report, soleOutput));
}
