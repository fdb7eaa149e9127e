import { evaluate } from "../engine/evaluate.ts";
import type { Expr } from "../plan/expr.ts";
import { equal, isObject, type Json, type JsonObject, merged, valueAt } from "../plan/json.ts";
import { ITEM } from "./dry-run-sources.ts";
import { textInFormat, textMatching } from "./dry-run-text.ts";
import type { Wish } from "./dry-run-wishes.ts";
import { pointerPath } from "./response/schema.ts";

/** `root` is what a `$ref` points into, `text` what a free string says, and `lap` turns each choice that nothing steers. */
export type Making = { root: Json; text: string; lap: number; depth: number };

/** Below this, a value has only what it must, so that a schema which holds itself comes to an end. */
const FULL_DEPTH = 5;
const MAX_DEPTH = 20;

/** A value that fits the schema and grants as many wishes as it can, the earlier ones first. It may be nothing at all. */
export function madeUp(given: Json | undefined, wishes: Wish[], making: Making, isOptional = false): Json | undefined {
	const tests = wishes.filter(({ path, test }) => path.length === 0 && test);
	const within = wishes.filter(({ path }) => path.length > 0);
	const schemas = alternativesOf(given, making.root);
	const hinted = tests.flatMap(({ test }) => hintsIn(test as Expr));
	const candidates = [
		...schemas.flatMap((schema) => plainValues(schema, within, making)),
		...hinted.filter((value) => schemas.some((schema) => admits(schema, value))),
		...(isOptional ? [undefined] : []),
	];
	return tests.reduce((left, { test, holds }) => {
		const granting = left.filter((value) => (evaluate(test as Expr, () => value) === true) === holds);
		return granting.length > 0 ? granting : left;
	}, candidates)[0];
}

/** The schema with its references followed and its `allOf` folded in, once for each member of its `anyOf` or `oneOf`. */
function alternativesOf(given: Json | undefined, root: Json, hops = 0): JsonObject[] {
	if (!isObject(given) || hops > FULL_DEPTH) return [{}];
	const { $ref, allOf, anyOf, oneOf, ...own } = given;
	const target = typeof $ref === "string" ? valueAt(root, pointerPath($ref)) : undefined;
	const base = [target, ...listOf(allOf)]
		.map((each) => alternativesOf(each, root, hops + 1)[0] ?? {})
		.reduce(both, own);
	const options = listOf(anyOf ?? oneOf).flatMap((each) => alternativesOf(each, root, hops + 1));
	return options.length > 0 ? options.map((option) => both(base, option)) : [base];
}

function both(left: JsonObject, right: JsonObject): JsonObject {
	const required = [...listOf(left.required), ...listOf(right.required)];
	return { ...(merged(left, right) as JsonObject), ...(required.length > 0 && { required }) };
}

function listOf(value: Json | undefined): Json[] {
	return value === undefined ? [] : Array.isArray(value) ? value : [value];
}

/** What the schema suggests by itself, the best first. */
function plainValues(schema: JsonObject, within: Wish[], making: Making): Json[] {
	if (schema.const !== undefined) return [schema.const];
	if (Array.isArray(schema.enum)) return turned(schema.enum, making.lap);
	if (making.depth > MAX_DEPTH) return [null];
	const isList = schema.items !== undefined || within.some(({ path }) => path[0] === ITEM);
	const implied = isList ? "array" : schema.properties || schema.required || within.length > 0 ? "object" : "string";
	return listOf(schema.type ?? implied).flatMap((type): Json[] => {
		switch (type) {
			case "boolean":
				// Most flags ask whether all is well, so they are mostly true.
				return making.lap % 4 === 3 ? [false, true] : [true, false];
			case "number":
			case "integer":
				return [numberFor(schema)];
			case "array":
				return [listFor(schema, within, making)];
			case "object":
				return [objectFor(schema, within, making)];
			case "string":
				return [textFor(schema, making.text)];
			default:
				return [null];
		}
	});
}

function turned(values: Json[], lap: number): Json[] {
	const at = lap % values.length;
	return [...values.slice(at), ...values.slice(0, at)];
}

function numberFor(schema: JsonObject): number {
	const step = Number(schema.multipleOf ?? 1);
	const [low, high] = [
		Number(schema.minimum ?? schema.exclusiveMinimum),
		Number(schema.maximum ?? schema.exclusiveMaximum),
	];
	const guesses = [
		step,
		(Math.floor(low / step) + 1) * step,
		(Math.ceil(high / step) - 1) * step,
		low,
		high,
		(low + high) / 2,
	];
	return guesses.find((guess) => Number.isFinite(guess) && admits(schema, guess)) ?? step;
}

function textFor({ format, pattern, minLength = 0, maxLength }: JsonObject, text: string): string {
	const shaped = typeof pattern === "string" ? textMatching(pattern) : textInFormat(String(format));
	return shaped ?? text.padEnd(Number(minLength), ".").slice(0, typeof maxLength === "number" ? maxLength : undefined);
}

function listFor(schema: JsonObject, within: Wish[], making: Making): Json[] {
	const tuple = listOf(schema.prefixItems ?? (Array.isArray(schema.items) ? schema.items : undefined));
	const least = Math.max(Number(schema.minItems ?? 0), tuple.length, making.depth < FULL_DEPTH ? 1 : 0);
	return Array.from({ length: Math.min(least, Number(schema.maxItems ?? least)) }, (_, index) => {
		const text = index === 0 ? making.text : `${index + 1}: ${making.text}`;
		const inner = { ...making, text, lap: making.lap + index, depth: making.depth + 1 };
		return madeUp(tuple[index] ?? schema.items, under(within, ITEM), inner) ?? null;
	});
}

function objectFor(schema: JsonObject, within: Wish[], making: Making): JsonObject {
	const properties = new Map(Object.entries(isObject(schema.properties) ? schema.properties : {}));
	const required = listOf(schema.required) as string[];
	const wished = within
		.map(({ path }) => path[0] as string)
		.filter((key) => properties.has(key) || schema.additionalProperties !== false);
	const keys = new Set([...(making.depth < FULL_DEPTH ? properties.keys() : []), ...required, ...wished]);
	const inner = { ...making, depth: making.depth + 1 };
	return Object.fromEntries(
		[...keys].flatMap((key) => {
			const value = madeUp(
				properties.get(key) ?? schema.additionalProperties,
				under(within, key),
				inner,
				!required.includes(key),
			);
			return value === undefined ? [] : [[key, value]];
		}),
	);
}

/** The wishes for what lies under `key`. */
export function under(wishes: Wish[], key: string): Wish[] {
	return wishes.filter(({ path }) => path[0] === key).map((wish) => ({ ...wish, path: wish.path.slice(1) }));
}

/** Values on either side of what the test compares with. */
function hintsIn(test: Expr): Json[] {
	const literals = literalsIn(test);
	const near = literals.flatMap((value): Json[] => {
		if (typeof value === "number") return [value, value + 1, value - 1, value + 0.01, value - 0.01];
		if (typeof value === "boolean") return [value, !value];
		return [...(Array.isArray(value) ? value : []), value, [value]];
	});
	const words = literals.filter((value) => typeof value === "string");
	const matching = patternsIn(test).flatMap((pattern) =>
		[undefined, ...words].map((word) => textMatching(pattern, word)),
	);
	return [...matching, ...near, false, true, [], ""];
}

function literalsIn(expr: Expr): Json[] {
	return "value" in expr ? [expr.value] : "op" in expr ? expr.args.flatMap(literalsIn) : [];
}

function patternsIn(expr: Expr): string[] {
	if (!("op" in expr)) return [];
	const [, pattern] = expr.op === "matches" || expr.op === "capture" ? expr.args : [];
	return [...(pattern ? literalsIn(pattern).map(String) : []), ...expr.args.flatMap(patternsIn)];
}

/** The plainest keywords only. Whatever is made up is checked in full, like any answer. */
function admits(schema: JsonObject, value: Json): boolean {
	const allowed = schema.const === undefined ? schema.enum : [schema.const];
	if (Array.isArray(allowed)) return allowed.some((each) => equal(each, value));
	const type = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
	const types = listOf(schema.type ?? type);
	if (!types.includes(type) && !(types.includes("integer") && Number.isInteger(value))) return false;
	if (Array.isArray(value)) {
		const { items, minItems = 0 } = schema;
		return value.length >= Number(minItems) && value.every((item) => !isObject(items) || admits(items, item));
	}
	if (typeof value === "string") return value.length >= Number(schema.minLength ?? 0);
	if (typeof value !== "number") return true;
	// A bound that is absent is NaN, and no comparison with that holds.
	const bound = (keyword: string): number => Number(schema[keyword]);
	const isOutside =
		value < bound("minimum") ||
		value > bound("maximum") ||
		value <= bound("exclusiveMinimum") ||
		value >= bound("exclusiveMaximum");
	return !isOutside;
}
