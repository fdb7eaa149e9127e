import { apply, type Expr, literal, recordAt } from "../../plan/expr.ts";
import type { Json } from "../../plan/json.ts";
import { didYouMean } from "../../plan/nearest.ts";
import type { Node, SequenceBlock } from "../../plan/plan.ts";
import { quoted } from "../report.ts";
import type { Lower, Lowering } from "./lowering.ts";
import { checkName, mistake } from "./mistakes.ts";

/** A sequence as far as it has been built, without its types. It is never changed, so one can be carried on twice. */
export type Draft = {
	/** What the next step can read, by name. */
	scope: ReadonlyMap<string, Expr>;
	/** The ids of the blocks around it. */
	within: readonly string[];
	/** The output before the next step. */
	last: { name: string; value: Expr };
	steps: readonly (Step & { id: string })[];
};

/** `value` is what later steps find under its id; by default the output of the node with that id. */
export type Step = { lower: Lower; value?: Expr };

const OWN_NAMES = ["input", "item", "carry"];

/** Each lambda's node lists all that it can read, so a plan grows with the square of this. */
const MAX_SCOPE = 250;

export function emptyDraft(): Draft {
	const value = recordAt(["input"]);
	return { scope: new Map([["input", value]]), within: [], last: { name: "input", value }, steps: [] };
}

export function withStep(draft: Draft, id: string, make: () => Step): Draft {
	checkName(id);
	if (OWN_NAMES.includes(id)) throw mistake(id, "This id is reserved.");
	if (isTaken(draft, id)) throw mistake(id, "Two steps have this id. Rename one.");
	if (draft.scope.size > MAX_SCOPE) throw mistake(id, `A chain takes ${MAX_SCOPE} steps. Use map, loop or call.`);
	const { lower, value = outputOf(id) } = make();
	const steps = [...draft.steps, { id, lower, value }];
	return { ...draft, scope: new Map(draft.scope).set(id, value), last: { name: id, value }, steps };
}

export function isTaken({ scope, within }: Draft, name: string): boolean {
	return scope.has(name) || within.includes(name);
}

/** The start of a sequence inside the block `id`. What the block gives it under a name of its own comes before its first step. */
export function nested(draft: Draft, id: string, given?: Draft["last"]): Draft {
	const scope = given ? new Map(draft.scope).set(given.name, given.value) : draft.scope;
	return { scope, within: [...draft.within, id], last: given ?? draft.last, steps: [] };
}

export function nodesIn({ steps }: Draft, lowering: Lowering): Node[] {
	return steps.flatMap(({ lower }) => lower(lowering));
}

export function sequenceOf(draft: Draft, lowering: Lowering): SequenceBlock {
	return { kind: "sequence", nodes: nodesIn(draft, lowering), result: draft.last.value };
}

export function named({ scope }: Draft, id: string, name: string): Expr {
	const value = scope.get(name);
	if (value) return value;
	throw mistake(id, `There is no ${quoted(name)} before it to read.${didYouMean(name, scope.keys())}`);
}

export function outputOf(id: string, ...path: string[]): Expr {
	return recordAt([id, "output", ...path]);
}

export function objectOf(members: Iterable<readonly [string, Expr]>): Expr {
	return apply("object", ...[...members].flatMap(([key, value]) => [literal(key), value]));
}

/** A copy as the log will give it back, without what TypeBox hides on a schema. */
export function jsonOf<Value extends Json>(value: unknown): Value {
	return JSON.parse(JSON.stringify(value));
}
