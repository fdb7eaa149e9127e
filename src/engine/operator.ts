import { pathText } from "../plan/json.ts";
import { didYouMean } from "../plan/nearest.ts";
import type { Node } from "../plan/plan.ts";
import { Refusal } from "../plan/refusal.ts";
import { addressOf, nodesIn, nodesOf, refsOf } from "../plan/walk.ts";
import { jump } from "./blocks/graph.ts";
import { jumpInSequence } from "./blocks/sequence.ts";
import type { Draft } from "./draft.ts";
import type { EventOf } from "./events.ts";
import { halt, interruptAll } from "./halt.ts";
import { checkOverrides, isExhausted } from "./limits.ts";
import { accept, answer, answerIfUnattended } from "./questions.ts";
import { hasGivenUp, type RunState, type Visit, visitAt } from "./state.ts";

/**
 * Keeps what finished and all that was spent. A failed or stopped run gets fresh retries for what failed; in one that
 * was only suspended a failure stands, so that a crash does not change how a run ends.
 */
export function resume(draft: Draft, fact: EventOf<"run_resumed">): void {
	const { state } = draft;
	checkResumable(state, fact.limits);
	const accepted = fact.answer && accept(state, fact.answer);
	const retries = hasGivenUp(state);
	draft.emit(fact);
	if (retries) reopen(draft, state.root);
	if (accepted) answer(draft, fact.by, accepted);
	for (const id of [...state.questions.keys()]) answerIfUnattended(draft, visitAt(state, id));
	draft.wakeAll();
}

/** Refuses a resume that could only end as the run already has. */
export function checkResumable(state: RunState, limits: Record<string, number> | undefined): void {
	const { failure, launch } = state;
	refuseIfCompleted(state);
	checkOverrides(state.limits, limits);
	if (failure?.repeats) {
		throw new Refusal("WOULD_REPEAT", `Resuming would only fail the same way. ${failure.code}: ${failure.message}`, [
			`explain ${launch.runId}`,
			`goto ${launch.runId} <node>`,
		]);
	}
	const tripped = state.limits.find((limit) => limit.name === failure?.limit);
	const max = tripped && (limits?.[tripped.name] ?? 0);
	if (tripped && ((max as number) <= (tripped.max ?? 0) || isExhausted(state, { ...tripped, max: max as number }))) {
		throw new Refusal("LIMIT_REACHED", `${failure?.message} Raise the limit past that to go on.`, [
			`resume ${launch.runId} --limit ${tripped.name}=<more>`,
		]);
	}
}

export function refuseIfCompleted({ status, launch: { runId } }: RunState): void {
	if (status === "completed") throw new Refusal("RUN_COMPLETED", `Run ${runId} has completed.`, [`inspect ${runId}`]);
}

/** With `isUndone`, the visit is a branch that was cancelled because another failed, or is inside one. */
function reopen(draft: Draft, visit: Visit, isUndone = false): void {
	const { phase, children, node } = visit;
	const failures = children?.tally.failed;
	// A block that failed by its own rule has nothing in it to run again, and reopened would pass for done.
	if (phase === "failed" && failures === 0) return;
	if (phase === "failed" || (phase === "cancelled" && isUndone))
		draft.emit({ type: "visit_reopened", visit: visit.path });
	if (visit.phase !== "running") return;
	const failedFast = "failFast" in node.body && node.body.failFast && Boolean(failures);
	for (const child of [...(children?.all ?? [])]) reopen(draft, child, isUndone || failedFast);
}

/** Pausing a run that is not going changes nothing. */
export function pause(draft: Draft, fact: EventOf<"pause_requested">): void {
	const { status } = draft.state;
	if (status !== "running" && status !== "waiting") return;
	draft.emit(fact);
	halt(draft, "suspended");
	if (fact.now) interruptAll(draft);
	draft.wakeAll();
}

/** Stopping a run that has ended changes nothing. */
export function stop(draft: Draft, fact: EventOf<"stop_requested">): void {
	if (draft.state.status === "completed" || hasGivenUp(draft.state)) return;
	draft.emit(fact);
	halt(draft, "stopped");
	interruptAll(draft);
	draft.wakeAll();
}

export function goTo(draft: Draft, fact: EventOf<"goto_requested">): void {
	const { state } = draft;
	refuseIfCompleted(state);
	const { block, node } = destination(state, fact.node);
	const missing = missingFor(block, node);
	if (missing) {
		const problem = `${fact.node} needs ${missing}, which nothing has written yet.`;
		if (block.graph) throw new Refusal("GOTO_MISSING_READ", `${problem} Go to a node that writes it instead.`);
		throw new Refusal("GOTO_MISSING_READ", `${problem} Go to ${missing} instead.`, [
			`goto ${state.launch.runId} ${fact.node.slice(0, fact.node.lastIndexOf("/") + 1)}${missing}`,
		]);
	}
	draft.emit(fact);
	if (fact.hold || state.status !== "running") halt(draft, "suspended");
	for (const visit of lineOf(block)) {
		if (visit.phase === "failed") draft.emit({ type: "visit_reopened", visit: visit.path });
	}
	(block.graph ? jump : jumpInSequence)(draft, block, node.id);
	if (hasGivenUp(state)) reopen(draft, state.root);
	draft.wakeAll();
}

/** What the node needs and would not find: a required part of the state, or the record of a node that is skipped. */
function missingFor({ graph, frame }: Visit, target: Node): string | undefined {
	if (graph) {
		const missing = refsOf(target).find(
			(ref) => ref.required && ref.of === "state" && graph.store.peek(ref.path) === undefined,
		);
		return missing && pathText(missing.path);
	}
	const before = frame?.nodes.slice(0, frame.nodes.indexOf(target)) ?? [];
	const skipped = new Set(before.filter(({ id, hidden }) => !hidden && !frame?.records.has(id)).map(({ id }) => id));
	const inside = (node: Node): Node[] => [
		node,
		...("closed" in node.body && node.body.closed ? [] : nodesIn(node).flatMap(inside)),
	];
	const names = inside(target)
		.flatMap(refsOf)
		.flatMap(({ of, path }) => (of === "record" ? path.slice(0, 1) : []));
	// The earliest, since going to a later one would skip that.
	return [...skipped].find((id) => names.includes(id));
}

/** From the root down to the visit. */
function lineOf(visit: Visit): Visit[] {
	return visit.parent ? [...lineOf(visit.parent), visit] : [visit];
}

type Destination = { block: Visit; node: Node };

/** A direct child of a block that is open, named by its address, by its id under the path of that block's visit or, where that is unambiguous, by its id. */
function destination(state: RunState, name: string): Destination {
	const within = (block: Visit): Destination[] =>
		block.children && (block.phase === "running" || block.phase === "failed")
			? [
					...(block.graph?.block.nodes ?? block.frame?.nodes ?? [])
						.filter(({ hidden }) => !hidden)
						.map((node) => ({ block, node })),
					...[...block.children.all].flatMap(within),
				]
			: [];
	const address = ({ block, node }: Destination): string => addressOf(block.address, node.id);
	const open = within(state.root);
	const exact = open.filter((each) => address(each) === name || addressOf(each.block.path, each.node.id) === name);
	const found = exact.length > 0 ? exact : open.filter(({ node }) => node.id === name);
	if (found.length === 1) return found[0] as Destination;
	if (found.length > 1) {
		throw new Refusal(
			"GOTO_AMBIGUOUS",
			`"${name}" could be any of ${found
				.slice(0, 5)
				.map(({ block, node }) => addressOf(block.path, node.id))
				.join(", ")}.`,
		);
	}
	if (nodesOf(state.launch.plan).some((each) => each.address === name || (each.address && each.node.id === name))) {
		throw new Refusal("GOTO_NOT_OPEN", `The block that holds ${name} is not open, so the run cannot move there.`);
	}
	throw new Refusal("UNKNOWN_NODE", `This run has no node "${name}".${didYouMean(name, open.map(address))}`);
}
