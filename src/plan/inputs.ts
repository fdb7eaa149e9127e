import { isObject, type Json } from "./json.ts";
import { didYouMean } from "./nearest.ts";

/** What is wrong with an input for a graph that takes only these keys. */
export function inputFaults(keys: string[], input: Json): string[] {
	if (!isObject(input)) return ["The input must be an object."];
	const known = new Set(keys);
	const unknown = Object.keys(input).filter((key) => !known.has(key));
	return unknown.slice(0, 20).map((key) => `There is no input "${key}".${didYouMean(key, known)}`);
}
