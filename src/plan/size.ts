import { isObject, type Json } from "./json.ts";
import { byteLength } from "./text.ts";

export function jsonBytes(value: Json): number {
	return byteLength(JSON.stringify(value));
}

export type PathSize = { path: string; bytes: number };

/** The largest leaves of a value, largest first. A list is a leaf, because no path enters one. */
export function inventory(root: Json | undefined, limit = 20): PathSize[] {
	const leaves: PathSize[] = [];
	const measure = (value: Json, path: string): void => {
		const members = isObject(value) ? Object.entries(value) : [];
		if (members.length === 0 && path !== "") leaves.push({ path, bytes: jsonBytes(value) });
		for (const [key, child] of members) measure(child, path === "" ? key : `${path}.${key}`);
	};
	if (root !== undefined) measure(root, "");
	return leaves.sort((left, right) => right.bytes - left.bytes).slice(0, limit);
}
