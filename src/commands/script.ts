import type { Script } from "../engine/script.ts";
import { rawAnswer } from "../executors/scripted-answer.ts";
import type { Source } from "../formats/diagnostic.ts";
import { withoutMark } from "../formats/recognise.ts";
import { Report } from "../formats/report.ts";
import { json } from "../formats/shape.ts";
import { keyOf, type Tree } from "../formats/tree.ts";
import { parseYaml } from "../formats/yaml.ts";
import type { Json } from "../plan/json.ts";
import type { Plan } from "../plan/plan.ts";
import { Refusal } from "../plan/refusal.ts";
import { isPick, outwards, type Site } from "../plan/sites.ts";
import { plural } from "../plan/text.ts";
import { type Named, ScriptKeys } from "./script-keys.ts";

/** A report wants one of a graph's codes for each fault. A script's own codes are in its messages. */
const CODE = "GRAPH_FILE";

type Entry = Named & { given: Tree };

/**
 * Reads a JSON or YAML script for this plan, or throws one Refusal that lists all its faults. What it gives has each key
 * in full and each answer as its task would give it.
 */
export async function readScript({ path, text }: Source, plan: Plan): Promise<Script> {
	const report = new Report({ path, text: withoutMark(text) });
	const tree = parseYaml(report, { code: CODE });
	const script = tree ? await answersOf(entriesIn(tree, plan, report), report) : {};
	const lines = report.diagnostics().map(({ line, column, message }) => `  ${path}:${line}:${column}: ${message}`);
	if (lines.length === 0) return script;
	throw new Refusal("BAD_SCRIPT", [`The script has ${plural(lines.length, "fault")}:`, ...lines].join("\n"));
}

function entriesIn(tree: Tree, plan: Plan, report: Report): Entry[] {
	if (!tree.members)
		report.add(CODE, tree.at, 'A script maps nodes to their answers, as in `writer: "A first draft"`.');
	const keys = new ScriptKeys(plan);
	const entries = new Map<string, Entry>();
	for (const [key, given] of tree.members ?? []) {
		const found = keys.find(key);
		if ("code" in found) report.add(CODE, keyOf(given), `${found.code}: ${found.message}`);
		else if (entries.has(found.key)) report.add(CODE, keyOf(given), `${found.key} is given twice, under two names.`);
		else entries.set(found.key, { ...found, given });
	}
	const answered = new Set([...entries.values()].map(({ site }) => site));
	for (const { site, given } of entries.values()) {
		const call = outwards(site).find((each) => each !== site && answered.has(each) && !isPick(each.node));
		if (!call) continue;
		const message = `The script answers ${call.address} whole, so ${site.address} inside it never runs.`;
		report.add(CODE, keyOf(given), `answer-flow-overlap: ${message}`);
	}
	return [...entries.values()];
}

async function answersOf(entries: Entry[], report: Report): Promise<Script> {
	const script = new Map<string, Json>();
	for (const { key, site, given } of entries) {
		// The agents that a node can pick differ in nothing that an answer has to fit.
		const picks = isPick(site.node) ? site.children : [];
		const answer = await answerOf(given, picks[0] ?? site, key, report);
		if (picks.length === 0) script.set(key, answer);
		for (const { node } of picks) if (!script.has(`${key}/${node.id}`)) script.set(`${key}/${node.id}`, answer);
	}
	return Object.fromEntries(script);
}

async function answerOf(given: Tree, { node }: Site, key: string, report: Report): Promise<Json> {
	const answers: Json[] = [];
	for (const part of given.items ?? [given]) {
		const answer = json(part, report);
		const read = answer === undefined ? { raw: null } : await rawAnswer(answer, node);
		if ("raw" in read) answers.push(read.raw);
		else report.add(CODE, part.at, `${read.code}: ${key}: ${read.message}`);
	}
	return given.items ? answers : (answers[0] ?? null);
}
