import { parse } from "node:path";
import type { Source } from "./diagnostic.ts";
import { declaredName, hasTopKey } from "./json/parse.ts";

/** `prose` is Markdown with no frontmatter, such as a README. */
export type Format = "json" | "markdown" | "circuitry" | "flow" | "prose";

/** The endings of the files that hold graphs. It is the content that decides a file's format. */
export const GRAPH_FILE_ENDING = /\.(?:json|md|ya?ml)$/i;

/** A file that builds its graph when it is run. No name finds one, so none is ever run unasked. */
export const PROGRAM_ENDING = /\.m?[jt]s$/i;

/**
 * Looks for the key that marks each format without parsing, so that a file with a slip in it still goes to the reader
 * that can say what is wrong. The file's name counts only where the content says nothing.
 */
export function formatOf({ path, text }: Source): Format {
	const isMarkdown = /\.md$/i.test(path);
	const isCircuitry = /\.circuitry\.\w+$/i.test(path);
	if (/^\s*---[ \t]*[\r\n]/.test(text)) {
		const keys = keysOf(text.trimStart().split(/^---[ \t]*$/m, 2)[1] ?? "");
		if (keys.has("graph")) return "markdown";
		if (keys.has("circuitry") || isCircuitry) return "circuitry";
		if (keys.has("nodes")) return "flow";
		if (/\.(?:ya?ml|json)$/i.test(path)) return "json";
		return !keys.has("budget") && (keys.has("input") || isAmongFlows(path)) ? "flow" : "markdown";
	}
	if (/^\s*[{/]/.test(text)) {
		if (hasTopKey(withoutMark(text), "circuitry")) return "circuitry";
		if (isMarkdown && hasTopKey(withoutMark(text), "nodes")) return "json";
	} else if (!isMarkdown && keysOf(text).has("circuitry")) return "circuitry";
	if (isMarkdown) return isAmongFlows(path) ? "flow" : "prose";
	return isCircuitry ? "circuitry" : "json";
}

/** There any Markdown but a README is meant as a flow, and is refused as one if it is not. */
function isAmongFlows(path: string): boolean {
	const { dir, name } = parse(path);
	return parse(dir).base === "flows" && name.toLowerCase() !== "readme";
}

/** The name of a file's graph, found without checking the file, so that a broken one can have it too. */
export function graphName(source: Source): string | undefined {
	return formatOf(source) === "json" ? declaredName(withoutMark(source.text)) : stemOf(source.path);
}

export function stemOf(path: string): string {
	return parse(path).name.replace(/(?<=.)\.circuitry$/i, "");
}

export function withoutMark(text: string): string {
	return text.replace(/^\uFEFF/, "");
}

/** The keys of a YAML mapping that are indented as its first is; of a flow mapping, all its keys. */
function keysOf(yaml: string): Set<string | undefined> {
	const indent = /^\uFEFF?( *)["']?[\w-]+["']?[ \t]*:/m.exec(yaml)?.[1] ?? "";
	const start = /^\s*\{/.test(yaml) ? "[{,]\\s*" : `^\uFEFF?${indent}`;
	const keys = yaml.matchAll(new RegExp(`${start}["']?([\\w-]+)["']?\\s*:`, "gm"));
	return new Set(Array.from(keys, ([, key]) => key));
}
