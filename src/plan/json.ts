export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** A way into nested objects. It never enters a list. */
export type Path = string[];

/** Keys that reach into JavaScript's own machinery. No path, input or output may hold one. */
export const RESERVED_KEYS: ReadonlySet<string> = new Set(["__proto__", "prototype", "constructor"]);

export function isObject(value: unknown): value is JsonObject {
	return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The object's own member, so that `toString` and its like are missing. */
export function member(object: JsonObject, key: string): Json | undefined {
	return Object.hasOwn(object, key) ? object[key] : undefined;
}

export function valueAt(root: Json | undefined, path: Path): Json | undefined {
	let value = root;
	for (const key of path) value = isObject(value) ? member(value, key) : undefined;
	return value;
}

/** Reads `a.b.c`. A path with an empty or reserved segment gives `undefined`. */
export function parsePath(text: string): Path | undefined {
	const path = text.split(".").map((segment) => segment.trim());
	return path.every((segment) => segment !== "" && !RESERVED_KEYS.has(segment)) ? path : undefined;
}

export function pathText(path: Path): string {
	return path.join(".");
}

/** Whether `path` is `ancestor` or lies below it. */
export function isWithin(path: Path, ancestor: Path): boolean {
	return ancestor.length <= path.length && ancestor.every((key, index) => key === path[index]);
}

/** Deep equality that ignores key order and keys set to `undefined`. A missing value equals nothing, not even `null`. */
export function equal(left: Json | undefined, right: Json | undefined): boolean {
	if (left === right) return left !== undefined;
	if (Array.isArray(left)) {
		return Array.isArray(right) && left.length === right.length && left.every((item, i) => equal(item, right[i]));
	}
	if (!isObject(left) || !isObject(right)) return false;
	for (const key in left) if (left[key] !== undefined && !equal(left[key], member(right, key))) return false;
	for (const key in right) if (right[key] !== undefined && member(left, key) === undefined) return false;
	return true;
}

/** Objects merge key by key; anything else in `over` replaces what is in `base`. Neither is changed. */
export function merged(base: Json | undefined, over: Json): Json {
	if (!isObject(base) || !isObject(over)) return over;
	const result = { ...base };
	for (const [key, value] of Object.entries(over)) result[key] = merged(member(base, key), value);
	return result;
}

/** Deeper values would exhaust the stack of whatever walks them. */
export const MAX_DEPTH = 200;

/** Why a value from outside cannot enter a run, naming the place; `undefined` when it can. */
export function faultIn(value: Json, at: Path = []): string | undefined {
	if (typeof value === "number" && !Number.isFinite(value)) return `the number at "${pathText(at)}" is out of range`;
	if (typeof value !== "object" || value === null) return undefined;
	if (at.length >= MAX_DEPTH) return `it nests deeper than ${MAX_DEPTH} levels`;
	for (const [key, child] of Object.entries(value)) {
		at.push(key);
		const fault = RESERVED_KEYS.has(key) ? `the key "${pathText(at)}" is reserved` : faultIn(child, at);
		at.pop();
		if (fault) return fault;
	}
	return undefined;
}
