import type { Command } from "../commands/command.ts";
import { COMMANDS } from "../commands/table.ts";

type Token = { word: string; start: number; end: number; isQuoted?: true };

/**
 * A line as words for `executeLine`, and its free text, which is one more word after a `--`. `names` are the words
 * after the command that belong to no flag.
 */
export type Split = { words: string[]; names: string[]; text?: string };

/**
 * Splits what follows `/graph`. It was typed into a chat and not a shell, so nothing in it is an escape, quotes count
 * only around a whole word, and a task or an answer is taken as it stands.
 */
export function splitLine(line: string): Split {
	const words: string[] = [];
	const names: string[] = [];
	/** The stretches of free text between flags. */
	const stretches: Token[] = [];
	let command: Command | undefined;
	let given = 0;
	let isInText = false;

	for (let token = tokenAt(line, 0); token; token = tokenAt(line, token.end)) {
		const isText = command?.positionals[given - 1]?.rest === true;
		const flag = token.isQuoted ? undefined : /^--([a-z][\w-]*)(=|$)/i.exec(token.word);
		if (flag) {
			const [whole, name = "", equals] = flag;
			const takesValue = equals || command?.flags[name]?.value;
			const value: Token | undefined = takesValue ? tokenAt(line, token.start + whole.length) : undefined;
			words.push(`--${name}`, ...(value ? [value.word] : []));
			token = value ?? token;
			isInText = false;
		} else if (isText && token.word === "--" && (!isInText || tokenAt(line, token.end)?.word.startsWith("--"))) {
			stretches.push({ word: line.slice(token.end).trim(), start: token.end, end: line.length });
			break;
		} else if (isText) {
			const { start } = isInText ? (stretches.pop() as Token) : token;
			stretches.push(isInText ? { word: line.slice(start, token.end), start, end: token.end } : token);
			isInText = true;
		} else {
			const { word } = token;
			words.push(word);
			if (given++ === 0) command = COMMANDS.find(({ name }) => name === word);
			else names.push(word);
		}
	}
	return { words, names, text: stretches.length > 0 ? stretches.map(({ word }) => word).join(" ") : undefined };
}

export function wordsOf({ words, text }: Omit<Split, "names">): string[] {
	return text === undefined ? words : [...words, "--", text];
}

function tokenAt(line: string, from: number): Token | undefined {
	const plain = matchAt(/\S+/g, line, from);
	if (!plain) return undefined;
	const { 0: word, index: start } = plain;
	const jsonEnd = /^(\{\s*["}]|\[\s*")/.test(line.slice(start, start + 80)) && endOfJson(line, start);
	if (jsonEnd) return { word: line.slice(start, jsonEnd), start, end: jsonEnd };
	const quoted = matchAt(/(["'])(.*?)\1(?=\s|$)/sy, line, start);
	if (quoted) return { word: quoted[2] as string, start, end: start + quoted[0].length, isQuoted: true };
	return { word, start, end: start + word.length };
}

/** JSON that never closes takes the rest of the line, so that the fault reported is its own. */
function endOfJson(line: string, start: number): number {
	let depth = 0;
	for (const { 0: mark, index } of line.slice(start).matchAll(/"(?:[^"\\]|\\.)*"|[{[\]}]/gs)) {
		if (mark === "{" || mark === "[") depth += 1;
		else if ((mark === "}" || mark === "]") && --depth === 0) return start + index + 1;
	}
	return line.trimEnd().length;
}

function matchAt(pattern: RegExp, text: string, from: number): RegExpExecArray | null {
	pattern.lastIndex = from;
	return pattern.exec(text);
}
