import { type Comparison, type Expr, literal, type Op, type Ref, refsIn } from "../plan/expr.ts";
import { equal, isObject, type Json, type JsonObject, member, merged, valueAt } from "../plan/json.ts";
import { inventory } from "../plan/size.ts";
import { asText } from "../plan/text.ts";
import { wordsOf } from "../plan/words.ts";

/** Gives what a ref names, or `undefined` when that is missing. */
export type Reader = (ref: Ref) => Json | undefined;

/** Never throws: whatever cannot be computed is missing, and a comparison that cannot be made is false. */
export function evaluate(expr: Expr, read: Reader): Json | undefined {
	if ("value" in expr) return expr.value;
	if ("ref" in expr) return read(expr.ref);
	const { op, args, strict } = expr;
	if (op === "every" || op === "some" || op === "each") return overItems(op, args, read);
	if (strict) return strictly(op, args, read);
	const arg = (index: number): Json | undefined => args[index] && evaluate(args[index], read);
	const all = (): (Json | undefined)[] => args.map((each) => evaluate(each, read));
	switch (op) {
		case "all":
			return args.every((each) => holds(each, read));
		case "any":
			return args.some((each) => holds(each, read));
		case "not":
			return arg(0) !== true;
		case "if":
			return arg(arg(0) === true ? 1 : 2);
		case "size":
			return sizeOf(arg(0));
		case "matches":
			return matches(arg(0), arg(1), arg(2), arg(3));
		case "capture":
			return capture(asText(arg(0)), asText(arg(1)), asText(arg(2)), asText(arg(3)));
		case "words": {
			const [first, count] = [Number(arg(1)), Number(arg(2) ?? Number.POSITIVE_INFINITY)];
			return wordsOf(asText(arg(0)))
				.slice(first, first + count)
				.join(" ");
		}
		case "list":
			return all().filter((item) => item !== undefined);
		case "join": {
			const list = arg(0);
			return Array.isArray(list) ? list.map(asText).join(asText(arg(1))) : undefined;
		}
		case "trim":
			return asText(arg(0)).trim();
		case "json":
			return JSON.stringify(arg(0), null, 2);
		case "text":
			return all().map(asText).join("");
		case "paragraphs":
			return paragraphs(all().map(asText));
		case "object":
			return objectOf(all());
		case "merge":
			return all().filter(isObject).reduce(merged, {});
		case "pick":
			return pick(args.flatMap(refsIn), read);
		case "inventory":
			return inventory(arg(0));
		default:
			return compare(op, arg(0), arg(1));
	}
}

function strictly(op: Op, args: Expr[], read: Reader): Json | undefined {
	if (op === "if") {
		const condition = evaluate(args[0] as Expr, read);
		const chosen = condition === undefined ? undefined : args[condition === true ? 1 : 2];
		return chosen && evaluate(chosen, read);
	}
	const values = args.map((arg) => evaluate(arg, read));
	if (op === "all" || op === "any") return settled(values, op === "any");
	if (op === "exists") return values[0] !== undefined;
	return values.includes(undefined) ? undefined : evaluate({ op, args: (values as Json[]).map(literal) }, read);
}

/** One deciding operand settles it. Without one, a missing operand leaves it unknown. */
function settled(values: (Json | undefined)[], deciding: boolean): boolean | undefined {
	if (values.includes(deciding)) return deciding;
	return values.includes(undefined) ? undefined : !deciding;
}

function overItems(op: "every" | "some" | "each", [items, name, body]: Expr[], read: Reader): Json | undefined {
	const list = evaluate(items as Expr, read);
	if (!Array.isArray(list)) return undefined;
	const bound = evaluate(name as Expr, read);
	const values = list.map((item) =>
		evaluate(body as Expr, (ref) =>
			ref.of === "variable" && ref.path[0] === bound ? valueAt(item, ref.path.slice(1)) : read(ref),
		),
	);
	return op === "each" ? values.map((value) => value ?? null) : settled(values, op === "some");
}

export function holds(condition: Expr, read: Reader): boolean {
	return evaluate(condition, read) === true;
}

export function paragraphs(texts: string[]): string {
	return texts.filter((text) => text !== "").join("\n\n");
}

function sizeOf(value: Json | undefined): number | undefined {
	if (typeof value === "string") return [...value].length;
	if (Array.isArray(value)) return value.length;
	return isObject(value) ? Object.keys(value).length : undefined;
}

function objectOf(keysAndValues: (Json | undefined)[]): JsonObject {
	const entries: [string, Json][] = [];
	for (let index = 0; index < keysAndValues.length; index += 2) {
		const value = keysAndValues[index + 1];
		if (value !== undefined) entries.push([asText(keysAndValues[index]), value]);
	}
	return Object.fromEntries(entries);
}

function pick(refs: Ref[], read: Reader): Json {
	let picked: Json = {};
	for (const ref of refs) {
		const value = read(ref);
		if (value === undefined) continue;
		const nested = ref.path.reduceRight((inner: Json, key) => ({ [key]: inner }), value);
		picked = merged(picked, nested);
	}
	return picked;
}

function matches(text?: Json, pattern?: Json, flags?: Json, max?: Json): boolean {
	if (typeof text !== "string" || typeof pattern !== "string") return false;
	return new RegExp(pattern, asText(flags)).test(typeof max === "number" ? text.slice(0, max) : text);
}

function capture(text: string, pattern: string, flags: string, group: string): string | undefined {
	return [...text.matchAll(new RegExp(pattern, `g${flags}`))].at(-1)?.groups?.[group];
}

function compare(op: Exclude<Comparison, "matches">, left: Json | undefined, right: Json | undefined): boolean {
	switch (op) {
		case "exists":
			return left !== undefined;
		case "truthy":
			return Boolean(left);
		case "filled":
			return Boolean(left) && (typeof left !== "object" || sizeOf(left) !== 0);
		case "eq":
			return equal(left, right);
		case "ne":
			return !equal(left, right);
		case "gt":
			return order(left, right) > 0;
		case "gte":
			return order(left, right) >= 0;
		case "lt":
			return order(left, right) < 0;
		case "lte":
			return order(left, right) <= 0;
		case "includes":
			return includes(left, right);
		case "contains":
			return !isObject(left) && (typeof right !== "object" || right === null) && includes(left, right);
	}
}

/** NaN, which fails every ordering, unless both are numbers or both are strings. */
function order(left: Json | undefined, right: Json | undefined): number {
	if (typeof left === "number" && typeof right === "number") return left - right;
	if (typeof left !== "string" || typeof right !== "string") return Number.NaN;
	return left < right ? -1 : Number(left > right);
}

function includes(whole: Json | undefined, part: Json | undefined): boolean {
	if (Array.isArray(whole)) return whole.some((item) => equal(item, part));
	if (typeof part !== "string") return false;
	return typeof whole === "string" ? whole.includes(part) : isObject(whole) && member(whole, part) !== undefined;
}
