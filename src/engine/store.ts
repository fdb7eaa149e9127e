import { isObject, type Json, type JsonObject, member, type Path, valueAt } from "../plan/json.ts";
import type { Reducer } from "../plan/plan.ts";
import { jsonBytes } from "../plan/size.ts";

type Container = Json[] | JsonObject;
type Change = (old: Json | undefined) => Json | undefined;

/**
 * A graph's state. A write costs what the written value costs, however large the state is.
 *
 * Values that come from events are never changed: the store copies a container the first time it must write into it,
 * and from then on owns the copy and changes it in place. Every ancestor of an owned container is owned too.
 */
export class Store {
	#root: JsonObject;
	readonly #owned = new WeakSet<Container>();
	/** Compact JSON size, less the closing bracket and plus a comma after the last member. Kept once it is asked for. */
	readonly #weights = new WeakMap<Container, number>();

	constructor(initial: JsonObject) {
		this.#root = initial;
	}

	/** The value, to be looked at now: a later write may change it in place. */
	peek(path: Path): Json | undefined {
		return valueAt(this.#root, path);
	}

	/** The value, to be kept: no later write changes it. */
	take(path: Path): Json | undefined {
		const value = this.peek(path);
		this.#release(value);
		return value;
	}

	/** The size of the value as compact JSON. */
	bytes(path: Path): number {
		const value = this.peek(path);
		return value === undefined ? 0 : this.#sizeOf(value);
	}

	set(path: Path, value: Json): void {
		this.#write(path, () => value);
	}

	/** Applies all of one commit's writes to a path. Their types have been checked. */
	apply(path: Path, how: Reducer | "unset" | undefined, values: Json[]): void {
		if (how !== "unset") this.#write(path, (old) => this.#reduced(how ?? "replace", old, values));
		else if (this.peek(path) !== undefined) this.#write(path, () => undefined);
	}

	#reduced(reducer: Reducer, old: Json | undefined, values: Json[]): Json | undefined {
		switch (reducer) {
			case "replace":
				return values.at(-1);
			case "collect":
				return values;
			case "append":
				return this.#appended(old, values);
			case "concat":
				return this.#appended(old, (values as unknown[]).flat() as Json[]);
			case "merge":
				return values.reduce((base: Json | undefined, value) => this.#merged(base, value), old);
			case "sum":
			case "min":
			case "max":
				return ((old === undefined ? values : [old, ...values]) as number[]).reduce(FOLDS[reducer]);
		}
	}

	#appended(old: Json | undefined, items: Json[]): Json[] {
		const list = this.#own(Array.isArray(old) ? old : old === undefined ? [] : [old]);
		const weight = this.#weights.get(list);
		if (weight !== undefined) {
			this.#weights.set(
				list,
				items.reduce((sum: number, item) => sum + this.#sizeOf(item) + 1, weight),
			);
		}
		for (const item of items) list.push(item);
		return list;
	}

	#merged(base: Json | undefined, over: Json): Json {
		if (!isObject(base) || !isObject(over)) return over;
		const object = this.#own(base);
		for (const [key, value] of Object.entries(over)) this.#change(object, key, (old) => this.#merged(old, value));
		return object;
	}

	#write(path: Path, change: Change): void {
		const descend = (parent: Json | undefined, depth: number): JsonObject => {
			const object = this.#own(isObject(parent) ? parent : {});
			this.#change(
				object,
				path[depth] as string,
				depth === path.length - 1 ? change : (old) => descend(old, depth + 1),
			);
			return object;
		};
		this.#root = descend(this.#root, 0);
	}

	#change(object: JsonObject, key: string, change: Change): void {
		const old = member(object, key);
		const weight = this.#weights.get(object);
		// Measured first, because `change` may work on the old value in place.
		const before = weight === undefined ? 0 : this.#memberWeight(key, old);
		const value = change(old);
		if (value === undefined) delete object[key];
		else object[key] = value;
		if (weight !== undefined) this.#weights.set(object, weight - before + this.#memberWeight(key, value));
	}

	#own<C extends Container>(container: C): C {
		if (this.#owned.has(container)) return container;
		const copy = (Array.isArray(container) ? [...container] : { ...container }) as C;
		const weight = this.#weights.get(container);
		if (weight !== undefined) this.#weights.set(copy, weight);
		this.#owned.add(copy);
		return copy;
	}

	#release(value: Json | undefined): void {
		if (typeof value !== "object" || value === null || !this.#owned.delete(value)) return;
		if (isObject(value)) for (const child of Object.values(value)) this.#release(child);
	}

	#memberWeight(key: string, value: Json | undefined): number {
		return value === undefined ? 0 : jsonBytes(key) + this.#sizeOf(value) + 2;
	}

	#sizeOf(value: Json): number {
		if (typeof value !== "object" || value === null) return jsonBytes(value);
		let weight = this.#weights.get(value);
		if (weight === undefined) {
			weight = Array.isArray(value)
				? value.reduce((sum: number, item) => sum + this.#sizeOf(item) + 1, 1)
				: Object.entries(value).reduce((sum, [key, child]) => sum + this.#memberWeight(key, child), 1);
			this.#weights.set(value, weight);
		}
		return Math.max(weight, 2);
	}
}

export const FOLDS: Record<"sum" | "min" | "max", (left: number, right: number) => number> = {
	sum: (left, right) => left + right,
	min: (left, right) => Math.min(left, right),
	max: (left, right) => Math.max(left, right),
};
