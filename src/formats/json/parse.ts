import { createScanner, type JSONScanner, printParseErrorCode, visit } from "jsonc-parser";
import { MAX_DEPTH } from "../../plan/json.ts";
import { quoted, type Report } from "../report.ts";
import type { Scalar, Tree } from "../tree.ts";

/** Thrown to stop the parser: after a fault that it cannot step over, whatever else it says is noise. */
const STOP = Symbol("stop");

const CAUSES: Record<string, string> = {
	PropertyNameExpected: "A key in double quotes is expected here",
	ValueExpected: "A value is expected here",
	ColonExpected: "A colon is expected here",
	CommaExpected: "A comma or a closing bracket is missing before this",
	EndOfFileExpected: "There is more text after the end of the graph",
	UnexpectedEndOfComment: "JSON has no comments",
	UnexpectedEndOfString: "This string is not closed on its line. A line break in a string is written \\n",
	UnexpectedEndOfNumber: "This number is incomplete",
	InvalidUnicode: "In this string, \\u is not followed by four hexadecimal digits",
	InvalidEscapeCharacter: "This string has an unknown escape. A backslash is written \\\\",
	InvalidCharacter: "This string holds a tab or another control character. A tab is written \\t",
};

/** Reads strict JSON. Comments, trailing commas and duplicate keys are faults that leave the rest readable. */
export function parseJson(report: Report): Tree | undefined {
	const { text } = report.source;
	const open: Tree[] = [];
	let root: Tree | undefined;
	let key = "";
	let keyAt = 0;
	/** The offset of the last comma, until a value follows it. */
	let commaAt: number | undefined;

	const stop = (at: number, message: string): never => {
		report.add("GRAPH_FILE", at, message);
		throw STOP;
	};
	const add = (at: number, length: number, value?: Scalar): Tree => {
		const parent = open.at(-1);
		const tree: Tree = { at, end: at + length, key, keyAt, members: undefined, items: undefined, value };
		if (!parent?.members) [tree.key, tree.keyAt] = [parent?.key ?? "", undefined];
		else if (parent.members.has(key))
			report.add("DUPLICATE_KEY", keyAt, `${quoted(key)} is given twice in one object.`);
		else parent.members.set(key, tree);
		parent?.items?.push(tree);
		root ??= tree;
		commaAt = undefined;
		return tree;
	};
	const begin = (at: number): Tree => {
		if (open.length >= MAX_DEPTH) stop(at, `The file nests deeper than ${MAX_DEPTH} levels.`);
		const tree = add(at, 1);
		open.push(tree);
		return tree;
	};
	const end = (at: number): void => {
		if (commaAt !== undefined && at < text.length) report.add("GRAPH_FILE", commaAt, "JSON allows no trailing comma.");
		commaAt = undefined;
		open.pop();
	};

	try {
		visit(
			text,
			{
				onObjectBegin: (at) => {
					begin(at).members = new Map();
				},
				onArrayBegin: (at) => {
					begin(at).items = [];
				},
				onObjectEnd: end,
				onArrayEnd: end,
				onObjectProperty: (name, at) => {
					[key, keyAt] = [name, at];
				},
				onLiteralValue: (value, at, length) => add(at, length, value),
				onSeparator: (separator, at) => {
					if (separator === ",") commaAt = at;
				},
				onComment: (at) => report.add("GRAPH_FILE", at, 'JSON has no comments. A node or graph takes a "description".'),
				onError: (error, at, length) =>
					stop(at, syntaxFault(printParseErrorCode(error), text.slice(at, at + length), root !== undefined)),
			},
			{ allowTrailingComma: true },
		);
		return root;
	} catch (error) {
		if (error === STOP) return undefined;
		throw error;
	}
}

function syntaxFault(kind: string, token: string, hasBegun: boolean): string {
	const unseen = /[^\p{L}\p{N}\p{P}\p{S}]/u.exec(token)?.[0].codePointAt(0);
	if (kind === "InvalidSymbol" && unseen !== undefined) {
		const name = `U+${unseen.toString(16).toUpperCase().padStart(4, "0")}`;
		return `The invisible character ${name} cannot stand outside a string.${unseen === 0 ? " Save the file as UTF-8." : ""}`;
	}
	if (!hasBegun)
		return token === ""
			? "The file is empty."
			: 'This is not a graph: a JSON graph begins with "{", and a YAML one has the key "circuitry".';
	if (token === "") return "The file ends before all its brackets are closed.";
	if (/^['‘’“”]/.test(token)) return 'JSON puts keys and strings in straight double quotes (").';
	return `${CAUSES[kind] ?? `${quoted(token)} is not JSON. Keys and strings go in double quotes`}.`;
}

/** The top-level `name`. It reads no further than that, and past any fault before it. */
export function declaredName(text: string): string | undefined {
	const scanner = scanTo(text, "name");
	const isString = scanner && text[scanner.getTokenOffset()] === '"' && !scanner.getTokenError();
	return (isString && scanner.getTokenValue().trim()) || undefined;
}

export function hasTopKey(text: string, key: string): boolean {
	return text.includes(key) && scanTo(text, key) !== undefined;
}

/** A scanner that stands on the value of a top-level key. The key may be bare, as in YAML's flow style. */
function scanTo(text: string, key: string): JSONScanner | undefined {
	const scanner = createScanner(text, true);
	const next = (): string | undefined => {
		scanner.scan();
		return text[scanner.getTokenOffset()];
	};
	let depth = 0;
	for (let token = next(); token !== undefined; token = next()) {
		if (token === "{" || token === "[") depth += 1;
		else if (token === "}" || token === "]") depth -= 1;
		else if (depth === 1 && scanner.getTokenValue() === key && next() === ":") {
			next();
			return scanner;
		}
	}
	return undefined;
}
