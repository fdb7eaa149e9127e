import { refsIn } from "../../plan/expr.ts";
import { pathText } from "../../plan/json.ts";
import type { FanBlock } from "../../plan/plan.ts";
import { fail, succeed } from "../endings.ts";
import { widthOf } from "../limits.ts";
import { childrenOf } from "./children.ts";
import { failureIn, type Rule, startNext } from "./rule.ts";

/** For a fan that sets no width, in a graph that sets no concurrency: a list can be far longer than a graph is wide. */
const DEFAULT_WIDTH = 4;

/** One visit for each item of a list, which is fixed when the fan starts. */
export const fan: Rule = {
	begin(draft, block) {
		const { max, items } = block.node.body as FanBlock;
		const list = block.input;
		const name = refsIn(items).map(({ path }) => pathText(path))[0] ?? "The value";
		if (!Array.isArray(list)) {
			const message = `${name} is ${list === undefined ? "missing" : "not a list"}, so there are no items to run for.`;
			fail(draft, block, { code: "NOT_A_LIST", message, repeats: true });
		} else if (list.length > max) {
			const message = `${name} has ${list.length} items, and the node allows ${max}.`;
			fail(draft, block, { code: "TOO_MANY_ITEMS", message, repeats: true });
		} else {
			for (let item = 1; item <= list.length; item += 1) {
				const visit = `${block.path}[${item}]`;
				draft.emit({ type: "visit_scheduled", visit, node: "", parent: block.path, causes: [{ via: "item", item }] });
			}
		}
	},

	advance(draft, block, start) {
		const { tally } = childrenOf(block);
		const working = tally.busy + tally.resting;
		if (tally.queued > 0) {
			const width = (block.node.body as FanBlock).width ?? widthOf(draft.state, block) ?? DEFAULT_WIDTH;
			if (working < width) startNext(draft, block, start);
		} else if (working > 0) return;
		else if (tally.failed > 0) fail(draft, block, failureIn(block));
		else if (tally.asking === 0) succeed(draft, block);
	},
};
