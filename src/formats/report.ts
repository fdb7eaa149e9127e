import { didYouMean } from "../plan/nearest.ts";
import { type Code, severityOf } from "./codes.ts";
import { type Diagnostic, isError, type Source } from "./diagnostic.ts";

export const MAX_FILE_BYTES = 16 * 1024 * 1024;
export const TOO_LARGE = "The file is larger than 16 MiB, which is the most that a graph may take.";

/** A suggestion compares one name with all the others, so a file full of faults gets only this many. */
const MAX_SUGGESTIONS = 100;

/** The faults of one file. Checks place them by offset, and lines are counted only if there are any. */
export class Report {
	readonly source: Source;
	readonly #faults: { code: Code; at: number; message: string }[] = [];
	#suggestions = 0;
	#lineStarts: number[] | undefined;

	constructor(source: Source) {
		this.source = source;
	}

	/** Returns `undefined`, which is also what a shape gives for a value that it cannot read. */
	add(code: Code, at: number, message: string): undefined {
		this.#faults.push({ code, at, message });
	}

	has(codes: readonly Code[]): boolean {
		return this.#faults.some(({ code }) => codes.includes(code));
	}

	/** A sentence to append to a message, or nothing. */
	suggest(name: string, known: Iterable<string>): string {
		return this.#suggestions++ < MAX_SUGGESTIONS ? didYouMean(name, known) : "";
	}

	positionOf(at: number): { line: number; column: number } {
		this.#lineStarts ??= [0, ...Array.from(this.source.text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
		let [low, high] = [0, this.#lineStarts.length];
		while (high - low > 1) {
			const middle = (low + high) >>> 1;
			if ((this.#lineStarts[middle] as number) <= at) low = middle;
			else high = middle;
		}
		return { line: low + 1, column: at - (this.#lineStarts[low] as number) + 1 };
	}

	diagnostics(): Diagnostic[] {
		const file = this.source.path;
		return this.#faults
			.toSorted((left, right) => left.at - right.at)
			.map(({ code, at, message }) => ({ severity: severityOf(code), code, file, ...this.positionOf(at), message }));
	}
}

/** A fault of a file or folder as a whole. */
export function faultOf(file: string, code: Code, message: string): Diagnostic {
	return { severity: severityOf(code), code, file, line: 1, column: 1, message };
}

/** Another file's first error with its place, to end a sentence of this file's. */
export function whyBroken(diagnostics: Diagnostic[]): string {
	const [first, ...rest] = diagnostics.filter(isError);
	const more = rest.length > 0 ? ` (and ${rest.length} more)` : "";
	return first ? `${first.file}:${first.line}:${first.column}: ${first.message}${more}` : "";
}

/** Text from the file as a message shows it: on one line, and short. */
export function quoted(text: string): string {
	return JSON.stringify(text.length > 80 ? `${text.slice(0, 79).toWellFormed()}…` : text);
}

export function listed(words: readonly string[], last: "and" | "or"): string {
	return words.length > 1 ? `${words.slice(0, -1).join(", ")} ${last} ${words.at(-1)}` : words.join("");
}
