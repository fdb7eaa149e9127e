import type { Json } from "../../plan/json.ts";
import type { Visit } from "../state.ts";
import { childrenOf } from "./children.ts";
import { resultOf } from "./graph-state.ts";

/** What a block gives when it succeeds. It follows from the state, so no event repeats it. */
export function outputOf(block: Visit): Json | undefined {
	return block.graph ? resultOf(block.graph) : Array.from(childrenOf(block).all, (item) => item.output ?? null);
}

export function verdictOf(block: Visit): string | undefined {
	const { body } = block.node;
	if (body.kind !== "fan" || !body.verdicts) return undefined;
	const given = new Set(Array.from(childrenOf(block).all, (item) => item.verdict));
	return body.verdicts.find((verdict) => given.has(verdict)) ?? body.verdicts.at(-1);
}
