import type { Script } from "../executors/scripted.ts";
import { type Answerable, isAnswerable, misfitOf } from "../executors/scripted-answer.ts";
import type { Source } from "../formats/diagnostic.ts";
import { Report } from "../formats/report.ts";
import { json } from "../formats/shape.ts";
import { keyOf, type Tree } from "../formats/tree.ts";
import { parseYaml } from "../formats/yaml.ts";
import { didYouMean } from "../plan/nearest.ts";
import type { Node, Plan } from "../plan/plan.ts";
import { Refusal } from "../plan/refusal.ts";
import { plural } from "../plan/text.ts";
import { addressOfVisit, nodesOf } from "../plan/walk.ts";

/** A report wants a code for each fault. A script's faults are shown without it. */
const CODE = "GRAPH_FILE";

/** Reads a JSON or YAML script for this plan, or throws one Refusal that lists all its faults. */
export async function readScript({ path, text }: Source, plan: Plan): Promise<Script> {
	const report = new Report({ path, text: text.replace(/^\uFEFF/, "") });
	const tree = parseYaml(report, { code: CODE });
	const script = tree ? await answersIn(tree, plan, report) : {};
	const lines = report.diagnostics().map(({ line, column, message }) => `  ${path}:${line}:${column}: ${message}`);
	if (lines.length === 0) return script;
	throw new Refusal("BAD_SCRIPT", [`The script has ${plural(lines.length, "fault")}:`, ...lines].join("\n"));
}

async function answersIn(tree: Tree, plan: Plan, report: Report): Promise<Script> {
	if (!tree.members)
		report.add(CODE, tree.at, 'A script maps nodes to their answers, as in `writer: "A first draft"`.');
	// A fan's body comes after its fan, and takes its place here.
	const nodes = new Map(nodesOf(plan).map(({ address, node }) => [address, node]));
	const script: Script = {};
	for (const [key, given] of tree.members ?? []) {
		const task = taskAt(key, nodes);
		if (typeof task === "string") {
			report.add(CODE, keyOf(given), task);
			continue;
		}
		const answers = [];
		for (const part of given.items ?? [given]) {
			const answer = json(part, report);
			const misfit = answer !== undefined && (await misfitOf(answer, task));
			if (misfit) report.add(CODE, part.at, `${key}: ${misfit}`);
			answers.push(answer ?? null);
		}
		script[key] = given.items ? answers : (answers[0] ?? null);
	}
	return script;
}

/** The task that a key names, or what is wrong with the key. */
function taskAt(key: string, nodes: Map<string, Node>): Answerable | string {
	const address = nodes.has(key) ? key : addressOfVisit(key);
	const body = nodes.get(address)?.body;
	if (body && isAnswerable(body)) return body;
	if (body) return `"${key}" is a ${body.kind} node, and only agents, commands and questions take an answer.`;
	const known = [...nodes].filter(([, node]) => isAnswerable(node.body)).map(([name]) => name);
	return `The graph has no node "${address}".${didYouMean(address, known)}`;
}
