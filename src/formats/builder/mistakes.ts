import { RESERVED_KEYS } from "../../plan/json.ts";
import { didYouMean } from "../../plan/nearest.ts";
import { Refusal } from "../../plan/refusal.ts";
import { THINKING } from "../../plan/task.ts";
import { listed, quoted } from "../report.ts";

/** What a value must be, as a test and in words. A file that `graphlog` loads has met no type checker. */
type Rule = { fits(value: unknown): boolean; words: string };

const rule = (words: string, fits: Rule["fits"]): Rule => ({ words, fits });
const oneOf = (words: readonly string[]): Rule =>
	rule(listed(words.map(quoted), "or"), (value) => words.includes(value as string));
const whole = (least: number): Rule =>
	rule(`a whole number from ${least} up`, (value) => Number.isSafeInteger(value) && (value as number) >= least);

const text = rule("text that is not blank", (value) => typeof value === "string" && value.trim() !== "");
const texts = rule("a list of texts", (value) => Array.isArray(value) && value.every(text.fits));
const flag = rule("true or false", (value) => typeof value === "boolean");
const code = rule("a function", (value) => typeof value === "function");
const object = rule("an object", (value) => typeof value === "object" && value !== null && !Array.isArray(value));
const schema = rule("a JSON Schema", (value) => object.fits(value) && !("~standard" in (value as object)));

const RULES = {
	agent: text,
	argv: rule(
		"a list that holds the program and its arguments, each a text or a function",
		(value) =>
			Array.isArray(value) && value.length > 0 && value.every((arg) => typeof arg === "string" || code.fits(arg)),
	),
	body: code,
	by: rule("a function or an agent's options", (value) => code.fits(value) || object.fits(value)),
	code,
	concurrency: whole(1),
	copies: flag,
	cwd: text,
	default: rule("an answer", (value) => text.fits(value) || flag.fits(value)),
	description: text,
	each: code,
	env: rule(
		"an object of texts",
		(value) => object.fits(value) && Object.values(value as object).every((each) => typeof each === "string"),
	),
	failFast: flag,
	idempotent: flag,
	input: schema,
	max: whole(1),
	maxCostUsd: rule("a number above 0", (value) => Number.isFinite(value) && (value as number) > 0),
	model: text,
	name: text,
	next: code,
	of: text,
	onMax: oneOf(["fail", "continue"]),
	options: rule(
		"a list of two or more different texts",
		(value) => texts.fits(value) && new Set(value as string[]).size >= Math.max(2, (value as string[]).length),
	),
	output: schema,
	over: rule("a list or a function", (value) => Array.isArray(value) || code.fits(value)),
	prompt: rule("text that is not blank, or a function", (value) => text.fits(value) || code.fits(value)),
	reads: texts,
	retries: whole(0),
	start: rule("a value or a function", () => true),
	system: text,
	tailBytes: whole(1),
	thinking: oneOf(THINKING),
	timeoutMs: whole(1),
	to: object,
	tools: texts,
	until: code,
	workers: object,
};

export type Key = keyof typeof RULES;

/** Thrown while the graph is being built, so that its stack leads to the line at fault. */
export function mistake(id: string, problem: string): Refusal {
	return new Refusal("INVALID_GRAPH", `${quoted(String(id))}: ${problem}`);
}

export function checkOptions(id: string, options: object, required: Key[], optional: Key[] = []): void {
	if (!object.fits(options)) throw mistake(id, "Its options must be an object.");
	const known: string[] = [...required, ...optional];
	for (const [key, value] of Object.entries(options)) {
		if (!known.includes(key)) throw mistake(id, `There is no option ${quoted(key)}.${didYouMean(key, known)}`);
		const { fits, words } = RULES[key as Key];
		if (value !== undefined && !fits(value)) throw mistake(id, `${quoted(key)} must be ${words}.`);
	}
	const missing = required.find((key) => (options as Record<string, unknown>)[key] === undefined);
	if (missing) throw mistake(id, `It needs ${quoted(missing)}.`);
}

/** No name holds a dash, which leaves `draft-prompt` and its like free for the nodes that a step adds. */
export function checkName(name: string): void {
	if (typeof name === "string" && /^[A-Za-z_]\w*$/.test(name) && !RESERVED_KEYS.has(name)) return;
	throw mistake(name, "An id is letters, digits and _, begins with no digit, and is not one of JavaScript's own keys.");
}
