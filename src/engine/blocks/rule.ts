import type { Draft } from "../draft.ts";
import type { Visit } from "../state.ts";

/** How one kind of block runs. A rule decides from the state alone, so it never needs to know what came before. */
export interface Rule {
	/** The block has just started: schedule its first visits. */
	begin(draft: Draft, block: Visit): void;
	/** Does the next thing that is due, if there is one. It is called again for as long as it emits anything. */
	advance(draft: Draft, block: Visit, start: (draft: Draft, child: Visit) => void): void;
	/** Drops all that is open in the block and goes on from the child `id`. */
	jump(draft: Draft, block: Visit, id: string): void;
}
