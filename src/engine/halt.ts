import type { Draft } from "./draft.ts";
import type { Failure, Halt } from "./events.ts";
import { hasEnded, type RunState, type Visit } from "./state.ts";

/** A later halt replaces an earlier one only when it is the stronger. */
const STRENGTH: Record<Halt, number> = { suspended: 0, failed: 1, stopped: 2 };

export function mayStart(state: RunState): boolean {
	return state.status === "running" && !state.halting && state.abandoned.size === 0;
}

/** Whether the block starts nothing more, because a node in it has failed and only what is running may finish. */
export function isSettling({ graph, children, phase }: Visit): boolean {
	if (phase === "failed") return true;
	return (
		graph?.block.pace === "eager" &&
		graph.block.ending?.failure !== "skipDependants" &&
		(children?.tally.failed ?? 0) > 0
	);
}

/** The outermost block around the visit that is settling. */
export function settlingAround({ parent }: Visit): Visit | undefined {
	return parent && (settlingAround(parent) ?? (isSettling(parent) ? parent : undefined));
}

/** From here on nothing starts, though what has finished is still committed and routed. */
export function halt(draft: Draft, status: Halt, failure?: Failure): void {
	const { halting } = draft.state;
	if (!halting || STRENGTH[status] > STRENGTH[halting.status]) draft.emit({ type: "run_halting", status, failure });
}

export function interruptAll(draft: Draft): void {
	for (const { path, attempt } of draft.state.inFlight) {
		if (!attempt?.cancelled) draft.emit({ type: "attempt_cancelled", visit: path });
	}
}

/** Says how the run stands once nothing is in flight and no decision is due. */
export function conclude(draft: Draft): void {
	const { status, halting, root, inFlight, backoffs, yielded } = draft.state;
	if (inFlight.size > 0) return;
	// A pause has nothing left to hold back from a graph that has ended.
	const overtaken = halting?.status === "suspended" && hasEnded(root);
	if (halting && !overtaken) draft.emit({ type: "run_ended", ...halting });
	else if (status !== "running" || yielded) return;
	else if (root.phase === "succeeded") draft.emit({ type: "run_ended", status: "completed" });
	else if (root.phase === "failed") draft.emit({ type: "run_ended", status: "failed", failure: root.failure });
	else if (backoffs === 0) draft.emit({ type: "run_waiting" });
}
