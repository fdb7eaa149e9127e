import type { Code } from "../codes.ts";
import { Recoding } from "../recode.ts";
import { quoted, type Report } from "../report.ts";
import { filled, listOf, misfit, refined, type Shape, type ValueOf } from "../shape.ts";
import { keyOf, placeOf, type Tree } from "../tree.ts";

/** Opens each message with the key that it concerns, such as `gate/why.agent`. */
export class KeyReport extends Recoding {
	readonly #label: string;
	readonly #at: number;

	constructor(outer: Report, { address, tree }: Owner, key: string) {
		super(outer, (code) => code);
		this.#label = address === "" ? key : `${address}.${key}`;
		this.#at = tree.members?.has(key) ? placeOf(tree, key) : tree.at;
	}

	override add(code: Code, at: number, message: string): undefined {
		return super.add(code, at, `${this.#label}: ${message}`);
	}

	/** At the key's value, or where the key is absent, at its owner. */
	here(code: Code, message: string): undefined {
		return this.add(code, this.#at, message);
	}
}

/** A node, or with an empty address, the flow. */
export type Owner = { address: string; tree: Tree };
export type Values<Shapes> = { [Key in keyof Shapes]?: ValueOf<Shapes[Key]> };

/** Those of the owner's `keys` that are there. One that cannot be read is there as `undefined`. */
export function readKeys<Shapes extends Record<string, Shape<unknown>>>(
	owner: Owner,
	shapes: Shapes,
	keys: readonly string[],
	report: Report,
): Values<Shapes> {
	const values: Record<string, unknown> = {};
	for (const key of keys) {
		const [tree, shape] = [owner.tree.members?.get(key), shapes[key]];
		if (tree && shape) values[key] = shape(tree, new KeyReport(report, owner, key));
	}
	return values as Values<Shapes>;
}

export function requireKeys(owner: Owner, keys: readonly string[], what: string, report: Report): void {
	for (const key of keys) {
		if (!owner.tree.members?.has(key))
			new KeyReport(report, owner, key).here("missing-key", `${what} needs ${quoted(key)}.`);
	}
}

export function refuseKey(owner: Owner, key: string, code: Code, message: string, report: Report): void {
	new KeyReport(report, owner, key).add(code, keyOf(owner.tree, key), message);
}

export function unknownKeyText(what: string, key: string, known: readonly string[], report: Report): string {
	return `${what} takes no ${quoted(key)}.${report.suggest(key, known) || ` Its keys are ${known.join(", ")}.`}`;
}

export const NAME = /^[A-Za-z_][A-Za-z0-9_]*$/;
export const NAME_RULE = 'letters, digits and "_", with no digit first';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };

export const duration: Shape<number> = (tree, report) => {
	const [, amount, unit = ""] = (typeof tree.value === "string" && /^([1-9]\d*)([smh])$/.exec(tree.value)) || [];
	const ms = Number(amount) * (UNIT_MS[unit] ?? 0);
	return Number.isSafeInteger(ms) ? ms : misfit(tree, report, "a duration such as 90s, 10m or 2h");
};

export const distinctStrings: Shape<string[]> = refined(listOf(filled), (strings, tree, report) => {
	const seen = new Set<string>();
	for (const [index, each] of strings.entries()) {
		if (seen.has(each)) report.add("key-type", placeOf(tree, index), `${quoted(each)} is in the list twice.`);
		seen.add(each);
	}
	return seen.size === strings.length ? strings : undefined;
});
