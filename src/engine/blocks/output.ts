import type { Json, JsonObject } from "../../plan/json.ts";
import type { Block, FanBlock, ParallelBlock } from "../../plan/plan.ts";
import { evaluate } from "../evaluate.ts";
import { recordOf } from "../records.ts";
import { read, type Visit } from "../state.ts";
import { childrenOf } from "./children.ts";
import { frameOf, type LoopState } from "./frames.ts";
import { type GraphState, resultOf } from "./graph-state.ts";

/** What a block gives when it succeeds. It follows from the state, so no event repeats it. */
export function outputOf(block: Visit): Json | undefined {
	const body = block.node.body as Block;
	switch (body.kind) {
		case "graph":
			return resultOf(block.graph as GraphState);
		case "sequence":
			return body.result ? evaluate(body.result, (ref) => read(block, ref)) : frameOf(block).last?.record.output;
		case "choice": {
			const { last, case: chosen = "default" } = frameOf(block);
			const output = last?.record.output;
			if (body.transparent) return output;
			return output === undefined ? { case: chosen } : { case: chosen, output };
		}
		case "loop": {
			const { stop = "cap", iterations, previous = {} } = block.loop as LoopState;
			return { converged: stop === "until", stop, iterations, last: previous };
		}
		case "fan":
			return Array.from(childrenOf(block).all, (item) => entryOf(item, body));
		case "parallel":
			return Object.fromEntries(Array.from(childrenOf(block).all, (branch) => [branch.node.id, entryOf(branch, body)]));
	}
}

function entryOf(branch: Visit, { records, copies, kind }: FanBlock | ParallelBlock): Json {
	if (!records) return branch.output ?? null;
	const entry: JsonObject = { ...(kind === "fan" && { item: branch.item as Json }), ...lastRecordOf(branch) };
	if (!copies) return entry;
	const { landed = true, refused } = branch.parent?.landings?.results.get(branch.path) ?? {};
	return refused === undefined ? { ...entry, landed } : { ...entry, landed, refused };
}

/** In a branch that failed, the last node is the one that did. */
function lastRecordOf(branch: Visit): JsonObject {
	const [unfinished] = branch.frame ? childrenOf(branch).all : [];
	if (unfinished?.phase === "failed") return recordOf(unfinished);
	return (branch.phase === "succeeded" && branch.frame?.last?.record) || recordOf(branch);
}

/** Items that all agree give the fan their verdict. */
export function verdictOf(block: Visit): string | undefined {
	const { body } = block.node;
	if (body.kind !== "fan" || !body.verdicts) return undefined;
	const given = new Set(Array.from(childrenOf(block).all, (item) => item.verdict));
	if (given.size === 1) return [...given][0] ?? body.verdicts.at(-1);
	return body.verdicts.find((verdict) => given.has(verdict)) ?? body.verdicts.at(-1);
}
