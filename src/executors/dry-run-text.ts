const FORMATS = new Map([
	["date", "2000-01-01"],
	["time", "00:00:00Z"],
	["date-time", "2000-01-01T00:00:00Z"],
	["duration", "P1D"],
	["email", "dry-run@example.com"],
	["hostname", "example.com"],
	["ipv4", "192.0.2.1"],
	["ipv6", "2001:db8::1"],
	["uri", "https://example.com/"],
	["url", "https://example.com/"],
	["uri-reference", "https://example.com/"],
	["uuid", "00000000-0000-4000-8000-000000000000"],
]);

export function textInFormat(format: string): string | undefined {
	return FORMATS.get(format);
}

const ATOM = /(\\.|\[(?:\\.|[^\]\\])*\]|.)(?:([*?])|\+|\{(\d+)(?:,\d*)?\})?\??/gs;
const GROUP = /(?<!\\)\((\?<?[=!]|\?<\w+>|\?:)?((?:\\.|[^()\\])*)\)([*?])?\+?/s;
const CHARACTERS = [..."aA0 _-.:/"];

/**
 * A short text that a plain pattern matches, with `captured` as its named group. It is a guess: whoever asks tests
 * the result.
 */
export function textMatching(pattern: string, captured?: string): string {
	let flat = pattern;
	for (let group = GROUP.exec(flat); group; group = GROUP.exec(flat)) {
		const [whole, opening = "", inside = "", optional] = group;
		const isNamed = opening.endsWith(">") && captured !== undefined;
		const isEmpty = /[=!]$/.test(opening) || optional !== undefined;
		const text = isNamed ? captured.replace(/[^\w ]/g, "\\$&") : isEmpty ? "" : firstOption(inside);
		flat = flat.slice(0, group.index) + text + flat.slice(group.index + whole.length);
	}
	return firstOption(flat).replace(ATOM, (_, atom: string, optional?: string, least?: string) =>
		optional ? "" : characterFor(atom).repeat(Math.min(Number(least ?? 1), 1000)),
	);
}

function firstOption(pattern: string): string {
	return pattern.split(/(?<!\\)\|/)[0] as string;
}

function characterFor(atom: string): string {
	if (["^", "$", "\\b"].includes(atom)) return "";
	if (atom.length === 1) return atom;
	if (atom === "\\n") return "\n";
	const inside = atom.replace(/^\[|\]$|\\/g, "");
	return [...CHARACTERS, ...inside].find((each) => new RegExp(atom).test(each)) ?? "";
}
