import type { ChoiceBlock } from "../../plan/plan.ts";
import { addressOf } from "../../plan/walk.ts";
import type { Draft } from "../draft.ts";
import { cancelWithin, fail, succeed } from "../endings.ts";
import type { Cause } from "../events.ts";
import { kindOf } from "../records.ts";
import { read, type Visit } from "../state.ts";
import { childrenOf } from "./children.ts";
import { frameOf } from "./frames.ts";
import { firstThatHolds } from "./route.ts";
import { failureIn, type Rule, startNext } from "./rule.ts";

/** One node after another. It fails under the kind of its node's failure. */
export const sequence: Rule = {
	begin() {},

	advance(draft, block, start) {
		const [child] = childrenOf(block).all;
		const { nodes, next, last } = frameOf(block);
		if (!child) {
			if (next === nodes.length) succeed(draft, block);
			else schedule(draft, block, next, last ? { via: "edge", from: last.visit } : { via: "first" });
		} else if (child.phase === "queued") startNext(draft, block, start);
		else if (child.phase === "succeeded" || child.phase === "absorbed")
			draft.emit({ type: "visit_committed", visit: child.path });
		else if (child.phase === "failed") {
			const failure = failureIn(block);
			fail(draft, block, { ...failure, code: kindOf(failure) });
		}
	},
};

/** A sequence whose nodes are picked when it starts. */
export const choice: Rule = {
	...sequence,

	begin(draft, block) {
		const conditions = (block.node.body as ChoiceBlock).cases.map(({ when }) => when);
		const { failure, ...chosen } = firstThatHolds(conditions, (ref) => read(block, ref));
		if (failure) fail(draft, block, failure);
		else draft.emit({ type: "case_chosen", visit: block.path, ...chosen });
	},
};

function schedule(draft: Draft, block: Visit, at: number, cause: Cause): void {
	const { nodes, counts } = frameOf(block);
	const node = nodes[at]?.id as string;
	const earlier = counts.get(node) ?? 0;
	const visit = addressOf(block.path, earlier > 0 ? `${node}~${earlier + 1}` : node);
	draft.emit({ type: "visit_scheduled", visit, node, parent: block.parent && block.path, causes: [cause] });
}

/** Drops what is open in the sequence and goes on from the node `id`, after whatever prepares for it. */
export function jumpInSequence(draft: Draft, block: Visit, id: string): void {
	const { nodes } = frameOf(block);
	let at = nodes.findIndex((node) => node.id === id);
	while (nodes[at - 1]?.hidden) at -= 1;
	cancelWithin(draft, block);
	draft.emit({ type: "step_discarded", block: block.path });
	schedule(draft, block, at, { via: "goto" });
}
