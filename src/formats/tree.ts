import { quoted } from "./report.ts";

export type Scalar = null | boolean | number | string;

/** A file's data with the place of every part, whatever syntax it was written in. Members keep the file's order. */
export type Tree = {
	/** The offsets at which the value starts and, for a scalar, ends. */
	at: number;
	end: number;
	/** The key that it is under; an item has its list's. */
	key: string;
	/** The offset of that key. An item and the root have none. */
	keyAt: number | undefined;
	members: Map<string, Tree> | undefined;
	items: Tree[] | undefined;
	value: Scalar | undefined;
};

type Trail = (string | number)[];

/** The part that the trail leads to, or as far along it as the file goes. */
export function partOf(tree: Tree, ...trail: Trail): Tree {
	let part = tree;
	for (const step of trail) {
		const next = typeof step === "number" ? part.items?.[step] : part.members?.get(step);
		if (!next) break;
		part = next;
	}
	return part;
}

/** Where to report on a part: at a scalar itself, and at the key of anything larger. */
export function placeOf(tree: Tree, ...trail: Trail): number {
	const part = partOf(tree, ...trail);
	return part.value === undefined ? keyOf(part) : part.at;
}

export function keyOf(tree: Tree, ...trail: Trail): number {
	const { keyAt, at } = partOf(tree, ...trail);
	return keyAt ?? at;
}

/** A part as the subject of a sentence. */
export function subjectOf({ key, keyAt }: Tree): string {
	if (keyAt !== undefined) return quoted(key);
	return key === "" ? "The graph" : `This item of ${quoted(key)}`;
}

/** What a part is, for "…, not a list". */
export function described({ members, items, value }: Tree): string {
	if (members) return "an object";
	if (items) return items.length > 0 ? "a list" : "an empty list";
	return typeof value === "string" ? quoted(value) : String(value);
}
