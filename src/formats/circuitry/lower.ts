import { grantable } from "../../agent-tools.ts";
import { type Expr, literal, outputAt, stateAt } from "../../plan/expr.ts";
import type { Path } from "../../plan/json.ts";
import type { GraphBlock, Node, Plan } from "../../plan/plan.ts";
import { type AgentTask, READ_TOOLS } from "../../plan/task.ts";
import type { AgentSpec, FileSpec, TextSpec } from "./file-shape.ts";
import type { Resource } from "./links.ts";
import type { Named } from "./names.ts";

type Text = Named<Resource<TextSpec>>;
type Agent = Named<Resource<AgentSpec>>;

/** Any other tool can only be an extension's. */
const BUILT_IN_TOOLS = [...READ_TOOLS, "bash", "edit", "write"];
/** The format sets no bound, and no model's reply comes near this one. */
const MAX_REPLY_BYTES = 4 * 1024 * 1024;

export function lowerPlan(name: string, file: FileSpec, resources: Map<string, Named>): Plan {
	const texts = [...resources.values()].filter((resource) => resource.type === "text");
	return {
		name,
		description: descriptionOf(file),
		root: { id: name, body: lowerGraph(file, resources, texts) },
		limits: [
			{ name: "maxConcurrency", of: "concurrency", code: "MAX_CONCURRENCY" },
			{ name: "maxCostUsd", of: "costUsd", code: "MAX_COST" },
		],
		policy: { headless: true, headlessMutations: true, confirmProjectFile: false, confirmMutations: false },
		resultOnFailure: true,
		inputs: texts.map((text) => text.name),
		textInput: textInputOf(texts),
	};
}

export function descriptionOf({ title, description }: FileSpec): string | undefined {
	return description?.trim() || title?.trim();
}

/** The text that a person's words can only be meant for: `task`, the one that is blank, or the only one. */
function textInputOf(texts: Text[]): string | undefined {
	const candidates = [texts.filter(({ id }) => id === "task"), texts.filter(({ value }) => !value?.trim()), texts];
	return candidates.find(({ length }) => length === 1)?.[0]?.name;
}

function lowerGraph(file: FileSpec, resources: Map<string, Named>, texts: Text[]): GraphBlock {
	const agents = [...resources.values()].flatMap((agent) => {
		if (agent.type !== "agent") return [];
		const inputs = [...new Set(agent.inputs?.map(({ name }) => resources.get(name) as Text | Agent))];
		return { agent, inputs, from: inputs.flatMap(({ type, name }) => (type === "agent" ? name : [])) };
	});
	const arrows = agents.flatMap(({ agent, from }) => from.map((source) => ({ source, target: agent.name })));
	const consumers = Map.groupBy(arrows, ({ source }) => source);
	const last = agents.filter(({ agent }) => !consumers.has(agent.name));
	return {
		kind: "graph",
		pace: "eager",
		ending: { drained: "complete", failure: "skipDependants" },
		state: { initial: { input: Object.fromEntries(texts.map(({ name, value = "" }) => [name, value])) }, reducers: {} },
		entry: agents.filter(({ from }) => from.length === 0).map(({ agent }) => agent.name),
		nodes: agents.map(({ agent, inputs }) => lowerNode(agent, inputs, file)),
		edges: [...consumers].map(([from, each]) => ({ from, to: each.map(({ target }) => target) })),
		routes: [],
		joins: agents.filter(({ from }) => from.length > 1).map(({ agent, from }) => ({ from, to: [agent.name] })),
		result: { op: "object", args: last.flatMap(({ agent }) => [literal(agent.name), stateAt(pathOf(agent))]) },
	};
}

function pathOf({ type, name, segment }: Text | Agent): Path {
	return type === "text" ? ["input", name] : ["outputs", segment];
}

function lowerNode(agent: Agent, inputs: (Text | Agent)[], { runtime }: FileSpec): Node {
	const { identity, instructions, skills = [], expect: schema } = agent;
	const tools = grantable(agent.tools);
	const system = [identity?.trim() && `Your role: ${identity.trim()}`, instructions?.trim()]
		.filter(Boolean)
		.join("\n\n");
	const body: AgentTask = {
		kind: "agent",
		prompt: promptOf(agent, inputs),
		...(system && { system: literal(system), replacesSystem: true }),
		model: [agent.model, runtime?.model].find((model) => model !== undefined && model !== "inherit"),
		tools,
		skills,
		dropsUnknown: true,
		loads: {
			extensions: tools.some((tool) => !BUILT_IN_TOOLS.includes(tool)),
			skills: skills.length > 0,
			promptTemplates: false,
			contextFiles: false,
		},
		response: { ...(schema ? { as: "json", schema, reminders: 1 } : { as: "text" }), maxBytes: MAX_REPLY_BYTES },
		caps: {},
	};
	const writes: Node["writes"] = [{ path: pathOf(agent), mode: "overwrite", value: outputAt() }];
	return { id: agent.name, description: agent.label ?? identity, body, writes };
}

/** Instructions name inputs by id and speak of "expect" without spelling it out, so the message uses both words. */
function promptOf({ expect }: Agent, inputs: (Text | Agent)[]): Expr {
	const sections = inputs.flatMap((input) => {
		const label = input.label ? ` label=${JSON.stringify(input.label)}` : "";
		return [
			literal(`<input id=${JSON.stringify(input.id)}${label}>\n`),
			stateAt(pathOf(input)),
			literal("\n</input>\n\n"),
		];
	});
	const request = expect
		? `Reply with one JSON value and nothing else. It must match "expect", which is this JSON Schema:\n${JSON.stringify(expect)}`
		: "Follow your instructions, and reply with the result.";
	return { op: "text", args: [...sections, literal(request)] };
}
