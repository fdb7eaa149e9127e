import type { Target } from "../../plan/plan.ts";
import type { Draft } from "../draft.ts";
import { fail, succeed } from "../endings.ts";
import type { Cause, Failure } from "../events.ts";
import { widthOf, within } from "../limits.ts";
import { graphOf, type Visit } from "../state.ts";
import { commitFailure } from "../writes.ts";
import { childrenOf } from "./children.ts";
import { endBranch, leave, scheduleNode, stall } from "./graph.ts";
import type { Exits } from "./graph-index.ts";
import { type GraphState, joinOf } from "./graph-state.ts";
import { isFed } from "./joins.ts";
import { failureIn, type Rule, startNext } from "./rule.ts";

/** The nodes of the next step, in order, each with all that led to it. */
type Schedule = Map<string, Cause[]>;

/**
 * A graph that goes in steps. A step's visits start in order and all read one state; when all have ended their
 * writes commit together, and the edges are followed against the new state. A task keeps its slot between attempts.
 */
export const lockstep: Rule = {
	begin(draft, block) {
		schedule(draft, block, new Map(graphOf(block).block.entry.map((id) => [id, [{ via: "entry" }]])));
	},

	advance(draft, block, start) {
		const { tally, all } = childrenOf(block);
		const working = tally.busy + tally.resting;
		if (tally.queued > 0) {
			if (working === 0 || working < (widthOf(draft.state, block) ?? Number.POSITIVE_INFINITY))
				startNext(draft, block, start);
		} else if (working > 0) return;
		else if (tally.failed > 0) fail(draft, block, failureIn(block));
		else if (tally.asking > 0) return;
		else if (all.size > 0) endStep(draft, block, all);
		else if (within(draft, block, ["stateBytes"])) {
			const stalled = stall(graphOf(block));
			if (stalled) fail(draft, block, stalled);
			else succeed(draft, block);
		}
	},
};

function schedule(draft: Draft, block: Visit, next: Schedule): void {
	const clash = next.size > 1 ? threadClash(graphOf(block), next) : undefined;
	if (clash) fail(draft, block, clash);
	else for (const [node, causes] of next) scheduleNode(draft, block, node, causes);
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

function endStep(draft: Draft, block: Visit, step: Set<Visit>): void {
	const graph = graphOf(block);
	const failure = commitFailure(step, graph.store);
	if (failure) {
		fail(draft, block, failure);
		return;
	}
	draft.emit({ type: "step_committed", block: block.path });

	const next: Schedule = new Map();
	const follow = (targets: Target[], cause: Cause): void => {
		for (const target of targets) {
			if (typeof target !== "string") endBranch(draft, block);
			else if (next.has(target)) next.get(target)?.push(cause);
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

/** Gives the joins that are now ready, in the plan's order. One that this step did not feed cannot be. */
function feedJoins(draft: Draft, block: Visit, step: Set<Visit>): number[] {
	const graph = graphOf(block);
	const ready: number[] = [];
	for (const { node, path } of step) {
		for (const join of (graph.index.get(node.id) as Exits).joins) {
			draft.emit({ type: "join_fed", block: block.path, join, source: node.id, visit: path });
			if (isFed(joinOf(graph, join))) ready.push(join);
		}
	}
	return ready.length > 1 ? [...new Set(ready)].sort((left, right) => left - right) : ready;
}
