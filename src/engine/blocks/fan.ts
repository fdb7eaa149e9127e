import { exprText } from "../../plan/expr-text.ts";
import type { FanBlock, ParallelBlock } from "../../plan/plan.ts";
import { DEFAULT_WIDTH } from "../../plan/walk.ts";
import type { Draft } from "../draft.ts";
import { cancelWithin, fail, succeed } from "../endings.ts";
import { widthOf } from "../limits.ts";
import type { Visit } from "../state.ts";
import { childrenOf } from "./children.ts";
import { failureIn, type Rule, type Start, startNext } from "./rule.ts";

/** One visit for each item of a list, which is fixed when the fan starts. */
export const fan: Rule = {
	begin(draft, block) {
		const { max, items } = block.node.body as FanBlock;
		const list = block.input;
		if (!Array.isArray(list)) {
			const message = `${exprText(items)} is ${list === undefined ? "missing" : "not a list"}, so there are no items to run for.`;
			fail(draft, block, { code: "NOT_A_LIST", message, repeats: true });
		} else if (list.length > max) {
			const message = `${"ref" in items ? exprText(items) : "The list"} has ${list.length} items, and the node allows ${max}.`;
			fail(draft, block, { code: "TOO_MANY_ITEMS", message, repeats: true });
		} else {
			for (let item = 1; item <= list.length; item += 1) {
				const visit = `${block.path}[${item}]`;
				draft.emit({ type: "visit_scheduled", visit, node: "", parent: block.path, causes: [{ via: "item", item }] });
			}
		}
	},

	advance(draft, block, start) {
		branchOut(draft, block, start, (block.node.body as FanBlock).width ?? widthOf(draft.state, block) ?? DEFAULT_WIDTH);
	},
};

/** One visit for each branch, all at once. */
export const parallel: Rule = {
	begin(draft, block) {
		for (const { id } of (block.node.body as ParallelBlock).branches) {
			draft.emit({
				type: "visit_scheduled",
				visit: `${block.path}/${id}`,
				node: id,
				parent: block.path,
				causes: [{ via: "first" }],
			});
		}
	},

	advance(draft, block, start) {
		branchOut(draft, block, start, Number.POSITIVE_INFINITY);
	},
};

/** A failed branch lets the others finish, unless the block fails fast. Copies land before it ends, either way. */
function branchOut(draft: Draft, block: Visit, start: Start, width: number): void {
	const { tally } = childrenOf(block);
	const { landings } = block;
	const working = tally.busy + tally.resting;
	const isCutShort = (block.node.body as FanBlock).failFast && tally.failed + tally.absorbed > 0 && !landings?.task;
	if (isCutShort && working + tally.queued + tally.asking > 0) cancelWithin(draft, block);
	else if (tally.queued > 0) {
		if (working < width) startNext(draft, block, start);
	} else if (working > 0 || (tally.asking > 0 && tally.failed === 0)) return;
	else if (landings?.task?.phase === "succeeded") draft.emit({ type: "visit_committed", visit: landings.task.path });
	else if (landings && !landings.isDone && !landings.task) {
		const visit = `${block.path}:land${landings.rounds > 0 ? landings.rounds + 1 : ""}`;
		draft.emit({ type: "visit_scheduled", visit, node: "", parent: block.path, causes: [{ via: "landing" }] });
	} else if (tally.failed > 0) fail(draft, block, failureIn(block));
	else succeed(draft, block);
}
