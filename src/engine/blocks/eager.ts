import type { End, Ending, Target } from "../../plan/plan.ts";
import { plural } from "../../plan/text.ts";
import type { Draft } from "../draft.ts";
import { cancel, fail, succeed } from "../endings.ts";
import type { Cause, Failure } from "../events.ts";
import { isSettling } from "../halt.ts";
import { widthOf, within } from "../limits.ts";
import { graphOf, hasEnded, type Visit } from "../state.ts";
import { childrenOf } from "./children.ts";
import { endBranch, leave, scheduleNode, stall } from "./graph.ts";
import type { Exits } from "./graph-index.ts";
import { type GraphState, joinOf } from "./graph-state.ts";
import { forked, type Lineage, match, type Token } from "./joins.ts";
import { failureIn, type Rule, type Start, startNext } from "./rule.ts";

const DEFAULT_ENDING: Ending = { drained: "complete", failure: "settle" };

/**
 * A graph with no steps. Visits start first in, first out; each is committed and routed as it ends, so a slow branch
 * holds up no other. A task that waits to retry gives up its slot.
 */
export const eager: Rule = {
	begin(draft, block) {
		for (const id of graphOf(block).block.entry) scheduleNode(draft, block, id, [{ via: "entry" }]);
	},

	advance(draft, block, start) {
		const graph = graphOf(block);
		const { tally, ended } = childrenOf(block);
		const { ending = DEFAULT_ENDING } = graph.block;
		if (ended[0]) commit(draft, block, ended[0]);
		else if (graph.ending) windDown(draft, block, start, graph.ending);
		else if (isSettling(block)) settle(draft, block);
		else if (tally.queued > 0) {
			if (tally.busy < (widthOf(draft.state, block) ?? Number.POSITIVE_INFINITY)) startNext(draft, block, start);
		} else if (tally.busy + tally.resting + tally.asking > 0) return;
		else if (tally.failed > 0) settle(draft, block);
		else if (within(draft, block, ["stateBytes"])) drain(draft, block, ending);
	},
};

/** Fails the graph once its running tasks have ended, however deep they are. */
function settle(draft: Draft, block: Visit): void {
	if (!isAtWork(block)) fail(draft, block, underCode(failureIn(block), graphOf(block).block.ending ?? DEFAULT_ENDING));
}

function isAtWork({ children, phase }: Visit): boolean {
	return children ? [...children.all].some(isAtWork) : phase === "running" || phase === "interrupted";
}

/** A failure that says what to do about it, by being fatal or naming a limit, keeps its own code. */
function underCode(failure: Failure, { code }: Ending): Failure {
	if (!code || failure.fatal || failure.limit || failure.code === code) return failure;
	return { ...failure, code, message: `${failure.message} (${failure.code})` };
}

/** How a branch reached a target. `token` is what it leaves there if a join guards it. */
type Arrival = { cause: Cause; token: Token & { lineage: Lineage } };

function commit(draft: Draft, block: Visit, visit: Visit): void {
	draft.emit({ type: "visit_committed", visit: visit.path });
	if (graphOf(block).ending) return;
	const ways: { target: Target; cause: Cause }[] = [];
	leave(draft, visit, (targets, cause) => {
		for (const target of targets) ways.push({ target, cause });
	});
	const reaching = (end: End["end"]) => ways.find(({ target }) => typeof target !== "string" && target.end === end);
	const terminal = reaching("fail") ?? reaching("done");
	const lineage = ways.length > 1 ? forked(visit.lineage ?? [], visit.path) : (visit.lineage ?? []);
	const token = { source: visit.node.id, visit: visit.path, lineage };
	for (const { target, cause } of terminal ? [terminal] : ways) arrive(draft, block, target, { cause, token });
}

function arrive(draft: Draft, block: Visit, target: Target, arrival: Arrival): void {
	const graph = graphOf(block);
	if (graph.ending) return;
	if (typeof target !== "string") {
		reachEnd(draft, block, target, arrival);
		return;
	}
	const { guard } = graph.index.get(target) as Exits;
	const admitted = guard === undefined ? arrival : passJoin(draft, block, guard, arrival);
	if (admitted) admit(draft, block, target, admitted, arrival.cause.via === "limit");
}

function passJoin(draft: Draft, block: Visit, join: number, { token }: Arrival): Arrival | undefined {
	const graph = graphOf(block);
	draft.emit({ type: "join_fed", block: block.path, join, ...token });
	const matched = match(joinOf(graph, join), token, graph.block.joins[join]?.quorum);
	if (!matched) return undefined;
	draft.emit({
		type: "join_fired",
		block: block.path,
		join,
		tokens: matched.tokens.map(({ source, visit }) => ({ source, visit })),
	});
	// With no other branch alive there is nothing to be told apart from, and a long chain of fan-outs stays cheap.
	const isAlone = childrenOf(block).all.size === 0 && [...graph.joins.values()].every(({ count }) => count === 0);
	return { cause: { via: "join", join }, token: { ...token, lineage: isAlone ? [] : matched.lineage } };
}

/** A node that has had all its visits sends the branch on to its stand-in, which must not be exhausted too. */
function admit(draft: Draft, block: Visit, id: string, { cause, token }: Arrival, isStandIn: boolean): void {
	const graph = graphOf(block);
	const { visits } = (graph.index.get(id) as Exits).node;
	if (!visits || (graph.counts.get(id) ?? 0) < visits.max) scheduleNode(draft, block, id, [cause], token.lineage);
	else if (isStandIn) {
		const message = `${token.source} is out of visits, and so is ${id}, which stands in for it: ${id} has had ${plural(visits.max, "visit")}.`;
		const failure: Failure = { code: "RUN-LIMIT-UNRESOLVABLE", message, repeats: true };
		draft.emit({ type: "graph_ending", block: block.path, cause, failure });
	} else {
		const diverted: Cause = { via: "limit", node: id, max: visits.max, after: cause };
		arrive(draft, block, visits.to, { cause: diverted, token: { ...token, source: id } });
	}
}

function reachEnd(draft: Draft, block: Visit, { end }: End, { cause, token }: Arrival): void {
	if (end === "branch") {
		endBranch(draft, block);
		return;
	}
	const code = graphOf(block).block.ending?.code ?? "GRAPH_FAILED";
	const message =
		cause.via === "limit"
			? `It led to ${cause.node}, which had had its ${plural(cause.max, "visit")}, and so to fail.`
			: "It led to fail.";
	const failure: Failure | undefined =
		end === "fail" ? { code, message, repeats: true, visit: token.visit } : undefined;
	draft.emit({ type: "graph_ending", block: block.path, cause, failure });
}

/**
 * A command that is under way finishes and is committed, because killing it half-way could leave anything behind. A
 * node that had failed before the end was reached still fails the graph, and a resume runs it again.
 */
function windDown(
	draft: Draft,
	block: Visit,
	start: Start,
	{ failure, owed }: NonNullable<GraphState["ending"]>,
): void {
	const { all, tally } = childrenOf(block);
	for (const child of all) {
		const isUnderWay = child.phase === "running" || child.phase === "interrupted" || child.phase === "asking";
		const staysOn = owed.has(child) || (isUnderWay && child.node.body.kind === "command");
		if (!staysOn && !hasEnded(child)) cancel(draft, child, "spare commands");
	}
	if ([...owed].some(({ phase }) => phase === "failed")) settle(draft, block);
	else if (tally.queued > 0) startNext(draft, block, start);
	else if (tally.busy + tally.resting + tally.asking > 0) return;
	else if (failure) fail(draft, block, failure);
	else if (within(draft, block, ["stateBytes"])) succeed(draft, block);
}

function drain(draft: Draft, block: Visit, { drained, code = "GRAPH_FAILED" }: Ending): void {
	const stalled = stall(graphOf(block));
	if (stalled) fail(draft, block, stalled);
	else if (drained === "complete") succeed(draft, block);
	else fail(draft, block, { code, message: "Nothing is left to run, and no branch reached done.", repeats: true });
}
