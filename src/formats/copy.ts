import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import type { Source } from "./diagnostic.ts";
import { parseJson } from "./json/parse.ts";
import { type Format, formatOf, PROGRAM_ENDING, withoutMark } from "./recognise.ts";
import { Report } from "./report.ts";
import { keyOf, type Tree } from "./tree.ts";
import { frontmatterOf, parseYaml } from "./yaml.ts";

/** `schema` is the file name of the JSON Schema that the text refers to, which it expects in `SCHEMA_FOLDER` beside it. */
export type Copy = Source & { schema?: string };

export const SCHEMA_FOLDER = "schemas";

type Edit = { at: number; end: number; text: string };

const FILES: Partial<Record<Format, { ending: string; schema: string }>> = {
	json: { ending: ".json", schema: "json-graph.schema.json" },
	markdown: { ending: ".md", schema: "markdown-graph.schema.json" },
	circuitry: { ending: ".circuitry.yaml", schema: "circuitry.schema.json" },
	flow: { ending: ".md", schema: "flow.schema.json" },
};

const MODELINE = "# yaml-language-server: $schema=";

/** A valid graph under another name, in another folder. Its text is edited in place, so comments and layout stay. */
export function copyOf(original: Source & { name: string }, name: string, folder: string): Copy {
	const text = withoutMark(original.text).replaceAll("\r\n", "\n");
	const programEnding = PROGRAM_ENDING.exec(original.path)?.[0];
	if (programEnding) {
		const renamed = text.replace(/(?<=\bgraph\(\s*(["'`])).*?(?=\1)/g, (old) => (old === original.name ? name : old));
		return { path: join(folder, `${name}.graph${programEnding}`), text: renamed };
	}
	const format = formatOf(original);
	const { ending, schema } = FILES[format] as NonNullable<(typeof FILES)[Format]>;
	const report = new Report({ path: original.path, text });
	const frontmatter = ending === ".md" ? frontmatterOf(text) : undefined;
	const isJson = format === "json" || (/\.json$/i.test(original.path) && text.trimStart().startsWith("{"));
	const root = (isJson ? parseJson(report) : parseYaml(report, { code: "GRAPH_FILE", ...frontmatter })) as Tree;
	const reference = `./${SCHEMA_FOLDER}/${schema}`;
	const edits = [
		...replaced(root.members?.get("name"), name, text),
		...(root.members?.get("links")?.items ?? []).flatMap((link) =>
			replaced(link, relinked(String(link.value), dirname(original.path), folder), text),
		),
		...(isJson ? schemaKey(root, reference, text) : [modeline(reference, text, frontmatter)]),
	];
	const path = join(folder, name + (isJson ? ending.replace(".yaml", ".json") : ending));
	return { path, text: edited(text, edits), schema };
}

function relinked(link: string, from: string, to: string): string {
	return isAbsolute(link) ? link : relative(to, resolve(from, link));
}

/** A string in JSON's quotes is one in YAML too, whatever it looks like. */
function replaced(scalar: Tree | undefined, value: string, text: string): Edit[] {
	if (!scalar) return [];
	const { at, end } = scalar;
	const margin = /["']/.test(text[at - 1] ?? "") && text[end] === text[at - 1] ? 1 : 0;
	return [{ at: at - margin, end: end + margin, text: JSON.stringify(value) }];
}

function schemaKey(root: Tree, reference: string, text: string): Edit[] {
	const old = root.members?.get("$schema");
	if (old) return replaced(old, reference, text);
	const at = keyOf(root.members?.values().next().value ?? root);
	return [{ at, end: at, text: `"$schema": ${JSON.stringify(reference)},${text.slice(root.at + 1, at)}` }];
}

function modeline(reference: string, text: string, { start = 0, end = text.length } = {}): Edit {
	const line = `${MODELINE}${reference}\n`;
	const old = text.slice(start, end).indexOf(MODELINE);
	if (old >= 0) return { at: start + old, end: text.indexOf("\n", start + old) + 1 || end, text: line };
	// A mapping in braces is recognised by its first character, so there the comment goes last.
	const isBraced = text.slice(start).trimStart().startsWith("{");
	return isBraced ? { at: end, end, text: `\n${line}` } : { at: start, end: start, text: line };
}

function edited(text: string, edits: Edit[]): string {
	const lastFirst = edits.toSorted((left, right) => right.at - left.at || right.end - left.end);
	return lastFirst.reduce((whole, edit) => whole.slice(0, edit.at) + edit.text + whole.slice(edit.end), text);
}
