import type { LoopBlock } from "../../plan/plan.ts";
import { plural } from "../../plan/text.ts";
import type { Draft } from "../draft.ts";
import { fail, succeed } from "../endings.ts";
import { evaluate } from "../evaluate.ts";
import { read, type Visit } from "../state.ts";
import { childrenOf } from "./children.ts";
import type { LoopState } from "./frames.ts";
import { firstThatHolds, unreadable } from "./route.ts";
import { failureIn, type Rule, startNext } from "./rule.ts";

/** Its body, then its condition, then `giveUp`, then the cap, again and again. */
export const loop: Rule = {
	begin(draft, block) {
		const { carry } = block.node.body as LoopBlock;
		if (carry && block.input === undefined)
			fail(
				draft,
				block,
				unreadable(carry.first, (ref) => read(block, ref)),
			);
	},

	advance(draft, block, start) {
		const [body] = childrenOf(block).all;
		const { iterations, stop } = block.loop as LoopState;
		if (body?.phase === "queued") startNext(draft, block, start);
		else if (body?.phase === "failed") fail(draft, block, failureIn(block));
		else if (body?.phase === "succeeded" || body?.phase === "absorbed") judge(draft, block, body);
		else if (body) return;
		else if (stop === undefined) {
			const cause =
				iterations === 0
					? ({ via: "first" } as const)
					: ({ via: "again", from: `${block.path}#${iterations}` } as const);
			draft.emit({
				type: "visit_scheduled",
				visit: `${block.path}#${iterations + 1}`,
				node: "",
				parent: block.path,
				causes: [cause],
			});
		} else if (stop === "until" || (block.node.body as LoopBlock).mayNotConverge) succeed(draft, block);
		else {
			const message = `It ${stop === "cap" ? "reached its cap of" : "gave up after"} ${plural(iterations, "iteration")}.`;
			fail(draft, block, { code: "UNCONVERGED", message, repeats: true });
		}
	},
};

function judge(draft: Draft, block: Visit, body: Visit): void {
	const { until, giveUp, max, carry } = block.node.body as LoopBlock;
	const reader = (ref: Parameters<typeof read>[1]) => read(body, ref);
	const { case: held, tests, failure } = firstThatHolds(giveUp ? [until, giveUp] : [until], reader);
	const isLast = (block.loop as LoopState).iterations >= max;
	const stop = held === undefined ? (isLast ? "cap" : undefined) : held === 0 ? "until" : "give-up";
	const next = stop === undefined ? carry?.next : undefined;
	const carried = next && evaluate(next, reader);
	if (failure) fail(draft, block, failure);
	else if (next && carried === undefined) fail(draft, block, unreadable(next, reader));
	else draft.emit({ type: "loop_judged", visit: body.path, stop, tests, carry: carried });
}
