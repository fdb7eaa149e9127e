import { THINKING } from "../../plan/task.ts";
import { count, filled, flag, listOf, needs, oneOf, refined, type Shape, scalar, someFields, text } from "../shape.ts";
import { distinctStrings, duration } from "./keys.ts";
import { notation } from "./notation.ts";

export type Option = { label: string; description?: string };

export const CEL_WORDS: ReadonlySet<string> = new Set(
	"as break const continue else false for function if import in let loop namespace null package return true var void while".split(
		" ",
	),
);
/** The words that addresses are made of. */
export const ADDRESS_WORDS: ReadonlySet<string> = new Set(
	"input item diff output ok error previous carry ledger".split(" "),
);

const option: Shape<Option> = (tree, report) => {
	if (!tree.members) return refined(filled, (label) => ({ label }))(tree, report);
	const { label, description } = someFields({ label: filled, description: text })(tree, report) ?? {};
	return needs(tree, report, "label", "missing-key") && label !== undefined ? { label, description } : undefined;
};

const carry = refined(someFields({ first: filled, next: filled }), ({ first, next }, tree, report) => {
	for (const key of ["first", "next"]) needs(tree, report, key, "missing-key");
	return first === undefined || next === undefined ? undefined : { first, next };
});

/** The keys of a node that hold no other nodes. */
export const VALUES = {
	"on-fail": oneOf(["continue"]),
	agent: filled,
	"agent-from": filled,
	among: distinctStrings,
	reads: distinctStrings,
	output: notation,
	verdict: filled,
	memory: filled,
	retry: scalar<number>("a whole number, 0 or more", (value) => Number.isSafeInteger(value) && Number(value) >= 0),
	timeout: duration,
	thinking: oneOf(THINKING),
	copies: flag,
	"fail-fast": flag,
	map: distinctStrings,
	"map-from": filled,
	max: count,
	concurrency: count,
	ledger: filled,
	loop: filled,
	"give-up": filled,
	carry,
	check: filled,
	commit: filled,
	ask: filled,
	"ask-from": filled,
	options: listOf(option),
	confirm: flag,
	enough: filled,
	flow: filled,
	input: filled,
};

export type Kind = keyof typeof OPTIONS;

export const OPTIONS = {
	agent: ["among", "reads", "output", "verdict", "memory", "retry", "timeout", "thinking"],
	choice: ["default"],
	parallel: ["copies", "fail-fast"],
	map: ["do", "max", "concurrency", "copies", "fail-fast", "ledger"],
	loop: ["do", "max", "give-up", "carry", "ledger"],
	check: ["timeout"],
	commit: [],
	ask: ["options", "confirm", "enough", "default", "reads", "timeout"],
	flow: ["input"],
} satisfies Record<string, string[]>;

/** The keys that give a node its kind, each with the keys that it cannot do without. */
export const KIND_KEYS: ReadonlyMap<string, string[]> = new Map([
	["agent", []],
	["agent-from", ["among"]],
	["choice", ["default"]],
	["parallel", []],
	["map", ["do"]],
	["map-from", ["do", "max"]],
	["loop", ["do", "max"]],
	["check", []],
	["commit", []],
	["ask", []],
	["ask-from", []],
	["flow", ["input"]],
]);
