import type { Script } from "../engine/script.ts";
import { literal } from "../plan/expr.ts";
import type { JsonObject } from "../plan/json.ts";
import type { Node, Plan } from "../plan/plan.ts";
import { isScope, sitesOf } from "../plan/sites.ts";
import type { AgentTask, QuestionTask } from "../plan/task.ts";
import { addressOfVisit } from "../plan/walk.ts";
import type { Schema } from "./response/schema.ts";
import { failKindOf } from "./scripted-failure.ts";

const MAX_BYTES = 16 * 1024 * 1024;

/**
 * The plan to launch with this script. A call or a function that it answers, and a question that it fails, each become
 * a task that only gives the script's answer, so the engine needs to know nothing of scripts.
 */
export function withStandIns(plan: Plan, script: Script): Plan {
	// A copy by way of JSON shares no node between two calls of one graph.
	const copy: Plan = JSON.parse(JSON.stringify(plan));
	const nodes = new Map(sitesOf(copy).map(({ address, node }) => [address, node]));
	for (const [key, answers] of Object.entries(script)) {
		const node = nodes.get(key) ?? (nodes.get(addressOfVisit(key)) as Node);
		const { kind } = node.body;
		const fails = (Array.isArray(answers) ? answers : [answers]).some((answer) => failKindOf(answer) !== undefined);
		if (isScope(node) || kind === "function" || (kind === "question" && fails)) node.body = standInFor(node);
	}
	return copy;
}

export function standInFor(node: Node): AgentTask {
	return {
		kind: "agent",
		prompt: node.input ?? literal(""),
		tools: [],
		loads: { extensions: false, skills: false, promptTemplates: false, contextFiles: false },
		response: {
			as: "schema",
			schema: resultSchemaOf(node),
			tool: "submit",
			reminders: 0,
			direct: true,
			maxBytes: MAX_BYTES,
		},
		caps: {},
	};
}

/** What the plan says of the node's result, before the node reshapes it. */
export function resultSchemaOf({ body, contract }: Node): Schema {
	if (body.kind === "agent" && body.response.as !== "text") return body.response.schema ?? contract ?? true;
	if (contract) return contract;
	if (body.kind === "agent" || body.kind === "command") return { type: "string" };
	if (body.kind === "question") return answerSchemaOf(body);
	const last = body.kind === "sequence" && !body.result ? body.nodes.at(-1) : undefined;
	return last && !last.output ? resultSchemaOf(last) : true;
}

function answerSchemaOf({ form, options, exit, textOnly }: QuestionTask): Schema {
	if (form === "confirm") return { type: "boolean" };
	if (form === "input") return textOnly ? { type: "string" } : true;
	const chosen: JsonObject = options ? { enum: options } : { type: "string" };
	return exit === undefined ? chosen : { anyOf: [chosen, { const: null }] };
}
