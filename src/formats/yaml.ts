import {
	type AliasEvent,
	CORE_SCHEMA,
	EVENT_ID,
	getScalarValue,
	type MappingEvent,
	NOT_RESOLVED,
	parseEvents,
	SCALAR_STYLE,
	type ScalarEvent,
	type SequenceEvent,
	YAMLException,
} from "js-yaml";
import { MAX_DEPTH } from "../plan/json.ts";
import type { Code } from "./codes.ts";
import { quoted, type Report } from "./report.ts";
import type { Scalar, Tree } from "./tree.ts";

/** How much all the aliases of a file may repeat, counting one for each value and each character. */
const MAX_REPEATED = 1_000_000;
const TOO_DEEP = `The file nests deeper than ${MAX_DEPTH} levels`;
/** In the indentation, or after a key or a dash. */
const ODD_SPACE = /^ *(?:[\w-]+:|-)?[\u00A0\u2000-\u200B\u202F\u3000]/m;
const NOT_A_SPACE = "This is a no-break or other special space. YAML needs a plain one.";

type NodeEvent = MappingEvent | SequenceEvent | ScalarEvent;
/** A tree with what it would come to if its aliases were written out. */
type Part = { tree: Tree; size: number; depth: number };
/** A collection that is being read. In a mapping, `key` waits for its value. */
type Open = Part & { key?: Tree };

/**
 * Reads one YAML 1.2 document, from the whole file or the part between two offsets. An empty one is `null`. A duplicate
 * key leaves the rest readable; any other fault is reported under `code` and gives `undefined`.
 */
export function parseYaml(report: Report, options: { code: Code; start?: number; end?: number }): Tree | undefined {
	const { code, start = 0, end } = options;
	const text = report.source.text.slice(start, end);
	try {
		return new Reader(text, start, report).read();
	} catch (error) {
		if (!(error instanceof YAMLException)) throw error;
		const { at, cause } = faultOf(text, error);
		return report.add(code, start + at, cause);
	}
}

/** The offsets of the YAML between a first line of `---` and the next, and the text after that. */
export function frontmatterOf(text: string): { start: number; end: number; body: string } | undefined {
	const start = /^\uFEFF?---[ \t]*(?:\r\n?|\n)/.exec(text)?.[0].length;
	if (start === undefined) return undefined;
	const fence = /(?<=[\r\n])---[ \t]*(?:\r\n?|\n|$)/g;
	fence.lastIndex = start;
	const closing = fence.exec(text);
	return closing ? { start, end: closing.index, body: text.slice(fence.lastIndex) } : undefined;
}

/** The parser blames indentation for most slips, so the commonest ones are told apart here. */
function faultOf(text: string, { reason, mark }: YAMLException): { at: number; cause: string } {
	const at = Math.min(mark?.position ?? 0, text.length);
	const lineAt = at - (mark?.column ?? 0);
	const before = text.slice(lineAt, at);
	const tab = /^ *\t/.exec(text.slice(lineAt, at + 1));
	if (/^[A-Z]/.test(reason)) return { at, cause: `${reason}.` };
	if (reason.includes("maxDepth")) return { at, cause: `${TOO_DEEP}.` };
	if (reason.includes("null byte")) return { at, cause: "The file holds the character U+0000. Save it as UTF-8." };
	if (tab)
		return { at: lineAt + tab[0].length - 1, cause: "This line is indented with a tab. YAML takes only spaces." };
	// The parser takes such a line for the start of a longer text, and may stumble only on the next.
	const nearby = text.lastIndexOf("\n", lineAt - 2) + 1;
	const blank = ODD_SPACE.exec(text.slice(nearby, at + 1));
	if (blank) return { at: nearby + blank.index + blank[0].length - 1, cause: NOT_A_SPACE };
	if (text.startsWith("```", lineAt)) return { at, cause: "A Markdown code fence is no part of YAML. Remove it." };
	if (text[at] === ":" && /: +[^\s"'[{]/.test(before)) {
		return { at, cause: 'A value that holds ": " must be in quotes.' };
	}
	if (reason.includes("deficient indentation")) {
		return { at, cause: "A quote or bracket before this is not closed, or this line is indented too little." };
	}
	return { at, cause: `This is not valid YAML: ${reason}.` };
}

class Reader {
	readonly #text: string;
	readonly #start: number;
	readonly #report: Report;
	readonly #open: Open[] = [];
	readonly #anchors = new Map<string, Part>();
	#root: Tree | undefined;
	#repeated = 0;
	/** Where the last thing that has a place ends. An empty value has none of its own. */
	#last = 0;

	constructor(text: string, start: number, report: Report) {
		this.#text = text;
		this.#start = start;
		this.#report = report;
	}

	read(): Tree {
		for (const event of parseEvents(this.#text, { maxDepth: MAX_DEPTH + 1 })) {
			if (event.type === EVENT_ID.DOCUMENT) continue;
			if (event.type === EVENT_ID.POP) this.#close();
			else if (event.type === EVENT_ID.ALIAS) this.#place(this.#alias(event));
			else if (event.type === EVENT_ID.SCALAR) this.#scalar(event);
			else this.#begin(event);
		}
		return this.#root ?? this.#tree(0, 0, null);
	}

	#tree(at: number, end: number, value?: Scalar): Tree {
		this.#last = end;
		const start = this.#start;
		return { at: start + at, end: start + end, key: "", keyAt: undefined, members: undefined, items: undefined, value };
	}

	#stop(tree: Tree, cause: string): never {
		return YAMLException.throwAt(this.#text, tree.at - this.#start, cause);
	}

	#anchor({ anchorStart, anchorEnd }: NodeEvent, part: Part): void {
		if (anchorStart >= 0) this.#anchors.set(this.#text.slice(anchorStart, anchorEnd), part);
	}

	#tag({ tagStart, tagEnd }: NodeEvent): string | undefined {
		return tagStart < 0 ? undefined : this.#text.slice(tagStart, tagEnd);
	}

	#begin(event: MappingEvent | SequenceEvent): void {
		const tree = this.#tree(event.start, event.start + 1);
		if (event.type === EVENT_ID.MAPPING) tree.members = new Map();
		else tree.items = [];
		const tag = this.#tag(event);
		if (tag && tag !== (tree.members ? "!!map" : "!!seq")) this.#stop(tree, misfitTag(tag));
		const part = { tree, size: 1, depth: 1 };
		this.#anchor(event, part);
		this.#place(part);
		this.#open.push(part);
	}

	#close(): void {
		const part = this.#open.pop();
		if (part) this.#measure(part);
	}

	#measure({ size, depth }: Part): void {
		const parent = this.#open.at(-1);
		if (!parent) return;
		parent.size += size;
		parent.depth = Math.max(parent.depth, depth + 1);
	}

	#scalar(event: ScalarEvent): void {
		const { valueStart, valueEnd, style } = event;
		const written = getScalarValue(this.#text, event);
		const quote = style === SCALAR_STYLE.SINGLE_QUOTED || style === SCALAR_STYLE.DOUBLE_QUOTED ? 1 : 0;
		const tree = valueStart < 0 ? this.#tree(this.#last, this.#last) : this.#tree(valueStart - quote, valueEnd + quote);
		const parent = this.#open.at(-1);
		const tag = this.#tag(event);
		// A key stays as it is written, so that `1.0` and `null` are names like any other.
		if (parent?.tree.members && !parent.key) tree.value = written;
		else if (tag) tree.value = this.#tagged(tag, written, tree);
		else if (style === SCALAR_STYLE.PLAIN) tree.value = CORE_SCHEMA.resolveImplicitScalarTag(written).value as Scalar;
		else tree.value = written;
		const part = { tree, size: 1 + written.length, depth: 0 };
		this.#anchor(event, part);
		this.#place(part);
		this.#measure(part);
	}

	#tagged(tag: string, written: string, tree: Tree): Scalar {
		const name = tag.replace(/^!!/, "tag:yaml.org,2002:");
		const definition = CORE_SCHEMA.lookupScalarTag(name);
		const value = definition ? definition.resolve(written, true, name) : NOT_RESOLVED;
		return value === NOT_RESOLVED ? this.#stop(tree, misfitTag(tag)) : (value as Scalar);
	}

	/** An alias shares the parts of what it names, so it costs nothing here. The bounds are for those who walk the tree. */
	#alias({ anchorStart, anchorEnd }: AliasEvent): Part {
		const name = this.#text.slice(anchorStart, anchorEnd);
		const here = this.#tree(anchorStart - 1, anchorEnd);
		const named = this.#anchors.get(name);
		if (!named) this.#stop(here, `No anchor ${quoted(name)} comes before this. Text that begins with "*" needs quotes`);
		if (this.#open.includes(named)) this.#stop(here, `The alias ${quoted(name)} is inside what it names`);
		this.#repeated += named.size;
		if (this.#repeated > MAX_REPEATED) this.#stop(here, "The aliases repeat over a million values and characters");
		const { members, items, value } = named.tree;
		const part = { tree: { ...here, members, items, value }, size: named.size, depth: named.depth };
		this.#measure(part);
		return part;
	}

	#place({ tree, depth }: Part): void {
		if (this.#open.length + depth > MAX_DEPTH) this.#stop(tree, TOO_DEEP);
		const parent = this.#open.at(-1);
		if (!parent) {
			if (this.#root && tree.value !== null) this.#stop(tree, 'A second document begins here, after a "---" line');
			this.#root ??= tree;
		} else if (parent.tree.items) {
			tree.key = parent.tree.key;
			parent.tree.items.push(tree);
		} else if (parent.key) {
			[tree.key, tree.keyAt] = [String(parent.key.value), parent.key.at];
			parent.key = undefined;
			if (!parent.tree.members?.has(tree.key)) parent.tree.members?.set(tree.key, tree);
			else this.#report.add("DUPLICATE_KEY", tree.keyAt, `${quoted(tree.key)} is given twice in one object.`);
		} else if (tree.value === undefined) {
			this.#stop(tree, 'A key must be text. A value that begins with "{" or "[" and is meant as text needs quotes');
		} else parent.key = tree;
	}
}

function misfitTag(tag: string): string {
	return `The tag ${quoted(tag)} is unknown or does not fit its value. Text that begins with "!" needs quotes`;
}
