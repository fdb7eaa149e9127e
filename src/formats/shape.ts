import { type Json, type JsonObject, MAX_DEPTH, type Path, parsePath, pathText, RESERVED_KEYS } from "../plan/json.ts";
import type { Code } from "./codes.ts";
import { listed, quoted, type Report } from "./report.ts";
import { described, keyOf, type Scalar, subjectOf, type Tree } from "./tree.ts";

/** Reads a part of a file, reporting all its faults. It gives `undefined` only after it has reported one. */
export type Shape<T> = (tree: Tree, report: Report) => T | undefined;
export type ValueOf<S> = S extends Shape<infer T> ? T : never;

type Fields = Record<string, Shape<unknown>>;
type Values<F extends Fields> = { [Key in keyof F]: ValueOf<F[Key]> };
/** An object that was read keeps its tree, so that later checks can say where its fields are. */
type Read<T> = T & { tree: Tree };

const MISSHAPEN = "GRAPH_STRUCTURE";

export function misfit(tree: Tree, report: Report, wanted: string, code: Code = MISSHAPEN, hint = ""): undefined {
	return report.add(code, tree.at, `${subjectOf(tree)} must be ${wanted}, not ${described(tree)}.${hint}`);
}

export function scalar<T extends Scalar>(wanted: string, fits: (value: Scalar) => boolean, code?: Code): Shape<T> {
	return (tree, report) =>
		tree.value !== undefined && fits(tree.value) ? (tree.value as T) : misfit(tree, report, wanted, code);
}

export function isFilled(value: Scalar): boolean {
	return typeof value === "string" && value.trim() !== "";
}

export const text = scalar<string>("a string", (value) => typeof value === "string");
export const filled = scalar<string>("a string that is not blank", isFilled);
export const flag = scalar<boolean>("true or false", (value) => typeof value === "boolean");
export const count = scalar<number>(
	"a whole number, 1 or more",
	(value) => Number.isSafeInteger(value) && Number(value) >= 1,
);

export function atLeast(min: number): Shape<number> {
	return scalar(`a number, ${min} or more`, (value) => Number.isFinite(value) && Number(value) >= min);
}

export function oneOf<const T extends string>(words: readonly T[], code?: Code): Shape<T> {
	return (tree, report) => {
		if (words.includes(tree.value as T)) return tree.value as T;
		const hint = typeof tree.value === "string" ? report.suggest(tree.value, words) : "";
		return misfit(tree, report, listed(words.map(quoted), "or"), code, hint);
	};
}

/** Goes on from what `shape` read, to check it further or to turn it into something else. */
export function refined<T, U>(
	shape: Shape<T>,
	next: (value: T, tree: Tree, report: Report) => U | undefined,
): Shape<U> {
	return (tree, report) => {
		const value = shape(tree, report);
		return value === undefined ? undefined : next(value, tree, report);
	};
}

/** The items that can be read. */
export function someOf<T>(item: Shape<T>, code?: Code): Shape<T[]> {
	return (tree, report) =>
		tree.items?.map((each) => item(each, report)).filter((value) => value !== undefined) ??
		misfit(tree, report, "a list", code);
}

export function listOf<T>(item: Shape<T>, code?: Code): Shape<T[]> {
	return refined(someOf(item, code), (values, tree) => (values.length === tree.items?.length ? values : undefined));
}

export function oneOrMore<T>(item: Shape<T>, code?: Code): Shape<T[]> {
	const list = listOf(item, code);
	return (tree, report) =>
		tree.items?.length ? list(tree, report) : misfit(tree, report, "a list of one or more", code);
}

/** One id or a list of them, without repeats. */
export function idOrIds(one: Shape<string>): Shape<string[]> {
	const several = refined(oneOrMore(one), (names) => [...new Set(names)]);
	const single = refined(one, (name) => [name]);
	return (tree, report) => (tree.items ? several : single)(tree, report);
}

/** An object whose keys are the author's own. Gives the members that can be read, in the file's order. */
export function mapOf<T>(member: Shape<T>, code?: Code): Shape<Map<string, T>> {
	return (tree, report) => {
		if (!tree.members) return misfit(tree, report, "an object", code);
		const values = new Map<string, T>();
		for (const [key, each] of tree.members) {
			const value = member(each, report);
			if (value !== undefined) values.set(key, value);
		}
		return values;
	};
}

/** An object with known keys. Gives the fields that can be read. */
export function someFields<F extends Fields>(fields: F, code?: Code): Shape<Read<Partial<Values<F>>>> {
	const shapes = new Map(Object.entries(fields));
	return (tree, report) => {
		if (!tree.members) return misfit(tree, report, "an object", code);
		const values: Record<string, unknown> = { tree };
		for (const [key, member] of tree.members) {
			const shape = shapes.get(key);
			if (shape) values[key] = shape(member, report);
			else report.add("UNKNOWN_FIELD", keyOf(member), takesNo(tree, key, [...shapes.keys()], report));
		}
		return values as Read<Partial<Values<F>>>;
	};
}

/** The message for a key that is not among the `known`. */
export function takesNo(tree: Tree, key: string, known: string[], report: Report): string {
	const hint = report.suggest(key, known) || ` Its keys are ${listed(known, "and")}.`;
	return `${subjectOf(tree)} takes no ${quoted(key)}.${hint}`;
}

/** Whether the object has the key. It is reported when it does not. */
export function needs(tree: Tree, report: Report, key: string, code: Code = MISSHAPEN): boolean {
	if (tree.members?.has(key)) return true;
	report.add(code, keyOf(tree), `${subjectOf(tree)} needs ${quoted(key)}.`);
	return false;
}

/** An object with known keys, which is read whole or not at all. An unknown key is a fault, but does not spoil it. */
export function object<R extends Fields, O extends Fields>(
	required: R,
	optional: O,
	code?: Code,
): Shape<Read<Values<R> & Partial<Values<O>>>> {
	const keys = Object.keys(required);
	return refined(someFields({ ...required, ...optional }, code), (values, tree, report) => {
		const absent = keys.filter((key) => !needs(tree, report, key, code));
		const isWhole = absent.length === 0 && !Object.values(values).includes(undefined);
		return isWhole ? (values as Read<Values<R> & Partial<Values<O>>>) : undefined;
	});
}

/** Any data at all, as long as it can enter a run. */
export const json: Shape<Json> = (tree, report) => {
	if (tree.items) return tree.items.map((item) => json(item, report) ?? null);
	if (tree.members) return jsonObject(tree, report);
	if (typeof tree.value !== "number" || Number.isFinite(tree.value)) return tree.value;
	return report.add(MISSHAPEN, tree.at, "This number is out of range.");
};

export const jsonObject: Shape<JsonObject> = refined(
	mapOf((member, report) =>
		RESERVED_KEYS.has(member.key)
			? report.add(MISSHAPEN, keyOf(member), `The key ${quoted(member.key)} is reserved, and no data may use it.`)
			: json(member, report),
	),
	(members) => Object.fromEntries(members),
);

export function readPath(written: string, at: number, report: Report, code: Code = "STATE_PATH"): Path | undefined {
	const path = parsePath(written);
	if (path && path.length <= MAX_DEPTH) return path;
	const reserved = written.split(".").find((segment) => RESERVED_KEYS.has(segment.trim()));
	const cause = reserved ? `${quoted(reserved.trim())} is reserved` : "it has an empty segment";
	return report.add(
		code,
		at,
		`${quoted(written)} is not a path: ${path ? `it has over ${MAX_DEPTH} segments` : cause}.`,
	);
}

export const statePath: Shape<Path> = (tree, report) =>
	typeof tree.value === "string"
		? readPath(tree.value, tree.at, report)
		: misfit(tree, report, 'a path such as "review.approved"', "STATE_PATH");

/** An object keyed by state paths. The keys come back without the blanks that a path may have around its segments. */
export function byPath<T>(member: Shape<T>): Shape<Map<string, { path: Path; value: T; tree: Tree }>> {
	const keyed = mapOf((tree, report) => {
		const path = readPath(tree.key, keyOf(tree), report);
		const value = member(tree, report);
		return path && value !== undefined ? { path, value, tree } : undefined;
	});
	return refined(keyed, (entries, _, report) => {
		const values = new Map<string, { path: Path; value: T; tree: Tree }>();
		for (const entry of entries.values()) {
			const key = pathText(entry.path);
			if (values.has(key)) report.add("DUPLICATE_KEY", keyOf(entry.tree), `The path ${quoted(key)} is given twice.`);
			else values.set(key, entry);
		}
		return values;
	});
}
