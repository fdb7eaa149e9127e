import type { Visit } from "../state.ts";

/** The visits that a block has scheduled and not yet committed, whatever its kind. */
export type Children = {
	/** In the order in which they were scheduled. */
	all: Set<Visit>;
	/** The first from `head` on is the next to start. */
	queue: Visit[];
	head: number;
	/** In an eager graph: those that have ended well enough to be committed, in the order in which they did. */
	ended: Visit[];
	/** How many wait to start, are at work, wait to retry, wait for a person, or have failed one way or the other. */
	tally: Record<"queued" | "busy" | "resting" | "asking" | "failed" | "absorbed", number>;
};

export function noChildren(): Children {
	const tally = { queued: 0, busy: 0, resting: 0, asking: 0, failed: 0, absorbed: 0 };
	return { all: new Set(), queue: [], head: 0, ended: [], tally };
}

export function childrenOf(block: Visit): Children {
	if (!block.children) throw new Error(`The visit "${block.path}" is not a block that has started.`);
	return block.children;
}
