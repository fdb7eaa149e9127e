import type { Draft } from "../draft.ts";
import type { Failure } from "../events.ts";
import { mayStart, settlingAround } from "../halt.ts";
import { within } from "../limits.ts";
import type { Visit } from "../state.ts";
import { childrenOf } from "./children.ts";

export type Start = (draft: Draft, child: Visit) => void;

/** How one kind of block runs. A rule decides from the state alone, so it never needs to know what came before. */
export interface Rule {
	/** The block has just started: schedule its first visits. */
	begin(draft: Draft, block: Visit): void;
	/** Does the next thing that is due, if there is one. It is called again for as long as it emits anything. */
	advance(draft: Draft, block: Visit, start: Start): void;
}

const TO_START = ["stateBytes", "steps"] as const;

/** Starts the block's next child, if the run and its limits allow. */
export function startNext(draft: Draft, block: Visit, start: Start): void {
	const { queue, head } = childrenOf(block);
	if (mayStart(draft.state) && !settlingAround(block) && within(draft, block, TO_START))
		start(draft, queue[head] as Visit);
}

/** The first failure in schedule order, unless a later one may not be absorbed. */
export function failureIn(block: Visit): Failure {
	const failed = [...childrenOf(block).all].filter((visit) => visit.phase === "failed");
	const origin = failed.find((visit) => visit.failure?.fatal) ?? (failed[0] as Visit);
	return { visit: origin.path, ...(origin.failure as Failure) };
}
