import { createHash } from "node:crypto";

const MAX_LENGTH = 100;

/** A name for a visit's file, folder or git ref, which no other visit has: `review#1[3]/lint#2` is `review.1_3+lint.2`. */
export function nameOfVisit(visit: string): string {
	if (visit.length <= MAX_LENGTH && /^[a-z][a-z\d#[\]/-]*$/.test(visit)) {
		return visit.replaceAll("#", ".").replaceAll("[", "_").replaceAll("]", "").replaceAll("/", "+");
	}
	const hash = createHash("sha256").update(visit).digest("hex").slice(0, 16);
	return `${hash}-${visit.replace(/[^a-z\d]+/gi, "-").slice(-MAX_LENGTH)}`;
}
