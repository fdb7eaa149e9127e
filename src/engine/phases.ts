import type { GraphState } from "./blocks/graph-state.ts";
import type { Phase, RunState, Visit } from "./state.ts";

/** What a visit in each phase counts as in its step. A task keeps its slot between attempts. */
const TALLIED: Record<Phase, keyof GraphState["tally"] | undefined> = {
	queued: undefined,
	running: "busy",
	interrupted: "busy",
	backoff: "busy",
	due: "busy",
	asking: "asking",
	succeeded: undefined,
	absorbed: "absorbed",
	failed: "failed",
	cancelled: undefined,
};

/** The one place where a visit changes phase, so that the counts and sets which spare the engine a search stay true. */
export function move(state: RunState, visit: Visit, to: Phase): void {
	const from = visit.phase;
	const graph = visit.parent?.graph;
	visit.phase = to;
	if (graph) {
		const [left, entered] = [TALLIED[from], TALLIED[to]];
		if (left) graph.tally[left] -= 1;
		if (entered) graph.tally[entered] += 1;
		if (to === "queued") graph.queue.push(visit);
		if (from === "queued" && graph.queue[graph.head] === visit) graph.head += 1;
	}
	if (visit.graph) {
		if (to === "running") state.blocks.add(visit);
		else state.blocks.delete(visit);
	}
	if (to === "interrupted" || to === "due") state.ready.add(visit);
	else if (from === "interrupted" || from === "due") state.ready.delete(visit);
	if (from === "backoff") state.backoffs -= 1;
	if (to === "backoff") state.backoffs += 1;
	if (from === "asking") state.questions.delete(visit.path);
}

/** The visit's effect has ended. It stands as interrupted until a decision says what became of it. */
export function land(state: RunState, visit: Visit): void {
	state.inFlight.delete(visit);
	if (state.abandoned.delete(visit)) state.visits.delete(visit.path);
	else move(state, visit, "interrupted");
}

/** Drops a visit whose step is over. One whose effect has still to end is dropped when that lands. */
export function forget(state: RunState, visit: Visit): void {
	if (!state.abandoned.has(visit)) state.visits.delete(visit.path);
	for (const child of visit.graph?.step ?? []) forget(state, child);
}
