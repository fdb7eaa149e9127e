import type { Target } from "../../plan/plan.ts";
import { addressOf } from "../../plan/walk.ts";
import type { Draft } from "../draft.ts";
import { cancelWithin, fail, succeed } from "../endings.ts";
import type { Cause, Decision, Failure } from "../events.ts";
import { mayStart } from "../halt.ts";
import { limitOn, within } from "../limits.ts";
import { graphOf, read, type Visit } from "../state.ts";
import { commitFailure } from "../writes.ts";
import type { Exits } from "./graph-index.ts";
import { type GraphState, missingSources } from "./graph-state.ts";
import { choose } from "./route.ts";
import type { Rule } from "./rule.ts";

/** The nodes of the next step, in order, each with all that led to it. */
type Schedule = Map<string, Cause[]>;

const TO_END = ["stateBytes"] as const;
const TO_STEP = ["stateBytes", "steps"] as const;

/**
 * A graph that goes in steps. A step's visits start in order and all read one state; when all have ended their
 * writes commit together, and the edges are followed against the new state.
 */
export const lockstep: Rule = {
	begin(draft, block) {
		schedule(draft, block, new Map(graphOf(block).block.entry.map((id) => [id, [{ via: "entry" }]])));
	},

	advance(draft, block, start) {
		const { state } = draft;
		const { queue, head, tally, step } = graphOf(block);
		const next = queue[head];
		if (next) {
			const hasSlot = tally.busy < (limitOn(state, "concurrency")?.max ?? Number.POSITIVE_INFINITY);
			if (hasSlot && mayStart(state) && within(draft, TO_STEP)) start(draft, next);
		} else if (tally.busy > 0) return;
		else if (tally.failed > 0) fail(draft, block, failureOf(step));
		else if (tally.asking > 0) return;
		else if (step.length > 0) endStep(draft, block);
		else if (within(draft, TO_END)) drain(draft, block);
	},

	jump(draft, block, id) {
		cancelWithin(draft, block);
		draft.emit({ type: "step_discarded", block: block.path });
		schedule(draft, block, new Map([[id, [{ via: "goto" }]]]));
	},
};

function schedule(draft: Draft, block: Visit, next: Schedule): void {
	const graph = graphOf(block);
	const clash = next.size > 1 ? threadClash(graph, next) : undefined;
	if (clash) {
		fail(draft, block, clash);
		return;
	}
	for (const [node, causes] of next) {
		const visit = addressOf(block.path, `${node}#${(graph.counts.get(node) ?? 0) + 1}`);
		const event: Decision = { type: "visit_scheduled", visit, node, causes };
		if (block.parent) event.parent = block.path;
		draft.emit(event);
	}
}

function threadClash(graph: GraphState, next: Schedule): Failure | undefined {
	const users = new Map<string, string>();
	for (const id of next.keys()) {
		const body = graph.index.get(id)?.node.body;
		if (body?.kind !== "agent" || body.thread === undefined) continue;
		const other = users.get(body.thread);
		if (other !== undefined) {
			const message = `${other} and ${id} would use the thread "${body.thread}" in the same step.`;
			return { code: "PARALLEL_THREAD_CONTEXT", message, repeats: true };
		}
		users.set(body.thread, id);
	}
	return undefined;
}

/** The first failure in schedule order, unless a later one may not be absorbed. */
function failureOf(step: Visit[]): Failure {
	const failed = step.filter((visit) => visit.phase === "failed");
	const origin = failed.find((visit) => visit.failure?.fatal) ?? (failed[0] as Visit);
	return { visit: origin.path, ...(origin.failure as Failure) };
}

function endStep(draft: Draft, block: Visit): void {
	const graph = graphOf(block);
	const failure = commitFailure(graph);
	if (failure) {
		fail(draft, block, failure);
		return;
	}
	const { step } = graph;
	draft.emit({ type: "step_committed", block: block.path });

	const next: Schedule = new Map();
	const follow = (targets: Target[], cause: Cause): void => {
		for (const target of targets) {
			if (typeof target !== "string") {
				if (!graph.reachedEnd) draft.emit({ type: "branch_ended", block: block.path });
			} else if (next.has(target)) next.get(target)?.push(cause);
			else next.set(target, [cause]);
		}
	};
	for (const visit of step) leave(draft, visit, follow);
	for (const join of feedJoins(draft, block, step)) {
		draft.emit({ type: "join_fired", block: block.path, join });
		follow(graph.block.joins[join]?.to ?? [], { via: "join", join });
	}
	schedule(draft, block, next);
}

/** An absorbed failure with a route of its own takes only that. Otherwise the node's route comes before its edges. */
function leave(draft: Draft, visit: Visit, follow: (targets: Target[], cause: Cause) => void): void {
	const { node, route, next } = graphOf(visit.parent).index.get(visit.node.id) as Exits;
	const from = visit.path;
	if (visit.phase === "absorbed" && node.onError?.to) {
		follow(node.onError.to, { via: "error", from });
		return;
	}
	if (route) {
		const choice = choose(route, (ref) => read(visit, ref));
		draft.emit({ type: "route_chosen", visit: from, ...choice });
		follow(choice.to, { via: "route", from });
	}
	follow(next, { via: "edge", from });
}

/** Gives the joins that are now ready, in the plan's order. One that this step did not feed cannot be. */
function feedJoins(draft: Draft, block: Visit, step: Visit[]): number[] {
	const { index, joins } = graphOf(block);
	const ready: number[] = [];
	for (const { node, path } of step) {
		for (const join of (index.get(node.id) as Exits).joins) {
			draft.emit({ type: "join_fed", block: block.path, join, source: node.id, visit: path });
			const fed = joins.get(join);
			if (fed && fed.tokens.size === fed.need) ready.push(join);
		}
	}
	return [...new Set(ready)].sort((left, right) => left - right);
}

/** With nothing left to run the graph is done, unless it merely ran dry in front of a join. */
function drain(draft: Draft, block: Visit): void {
	const graph = graphOf(block);
	const starved = graph.reachedEnd ? undefined : [...graph.joins].find(([, join]) => !join.fired);
	if (starved) {
		const targets = graph.block.joins[starved[0]]?.to.filter((target) => typeof target === "string") ?? [];
		const missing = missingSources(graph, starved[0]).join(", ");
		const message = `Nothing is left to run, and the join before ${targets.join(", ") || "the end"} still waits for ${missing}.`;
		fail(draft, block, { code: "STALLED", message, repeats: true });
		return;
	}
	succeed(draft, block);
}
