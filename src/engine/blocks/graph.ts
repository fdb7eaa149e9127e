import type { Target } from "../../plan/plan.ts";
import { addressOf, targetName } from "../../plan/walk.ts";
import type { Draft } from "../draft.ts";
import { cancelWithin } from "../endings.ts";
import type { Cause, Decision, Failure } from "../events.ts";
import { graphOf, read, type Visit } from "../state.ts";
import { type Exits, targetsOf } from "./graph-index.ts";
import type { GraphState } from "./graph-state.ts";
import type { Lineage } from "./joins.ts";
import { firstThatHolds } from "./route.ts";

// What lockstep and eager graphs have in common.

export function scheduleNode(draft: Draft, block: Visit, node: string, causes: Cause[], lineage?: Lineage): void {
	const visit = addressOf(block.path, `${node}#${(graphOf(block).counts.get(node) ?? 0) + 1}`);
	const event: Decision = { type: "visit_scheduled", visit, node, causes };
	if (block.parent) event.parent = block.path;
	if (lineage?.length) event.lineage = lineage;
	draft.emit(event);
}

/** Drops all that is open in the graph and goes on from the node `id`, whatever join or limit guards it. */
export function jump(draft: Draft, block: Visit, id: string): void {
	cancelWithin(draft, block);
	draft.emit({ type: "step_discarded", block: block.path });
	scheduleNode(draft, block, id, [{ via: "goto" }]);
}

/**
 * Follows the ways out of a committed visit. An absorbed failure with a route of its own, or a target that the task
 * itself picked, is the only way. Otherwise the node's route comes before its edges.
 */
export function leave(draft: Draft, visit: Visit, follow: (targets: Target[], cause: Cause) => void): void {
	const exits = graphOf(visit.parent).index.get(visit.node.id) as Exits;
	const { node, route, next } = exits;
	const from = visit.path;
	const picked =
		visit.phase === "succeeded" && visit.next && targetsOf(exits).find((each) => targetName(each) === visit.next);
	if (picked) follow([picked], { via: "transition", from });
	else if (visit.phase === "absorbed" && node.onError?.to) follow(node.onError.to, { via: "error", from });
	else {
		if (route) {
			const { case: taken, tests } = firstThatHolds(
				route.cases.map(({ when }) => when),
				(ref) => read(visit, ref),
			);
			const to = (taken === undefined ? route.otherwise : route.cases[taken]?.to) ?? [];
			draft.emit({ type: "route_chosen", visit: from, case: taken, to, tests });
			follow(to, { via: "route", from });
		}
		follow(next, { via: "edge", from });
	}
}

export function endBranch(draft: Draft, block: Visit): void {
	if (!graphOf(block).reachedEnd) draft.emit({ type: "branch_ended", block: block.path });
}

/** With nothing left to run, a graph has stalled if it merely ran dry in front of a join. */
export function stall({ reachedEnd, joins, block }: GraphState): Failure | undefined {
	const [index, join] = (reachedEnd ? undefined : [...joins].find(([, each]) => !each.fired)) ?? [];
	if (index === undefined || !join) return undefined;
	const targets = block.joins[index]?.to.map(targetName).join(", ");
	const missing = join.sources.filter((source) => !join.tokens.has(source)).join(", ") || "a token from the same lap";
	const message = `Nothing is left to run, and the join before ${targets} still waits for ${missing}.`;
	return { code: "STALLED", message, repeats: true };
}
