import { quoted, type Report } from "../report.ts";
import { placeOf } from "../tree.ts";
import type { Outline } from "./outline.ts";

type Section = { id: string; at: number; lines: string[] };

/** The text of each agent node, by id, from the body that begins at the offset `start`. */
export function readSections(start: number, { all, byId, unread }: Outline, report: Report): Map<string, string> {
	const texts = new Map<string, string>();
	const sections = split(start, report);
	const headed = new Set(sections.map(({ id }) => id));
	const lacking = all.filter(
		({ id, kind, tree }) => kind === "agent" && tree.members?.get("id")?.value === id && !headed.has(id),
	);
	const lackingIds = lacking.map(({ id }) => id);
	for (const { id, at, lines } of sections) {
		const spec = byId.get(id);
		const text = lines.join("\n").trim();
		const label = `## ${id}:`;
		if (texts.has(id)) report.add("section-duplicate", at, `${label} There is a section of this name already.`);
		else if (unread.has(id)) continue;
		else if (!spec) {
			const hint = report.suggest(id, lackingIds) || ' A heading inside a section begins with "###".';
			report.add("section-unknown", at, `${label} There is no node ${quoted(id)}.${hint}`);
		} else if (spec.kind && spec.kind !== "agent") {
			report.add(
				"section-not-agent",
				at,
				`${label} Only an agent has a section, and this node's kind is ${spec.kind}.`,
			);
		} else if (text === "")
			report.add("section-empty", at, `${label} The section is empty. Say what the agent is to do.`);
		texts.set(id, text);
	}
	for (const { id, address, tree } of lacking) {
		report.add(
			"section-missing",
			placeOf(tree, "id"),
			`${address}: The body needs a section "## ${id}" that says what the agent is to do.`,
		);
	}
	return texts;
}

function split(start: number, report: Report): Section[] {
	const sections: Section[] = [];
	let fence: string | undefined;
	let preambleAt: number | undefined;
	for (const match of report.source.text.slice(start).matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
		const [line, at] = [(match[1] as string).trimEnd(), start + match.index];
		const [, mark, info = ""] = /^ {0,3}(`{3,}|~{3,})(.*)/.exec(line) ?? [];
		if (fence === undefined && /^##[ \t]/.test(line)) sections.push({ id: line.slice(2).trim(), at, lines: [] });
		else if (sections.length > 0) sections.at(-1)?.lines.push(line);
		else if (line !== "") preambleAt ??= at;
		if (fence === undefined) fence = mark?.startsWith("`") && info.includes("`") ? undefined : mark;
		else if (mark?.startsWith(fence) && info === "") fence = undefined;
	}
	if (preambleAt !== undefined) {
		report.add(
			"body-preamble",
			preambleAt,
			'No agent would read this text, which comes before the first "## <id>" section.',
		);
	}
	return sections;
}
