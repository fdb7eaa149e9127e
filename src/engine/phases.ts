import type { Children } from "./blocks/children.ts";
import { isEager, type Phase, type RunState, type Visit } from "./state.ts";

/** What a visit in each phase counts as in its block. */
const TALLIED: Record<Phase, keyof Children["tally"] | undefined> = {
	queued: "queued",
	running: "busy",
	interrupted: "busy",
	backoff: "resting",
	due: "resting",
	asking: "asking",
	succeeded: undefined,
	absorbed: "absorbed",
	failed: "failed",
	cancelled: undefined,
};

/** The one place where a visit changes phase, so that the counts and sets which spare the engine a search stay true. */
export function move(state: RunState, visit: Visit, to: Phase): void {
	const from = visit.phase;
	visit.phase = to;
	if (visit.parent?.children) recount(visit.parent.children, visit, from);
	if (visit.children) {
		if (to === "running") state.blocks.add(visit);
		else state.blocks.delete(visit);
	}
	if (to === "interrupted" || to === "due") state.ready.add(visit);
	else if (from === "interrupted" || from === "due") state.ready.delete(visit);
	if (from === "backoff") state.backoffs -= 1;
	if (to === "backoff") state.backoffs += 1;
	if (from === "asking") state.questions.delete(visit.path);
}

/** `from` is absent for a visit that has just been scheduled. */
export function recount(children: Children, visit: Visit, from?: Phase): void {
	const { tally, queue } = children;
	const to = visit.phase;
	const left = from && TALLIED[from];
	const entered = TALLIED[to];
	if (left) tally[left] -= 1;
	if (entered) tally[entered] += 1;
	if (to === "queued") queue.push(visit);
	if (from === "queued" && tally.queued === 0) children.head = queue.length = 0;
	while (children.head < queue.length && queue[children.head]?.phase !== "queued") children.head += 1;
	if ((to === "succeeded" || to === "absorbed") && isEager(visit.parent)) children.ended.push(visit);
}

/** The visit's effect has ended. It stands as interrupted until a decision says what became of it. */
export function land(state: RunState, visit: Visit): void {
	state.inFlight.delete(visit);
	if (!state.abandoned.delete(visit)) move(state, visit, "interrupted");
	else if (visit.isForgotten) state.visits.delete(visit.path);
}

/** Drops a visit that was committed or discarded. One whose effect has still to end is dropped when that lands. */
export function forget(state: RunState, visit: Visit): void {
	visit.isForgotten = true;
	if (!state.abandoned.has(visit)) state.visits.delete(visit.path);
	if (visit.children) for (const child of visit.children.all) forget(state, child);
}
