import { TEXT_BYTES } from "./payload.mjs";

export const STEPS_PER_RUN = 20;
export const TURNS_PER_SESSION = 5;

/** Waits in ms. Each branch is slow at a different node, so going in steps would take `size` slow waits, not one. */
export function unevenBranches(size) {
	return Array.from({ length: size }, (_, slow) => Array.from({ length: size }, (_, at) => (at === slow ? 800 : 50)));
}

const oneText = (size) => ({ count: size, chars: TEXT_BYTES });
const allTexts = (size) => ({ count: size, chars: size * TEXT_BYTES });
const noText = (size) => ({ count: size });

/**
 * What each contender must have to show for a workload of a given size: `count` steps, branches, runs or turns, and
 * `chars` of text in its final state. `reads` names the workload that another process runs first to fill the store.
 */
export const WORKLOADS = {
	/** One node, again and again, overwriting its text. */
	loop: { expected: oneText },
	/** The same, adding each text to a list. */
	append: { expected: allTexts },
	/** Branches that each add a text to a list, and a join that counts them. */
	fanOut: { expected: allTexts },
	/** One node for each item of a list, eight at a time. */
	map: { expected: allTexts },
	/** As many nodes as steps, in a line. */
	chain: { expected: oneText },
	/** Short loops, all at once. */
	many: { expected: (size) => ({ ...allTexts(size), count: size * STEPS_PER_RUN }) },
	/** A loop that only counts. */
	setLoop: { expected: noText },
	/** Agent sessions, one after another, that read four files and answer. */
	agent: { expected: (size) => ({ ...oneText(size), count: size * TURNS_PER_SESSION }), needsModel: true },
	history: { expected: oneText, reads: "loop" },
	status: { expected: noText, reads: "loop" },
	explain: { expected: noText, reads: "loop" },
	replay: { expected: noText, reads: "loop" },
	runs: { expected: noText, reads: "many" },
	/** As many branches as nodes in each, in an eager graph, meeting at a join. */
	uneven: { expected: (size) => noText(size * size) },
	checkMarkdown: { expected: noText },
	checkJson: { expected: noText },
	/** A process that starts and ends. */
	idle: { expected: noText },
};
