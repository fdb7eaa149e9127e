import { parse } from "node:path";
import { type Diagnostic, isError, type Source } from "../formats/diagnostic.ts";
import { faultOf, listed, quoted, Report, whyBroken } from "../formats/report.ts";
import { count, flag, type Shape } from "../formats/shape.ts";
import type { AgentDefinition } from "../formats/surroundings.ts";
import type { Tree } from "../formats/tree.ts";
import { frontmatterOf, parseYaml } from "../formats/yaml.ts";
import { THINKING } from "../plan/task.ts";
import { readSource } from "./files.ts";

/** A file with no `definition` is broken. It goes by the name that it declares, or else by its own. */
export type AgentFile = { name: string; source: Source; definition?: AgentDefinition; diagnostics: Diagnostic[] };

/** A line that is not indented, with the lines that belong to it. */
const ENTRY = /^["']?([\w-]+)["']?[ \t]*:(.*)(?:[\r\n]+(?:[ \t#-].*))*/gm;
const CODE = "GRAPH_FILE";

export function readAgentFile(path: string): AgentFile {
	const { source, fault } = readSource(path);
	const frontmatter = frontmatterOf(source.text);
	if (!frontmatter) {
		const cause = fault ?? 'An agent definition begins with frontmatter between two "---" lines.';
		return { name: parse(path).name, source, diagnostics: [faultOf(path, CODE, cause)] };
	}
	const report = new Report(source);
	const fields = fieldsOf(report, frontmatter);
	const word = (key: string): string | undefined => wordOf(fields.get(key), report);
	const name = word("name");
	if (name === undefined) report.add(CODE, frontmatter.start, 'An agent definition needs a "name".');
	const mode = word("systemPromptMode") ?? word("system_prompt_mode");
	const definition: AgentDefinition = {
		name: name ?? parse(path).name,
		system: promptOf(frontmatter.body),
		systemMode: mode === undefined || mode === "append" ? mode : "replace",
		model: word("model"),
		thinking: thinkingOf(fields.get("thinking"), report),
		tools: namesOf(fields.get("tools"), report),
		hasBlankTools: isBlank(fields.get("tools")) || undefined,
		...extrasOf(fields, new Report(source)),
	};
	const diagnostics = report.diagnostics();
	return { name: definition.name, source, definition: diagnostics.some(isError) ? undefined : definition, diagnostics };
}

/** Other readers of these files give some of these keys other meanings, so a fault in one spoils no definition. */
function extrasOf(fields: Map<string, Tree>, report: Report): Partial<AgentDefinition> {
	const read = <T>(key: string, shape: Shape<T>): T | undefined => {
		const tree = fields.get(key);
		return tree && !isBlank(tree) ? shape(tree, report) : undefined;
	};
	return {
		description: read("description", wordOf),
		skills: read("skills", namesOf),
		mustCallTool: read("mustCallTool", flag) || undefined,
		concurrency: read("concurrency", count),
		misfit: whyBroken(report.diagnostics()) || undefined,
	};
}

function isBlank(tree: Tree | undefined): boolean {
	return tree?.value !== undefined && String(tree.value ?? "").trim() === "";
}

/** The body of a Markdown file as a model is sent it, however the file was saved. */
export function promptOf(body: string): string {
	const lines = body.trim().split(/\r\n?|\n/);
	return lines.map((line) => line.trimEnd()).join("\n");
}

/**
 * Many definitions were written for readers that take each line as `key: value`, and are not YAML as a whole. There
 * each entry is read alone, and one that is still not YAML, such as a description with a colon, is plain text.
 */
export function fieldsOf(report: Report, range: { start: number; end: number }): Map<string, Tree> {
	const trial = new Report(report.source);
	const whole = parseYaml(trial, { code: CODE, ...range })?.members;
	if (whole && !trial.has(["DUPLICATE_KEY"])) return whole;
	const fields = new Map<string, Tree>();
	for (const entry of report.source.text.slice(range.start, range.end).matchAll(ENTRY)) {
		const [lines, key = "", value = ""] = entry;
		const start = range.start + entry.index;
		const end = start + lines.length;
		if (fields.has(key)) {
			report.add("DUPLICATE_KEY", start, `${quoted(key)} is given twice.`);
			continue;
		}
		// An entry whose value is on later lines has no reading but YAML's, which matters for the tools.
		const tree = parseYaml(key === "tools" && value.trim() === "" ? report : trial, { code: CODE, start, end });
		const plain = { at: start, end, key, keyAt: start, members: undefined, items: undefined, value };
		fields.set(key, tree?.members?.get(key) ?? plain);
	}
	return fields;
}

function wordOf(tree: Tree | undefined, report: Report): string | undefined {
	if (tree && tree.value === undefined) return report.add(CODE, tree.at, `${quoted(tree.key)} must be text.`);
	return String(tree?.value ?? "").trim() || undefined;
}

/** Other readers of these files have other words for it, so one that is unknown does not spoil the definition. */
function thinkingOf(tree: Tree | undefined, report: Report): AgentDefinition["thinking"] {
	if (!tree || tree.value === null) return undefined;
	const level = THINKING.find((each) => each === String(tree.value).trim());
	const message = `"thinking" is ignored, because it is not ${listed(THINKING.map(quoted), "or")}.`;
	return level ?? report.add("AGENT_SETTING_IGNORED", tree.at, message);
}

/** A list, or names between commas. The key with nothing after it is an empty list. */
function namesOf(tree: Tree | undefined, report: Report): string[] | undefined {
	if (!tree) return undefined;
	const written = (tree.items ?? [tree]).map((item) => wordOf(item, report) ?? "").join(",");
	const parts = written.replace(/^\[(.*)\]$/, "$1").split(",");
	const names = [...new Set(parts.map((name) => name.trim()).filter(Boolean))];
	const odd = names.find((name) => /[[\]{}"']/.test(name));
	const cure = tree.key === "tools" ? "a tool's name. Write the tools as [read, bash]" : "a name. Write them as [a, b]";
	if (odd) report.add(CODE, tree.at, `${quoted(odd)} is not ${cure}.`);
	return names;
}
