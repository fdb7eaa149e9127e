import { grantable } from "../../agent-tools.ts";
import { type Expr, literal } from "../../plan/expr.ts";
import type { Node } from "../../plan/plan.ts";
import {
	type AgentTask,
	type CommandTask,
	GIT_DIFF_TOOL,
	type QuestionTask,
	READ_TOOLS,
	TRANSITION_TOOL,
} from "../../plan/task.ts";
import { callee } from "../additions.ts";
import type { Code } from "../codes.ts";
import { paragraphs, readsSection } from "../reads.ts";
import { quoted, type Report } from "../report.ts";
import type { Lookup, Surroundings } from "../surroundings.ts";
import { placeOf } from "../tree.ts";
import type { Interpolated } from "./interpolation.ts";
import type { NodeSpec, SpecOf } from "./node-shape.ts";
import { filledTemplate } from "./template-text.ts";
import { isJudged, JUDGE_INSTRUCTION } from "./verdicts.ts";

/** What lowering a node needs from outside it. */
export type Context = { report: Report; surroundings: Surroundings; collapses: boolean };

const MAX_RESPONSE_BYTES = 8 * 1024 * 1024;
const RESULT_TOOL = "submit_result";
const OWN_TOOLS = [...READ_TOOLS, "bash", "edit", "write", GIT_DIFF_TOOL, TRANSITION_TOOL];

/** What the node does. One that could not be read gets a stand-in, so that the checks of the whole graph can go on. */
export function workOf(node: NodeSpec, context: Context): Pick<Node, "body" | "input"> {
	const standIn = { body: { kind: "set" } } as const;
	switch (node.is) {
		case "template":
			return { body: templateTask(node, context) };
		case "agent":
			return { body: agentTask(node, context) };
		case "command":
			return { body: commandTask(node) };
		case "human":
			return { body: questionTask(node) };
		case "call": {
			if (node.call === undefined) return standIn;
			const { report, surroundings } = context;
			const at = placeOf(node.tree, "call");
			return callee(node.call, at, node.input?.path, report, surroundings, "E-UNKNOWN-GRAPH") ?? standIn;
		}
		default:
			return standIn;
	}
}

/** The text in which the node shows state to a model or a person. */
export function messageOf(node: NodeSpec): Interpolated | undefined {
	if (node.is === "template") return node.args;
	if (node.is === "agent") return node.task;
	return node.is === "human" ? node.human : undefined;
}

function withReads(node: NodeSpec, text: Expr | undefined, last?: string | false): Expr {
	const shown = messageOf(node)?.readings.map(({ path }) => path) ?? [];
	const reads = node.reads?.map(({ path }) => path);
	return paragraphs([text, reads && readsSection(reads, shown), last]) ?? literal("");
}

function lookUp<Value>(
	node: SpecOf<"template" | "agent">,
	find: (name: string) => Lookup<Value>,
	[unknown, broken]: [Code, Code],
	report: Report,
): Value | undefined {
	const name = node.tree.members?.get(node.is)?.value;
	if (typeof name !== "string" || name.trim() === "") return undefined;
	const lookup = find(name);
	if ("found" in lookup) return lookup.found;
	const at = placeOf(node.tree, node.is);
	if ("fault" in lookup) return report.add(broken, at, lookup.fault);
	const what = node.is === "agent" ? "agent definition" : "prompt template";
	return report.add(unknown, at, `There is no ${what} ${quoted(name)}.${report.suggest(name, lookup.known)}`);
}

/** Extensions are loaded only for a node that names a tool which could come from nowhere else. */
function equipment(
	allowed: string[] | undefined,
): Pick<AgentTask, "kind" | "tools" | "loads" | "dropsUnknown" | "caps"> {
	const tools = allowed && grantable(allowed);
	const extensions = tools?.some((tool) => !OWN_TOOLS.includes(tool)) ?? false;
	const loads = { extensions, skills: true, promptTemplates: false, contextFiles: true };
	return { kind: "agent", tools, loads, dropsUnknown: true, caps: {} };
}

function templateTask(node: SpecOf<"template">, { report, surroundings, collapses }: Context): AgentTask {
	const codes: [Code, Code] = ["E-UNKNOWN-TEMPLATE", "E-TEMPLATE-NOT-INVOCABLE"];
	const template = lookUp(node, (name) => surroundings.template(name), codes, report);
	if (template?.text.trim() === "") {
		const message = `The prompt template ${quoted(template.name)} has no text.`;
		report.add("E-TEMPLATE-NOT-INVOCABLE", placeOf(node.tree, "template"), message);
	}
	const text = filledTemplate(template?.text ?? "", node.args?.expr ?? literal(""));
	const needsText = node.output || node.contract || node.sentinel;
	return {
		...equipment(node.tools?.allow),
		prompt: withReads(node, text, isJudged(node) && JUDGE_INSTRUCTION),
		thinking: node.thinking,
		session: collapses ? { collapse: true } : {},
		response: { as: "text", optional: needsText ? undefined : true, maxBytes: MAX_RESPONSE_BYTES },
	};
}

function agentTask(node: SpecOf<"agent">, { report, surroundings }: Context): AgentTask {
	const definition = lookUp(node, (name) => surroundings.agent(name), ["E-UNKNOWN-AGENT", "E-UNKNOWN-AGENT"], report);
	const system = definition?.system ? literal(definition.system) : undefined;
	const schema = node.contract ?? true;
	return {
		...equipment(node.tools?.allow ?? definition?.tools),
		prompt: withReads(node, node.task?.expr),
		system,
		replacesSystem: system && definition?.systemMode !== "append" ? true : undefined,
		model: definition?.model,
		thinking: node.thinking ?? definition?.thinking,
		cwdFrom: node.worktree ? undefined : node.cwd?.expr,
		worktree: node.worktree ? "keep" : undefined,
		response: { as: "schema", schema, tool: RESULT_TOOL, reminders: 2, file: true, maxBytes: MAX_RESPONSE_BYTES },
	};
}

function commandTask({ command = [], cwd, env, idempotent }: SpecOf<"command">): CommandTask {
	const argv = command.map(({ expr }) => expr);
	return { kind: "command", argv, cwd, env: env && Object.fromEntries(env), idempotent: idempotent || undefined };
}

function questionTask(node: SpecOf<"human">): QuestionTask {
	const asked = { kind: "question", prompt: withReads(node, node.human?.expr) } as const;
	if (node.kind === "confirm") return { ...asked, form: "confirm" };
	if (node.kind !== "choice") return { ...asked, form: "input", textOnly: true };
	const { options = [] } = node;
	return { ...asked, form: "select", options: options.map(({ id }) => id), labels: options.map(({ label }) => label) };
}
