import { regexFault } from "../condition.ts";
import { quoted, type Report } from "../report.ts";
import { placeOf, type Tree } from "../tree.ts";

const MAX_PATTERN = 512;
/** An escape, a class, the opening of a lookaround, a repetition without a bound, or any one character. */
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]|\{\d+,\}|./gs;
const UNBOUNDED = /^(?:[*+]|\{\d+,\})$/;

/** Whether the `pattern` and `flags` of an object make a regular expression. One that may run for ages is a fault too. */
export function checkPattern(given: { pattern: string; flags?: string; tree: Tree }, report: Report): boolean {
	const { pattern, flags = "", tree } = given;
	const invalid = (key: string, message: string): false =>
		report.add("E-INVALID-REGEX", placeOf(tree, key), message) ?? false;
	if (/[^imsu]/.test(flags) || new Set(flags).size < flags.length) {
		return invalid("flags", `The flags are any of "i", "m", "s" and "u", each once, not ${quoted(flags)}.`);
	}
	if (pattern.length > MAX_PATTERN) return invalid("pattern", `A pattern takes at most ${MAX_PATTERN} characters.`);
	const fault = regexFault(pattern, flags);
	if (fault) return invalid("pattern", fault);
	const hazard = hazardIn(pattern);
	if (hazard) {
		const message = `This pattern ${hazard}, so matching it could take a very long time.`;
		report.add("E-UNSAFE-REGEX", placeOf(tree, "pattern"), message);
	}
	return true;
}

function hazardIn(pattern: string): string | undefined {
	const tokens = pattern.match(TOKEN) ?? [];
	/** For each open group, whether it can match one text in several ways. */
	const groups = [false];
	for (const [index, token] of tokens.entries()) {
		if (/^\\[1-9]/.test(token)) return "has a numbered backreference";
		if (token.startsWith("(?")) return "has a lookaround";
		if (token === "(") groups.push(false);
		const isAmbiguous = token === ")" ? groups.pop() : token === "|" || UNBOUNDED.test(token);
		if (!isAmbiguous) continue;
		if (token === ")" && UNBOUNDED.test(tokens[index + 1] ?? "")) return "repeats a group that repeats or branches";
		groups[groups.length - 1] = true;
	}
	return undefined;
}

export function hasGroup(pattern: string, flags: string | undefined, name: string): boolean {
	// The empty alternative matches at once, and a match lists every group.
	return name in (new RegExp(`|${pattern}`, flags).exec("")?.groups ?? {});
}
