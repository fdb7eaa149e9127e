import { distance } from "fastest-levenshtein";

/** The known name that `name` is most likely a slip for. */
export function nearest(name: string, known: Iterable<string>): string | undefined {
	let best: string | undefined;
	let bound = name.length <= 3 ? 2 : 3;
	for (const candidate of known) {
		if (Math.abs(candidate.length - name.length) >= bound) continue;
		const edits = editsBetween(name.toLowerCase(), candidate.toLowerCase());
		if (edits < bound) [best, bound] = [candidate, edits];
	}
	return best;
}

/** Two letters that changed places are one slip. */
function editsBetween(left: string, right: string): number {
	const edits = distance(left, right);
	return edits === 2 && [...left].sort().join() === [...right].sort().join() ? 1 : edits;
}

/** A sentence to append to a message, or nothing when no name is near. */
export function didYouMean(name: string, known: Iterable<string>): string {
	const match = nearest(name, known);
	return match === undefined ? "" : ` Did you mean "${match}"?`;
}
