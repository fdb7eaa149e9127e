import { quoted, type Report } from "../report.ts";
import type { Tree } from "../tree.ts";
import { finderIn, isTerminal } from "./vocabulary.ts";

export type Word = { text: string; at: number };
export type Cap = { at: number; max: number; to?: Word };
type Route = { verdict: Word; to: Word; cap?: Cap };
/** A `parallel` group has several ids, and no cap or routes. */
export type Segment = { at: number; ids: Word[]; cap?: Cap; routes: Route[] };
export type Chain = { segments: Segment[]; terminal: Word };

const TOKEN = /->|\w(?:\w|-(?!>))*|\S/gu;
const NAME = /^\w/;

/** Reads `a -> b@2>fail ?changed=a -> parallel(c, d) -> e -> done`, up to its first fault. */
export function parseChain(source: string, tree: Tree, report: Report): Chain | undefined {
	const find = finderIn(tree, report);
	const words = (source.match(TOKEN) ?? []).map((text) => ({ text, at: find(text) }));
	try {
		return new Parser(words, tree.end).chain();
	} catch (error) {
		if (!(error instanceof Slip)) throw error;
		return report.add("E-SOURCE-SHAPE", error.at, error.message);
	}
}

class Slip extends Error {
	readonly at: number;

	constructor(at: number, message: string) {
		super(message);
		this.at = at;
	}
}

class Parser {
	readonly #words: Word[];
	readonly #end: number;
	#index = 0;

	constructor(words: Word[], end: number) {
		this.#words = words;
		this.#end = end;
	}

	chain(): Chain {
		const segments: Segment[] = [];
		for (;;) {
			const word = this.#expect(NAME, segments.length > 0 ? 'a template, "done" or "fail"' : "a template");
			if (segments.length > 0 && isTerminal(word.text) && !this.#words[this.#index])
				return { segments, terminal: word };
			segments.push(word.text === "parallel" && this.#take("(") ? this.#group(word) : this.#segment(word));
			this.#expect(/^->$/, this.#words[this.#index] ? '"->"' : '"-> done" or "-> fail"');
		}
	}

	#group({ at }: Word): Segment {
		const ids = [this.#expect(NAME, "a template")];
		this.#expect(/^,$/, '"," and a second template');
		do ids.push(this.#expect(NAME, "a template"));
		while (this.#take(","));
		this.#expect(/^\)$/, '"," or ")"');
		return { at, ids, routes: [] };
	}

	#segment(id: Word): Segment {
		const cap = this.#cap();
		const routes = new Map<string, Route>();
		while (this.#take("?")) {
			const verdict = this.#expect(NAME, "a verdict");
			if (routes.has(verdict.text)) throw new Slip(verdict.at, `${quoted(verdict.text)} already has a route.`);
			this.#expect(/^=$/, '"="');
			routes.set(verdict.text, { verdict, to: this.#expect(NAME, "a destination"), cap: this.#cap() });
		}
		return { at: id.at, ids: [id], cap, routes: [...routes.values()] };
	}

	#cap(): Cap | undefined {
		const mark = this.#take("@");
		if (!mark) return undefined;
		const max = Number(this.#expect(/^\d+$/, "a number of visits").text);
		return { at: mark.at, max, to: this.#take(">") && this.#expect(NAME, "a destination") };
	}

	#take(text: string): Word | undefined {
		return this.#words[this.#index]?.text === text ? this.#words[this.#index++] : undefined;
	}

	#expect(pattern: RegExp, wanted: string): Word {
		const word = this.#words[this.#index++];
		if (word && pattern.test(word.text)) return word;
		if (word) throw new Slip(word.at, `The chain needs ${wanted} here, not ${quoted(word.text)}.`);
		throw new Slip(this.#end, `The chain ends where it needs ${wanted}.`);
	}
}
