import { apply, type Expr, literal, outputAt, stateAt } from "../../plan/expr.ts";
import type { GraphBlock, Join, Limit, Node, Plan, Route, Write } from "../../plan/plan.ts";
import { linksOf } from "../../plan/walk.ts";
import { fanOut } from "../additions.ts";
import type { FileSpec } from "./file-shape.ts";
import type { NodeSpec } from "./node-shape.ts";
import { type Context, workOf } from "./tasks.ts";
import { isVerdict, verdictFor, verdictsOf } from "./verdicts.ts";
import { targetOf } from "./vocabulary.ts";

const TIMEOUTS_MS: Partial<Record<string, number>> = { command: 600_000, template: 900_000, agent: 1_800_000 };

export function lowerPlan(name: string, file: FileSpec, body: GraphBlock): Plan {
	return {
		name,
		description: file.description,
		root: { id: name, body },
		limits: limitsOf(file),
		policy: {
			headless: !file.policy?.requireInteractive,
			code: "RUN-CONFIRMATION-REQUIRED",
			headlessMutations: !file.policy?.requireInteractive,
			confirmProjectFile: false,
			confirmMutations: false,
		},
		resultOnFailure: true,
	};
}

/** An omitted limit is listed too, without a `max`, so that a launch can set it. */
function limitsOf(file: FileSpec): Limit[] {
	const width = file.maxConcurrency ?? (file.mode === "orchestrated" ? 4 : 1);
	const ofState = { of: "stateBytes", code: "RUN-STATE-BYTES" } as const;
	const caps = [...(file.statePolicy?.paths ?? [])];
	return [
		{ name: "budget", of: "attempts", code: "RUN-BUDGET-EXCEEDED", max: file.budget },
		{ name: "maxConcurrency", of: "concurrency", code: "RUN-CONCURRENCY", max: width },
		{ name: "graphTimeoutMs", of: "activeMs", code: "RUN-GRAPH-TIMEOUT", max: file.graphTimeoutMs },
		{ name: "maxCostUsd", of: "costUsd", code: "RUN-COST-CEILING", max: file.maxCostUsd, inclusive: true },
		{ name: "maxPromptBytes", of: "promptBytes", code: "RUN-PROMPT-BYTES", max: file.maxPromptBytes },
		{ name: "maxStateBytes", ...ofState, max: file.maxStateBytes ?? 1_048_576 },
		...caps.map(([name, { path, maxBytes }]) => ({ name: `statePolicy.${name}`, ...ofState, max: maxBytes, path })),
	];
}

/** Lowers whatever could be read, since most checks are easier on a plan than on the file. */
export function lowerGraph(file: FileSpec, specs: NodeSpec[], context: Context): GraphBlock {
	const entry = file.graph?.entry;
	const graph: GraphBlock = {
		kind: "graph",
		pace: "eager",
		ending: { drained: "fail", failure: "settle", code: "RUN-NODE-FAILED" },
		state: { initial: {}, reducers: {} },
		entry: entry === undefined ? [] : [entry],
		nodes: specs.map((spec) => lowerNode(spec, context)),
		edges: specs.flatMap(({ id, next }) => (next ? { from: id, to: next.map(targetOf) } : [])),
		routes: specs.flatMap((spec) => routeOf(spec) ?? []),
		joins: [],
		result: resultOf(file),
	};
	return { ...graph, joins: joinsOf(specs, graph) };
}

function lowerNode(spec: NodeSpec, context: Context): Node {
	const { id, is: kind, limit, onLimit, onError, forEach } = spec;
	const { attempts = 1, backoffMs = 500, multiplier = 2 } = spec.retry ?? {};
	const { body, input } = workOf(spec, context);
	const node: Node = {
		id,
		body,
		input,
		contract: kind === "agent" ? undefined : spec.contract,
		verdict: verdictFor(spec),
		artifact:
			spec.storage === "artifact" && storesOutput(spec) ? { address: "run", previewCharacters: 512 } : undefined,
		visits: limit !== undefined && onLimit !== undefined ? { max: limit, to: targetOf(onLimit) } : undefined,
		writes: writesOf(spec),
		retry: attempts > 1 ? { attempts, backoffMs, multiplier } : undefined,
		timeoutMs: spec.timeoutMs ?? (kind && TIMEOUTS_MS[kind]),
		fatalTimeout: kind === "template" ? "RUN-PEER-UNRESPONSIVE" : undefined,
		onError:
			onError === undefined || onError === "fail"
				? undefined
				: { writes: [], to: onError === "continue" ? undefined : [targetOf(onError.route)] },
	};
	if (!forEach) return node;
	const verdicts = verdictsOf(spec);
	return fanOut(node, forEach, Array.isArray(verdicts) ? verdicts : ["mixed"]);
}

/** Whether the node has an output for `output` to receive. */
export function storesOutput(spec: NodeSpec): boolean {
	return spec.is === "human" ? spec.kind !== "confirm" && spec.kind !== "choice" : spec.is !== "set";
}

function writesOf(spec: NodeSpec): Write[] {
	const { output: path, writeMode } = spec;
	if (spec.is === "set") return spec.set ?? [];
	if (!path || !storesOutput(spec)) return [];
	if (writeMode === "unset") return [{ path, mode: "unset" }];
	return [{ path, mode: writeMode === "overwrite" ? "overwrite" : "merge", value: outputAt() }];
}

function routeOf({ id, when, on, default: otherwise }: NodeSpec): Route | undefined {
	if (!when && !on && otherwise === undefined) return undefined;
	const cases = [
		...(when ?? []).map((option) => ({ when: option.if.expr, to: [targetOf(option.to)] })),
		...[...(on ?? [])].map(([verdict, to]) => ({ when: isVerdict(verdict), to: [targetOf(to)] })),
	];
	return { from: id, cases, otherwise: otherwise === undefined ? undefined : [targetOf(otherwise)] };
}

function joinsOf(specs: NodeSpec[], graph: GraphBlock): Join[] {
	const joining = specs.filter(({ join }) => join);
	if (joining.length === 0) return [];
	const waysIn = Map.groupBy(linksOf(graph), ({ to }) => to);
	return joining.flatMap(({ id, join }) => {
		const from = [...new Set(waysIn.get(id)?.map((link) => link.from))];
		return from.length > 0 ? { from, to: [id], quorum: join === "all" ? undefined : join?.quorum } : [];
	});
}

function resultOf({ result }: FileSpec): Expr {
	const picked: Expr = { op: "pick", args: result?.paths?.map(({ path }) => stateAt(path)) ?? [] };
	return result?.includeState ? apply("merge", picked, apply("object", literal("state"), stateAt([]))) : picked;
}
