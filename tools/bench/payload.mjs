import { randomFillSync } from "node:crypto";

export const TEXT_BYTES = 1024;
const BYTES_BEFORE_BASE64 = (TEXT_BYTES * 3) / 4;

/** Filled for many texts at once: a call for each would add a cost to both sides that blurs their ratio. */
const pool = Buffer.alloc(BYTES_BEFORE_BASE64 * 64);
let used = 0;

/** What every contender's nodes return. It is random, so that no store can compress it away. */
export function text() {
	if (used === 0) randomFillSync(pool);
	const start = used;
	used = (start + BYTES_BEFORE_BASE64) % pool.length;
	return pool.toString("base64", start, start + BYTES_BEFORE_BASE64);
}

export function charsIn(texts) {
	return texts.reduce((sum, each) => sum + each.length, 0);
}
