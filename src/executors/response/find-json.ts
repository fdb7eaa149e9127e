import type { Json } from "../../plan/json.ts";

/** Each level of brackets that does not parse is read once more, so this keeps the search linear. */
const MAX_REREADS = 32;

export function parseJson(text: string): Json | undefined {
	try {
		return JSON.parse(text);
	} catch {
		return undefined;
	}
}

/** The whole text, less one enclosing code fence; failing that, its first balanced object or array that parses. */
export function findJson(text: string): Json | undefined {
	const trimmed = text.trim();
	const whole = parseJson(/^```(?:json\b|\w*(?=\r?\n))?(.*)```$/is.exec(trimmed)?.[1] ?? trimmed);
	if (whole !== undefined) return whole;
	let budget = MAX_REREADS * text.length;
	for (const { index: start } of text.matchAll(/\{(?=\s*["}])|\[(?=\s*[-\d"{[\]tfn])/g)) {
		const end = balancedEnd(text, start);
		const value = end === undefined ? undefined : parseJson(text.slice(start, end));
		if (value !== undefined) return value;
		budget -= (end ?? text.length) - start;
		if (budget < 0) break;
	}
	return undefined;
}

function balancedEnd(text: string, start: number): number | undefined {
	let depth = 0;
	let quoted = false;
	for (let at = start; at < text.length; at++) {
		const char = text[at];
		if (char === '"') quoted = !quoted;
		else if (quoted) at += char === "\\" ? 1 : 0;
		else if (char === "{" || char === "[") depth++;
		else if ((char === "}" || char === "]") && --depth === 0) return at + 1;
	}
	return undefined;
}
