import { type Json, member } from "../plan/json.ts";
import type { AttemptState, Visit } from "./state.ts";

/** Answers by node address or visit path. */
export type Script = Record<string, Json>;

export type Place = { visit: string; node: string; attempt: number; ordinal: number };

/** A list gives one answer to each attempt, of the visit or of the node. Any other answer serves them all. */
export function scriptedAnswer(script: Script, place: Place): Json | undefined {
	const key = keyFor(script, place);
	const answer = key === undefined ? undefined : script[key];
	return Array.isArray(answer) ? answer[(key === place.node ? place.ordinal : place.attempt) - 1] : answer;
}

/** The most particular that the script has: the visit, the visit of the fan that it is an item of, or the node. */
export function keyFor(script: Script, { visit, node }: Place): string | undefined {
	return [visit, visit.replace(/\[\d+\]$/, ""), node].find((key) => member(script, key) !== undefined);
}

/** Where the visit's latest attempt stands in the run. */
export function placeOf({ path, address, attempt }: Visit): Place {
	const { number, ordinal } = attempt as AttemptState;
	return { visit: path, node: address, attempt: number, ordinal };
}
