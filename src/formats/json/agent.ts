import { grantable } from "../../agent-tools.ts";
import type { Expr } from "../../plan/expr.ts";
import { type Path, parsePath } from "../../plan/json.ts";
import type { Artifact } from "../../plan/plan.ts";
import { type AgentTask, type Channel, READ_TOOLS, type Response } from "../../plan/task.ts";
import { cutToBytes } from "../../plan/text.ts";
import type { Reading } from "../checks/unwritten.ts";
import { paragraphs, readsSection } from "../reads.ts";
import type { AgentSpec, NodeSpec } from "./node-shape.ts";

const OUTPUT_TOOL = "pi_graph_node_output";
const OLD_TOOLS = ["read", "bash", "edit", "write"];
const MAX_LABEL_BYTES = 512;

const INSTRUCTIONS = {
	json: "Reply with one valid JSON value and nothing else.",
	schema: `Submit your result by calling the ${OUTPUT_TOOL} tool, with the result as "data". A reply in text does not count.`,
};
const REVIEWER_ROLE = "You are an independent reviewer. Judge the work on its evidence, and say plainly what is wrong.";

/** Where a node's output goes, if anywhere. An id with dots in it nests, as in any other path. */
export function outputOf(id: string, node: NodeSpec): Path | undefined {
	if (node.type === "set" || (node.type === "agent" && node.response?.storeOutput === false)) return undefined;
	return node.output ?? pathUnder("outputs", id);
}

/** An id that makes no path is refused by the checks, and is kept whole only so that they can go on. */
export function pathUnder(root: "outputs" | "errors", id: string): Path {
	return parsePath(`${root}.${id}`) ?? [root, id];
}

function modeOf({ context, forEach }: AgentSpec, isOld: boolean): "isolated" | "thread" | "shared" {
	return context?.mode ?? (isOld || forEach ? "isolated" : "thread");
}

export function templatedBy({ prompt, systemPrompt }: AgentSpec): Reading[] {
	return systemPrompt ? [...prompt.readings, ...systemPrompt.readings] : prompt.readings;
}

export function lowerAgent(id: string, node: AgentSpec, isOld: boolean): AgentTask {
	const { limits, context } = node;
	const mode = modeOf(node, isOld);
	const response = responseOf(node);
	const tools = node.tools ?? (node.readOnly ? READ_TOOLS : isOld ? OLD_TOOLS : undefined);
	return {
		kind: "agent",
		prompt: paragraphs([node.prompt.expr, readsOf(node), response.as !== "text" && INSTRUCTIONS[response.as]]) as Expr,
		system: paragraphs([...(isOld ? roleOf(node) : []), node.systemPrompt?.expr]),
		model: node.model,
		thinking: node.thinking,
		tools: tools && grantable(tools),
		loads: {
			extensions: node.loadExtensions ?? false,
			skills: node.loadSkills ?? !isOld,
			promptTemplates: node.loadPromptTemplates ?? !isOld,
			contextFiles: node.includeContextFiles ?? !isOld,
		},
		cwd: node.cwd,
		thread: mode === "thread" ? (context?.threadKey ?? id) : undefined,
		channel: mode === "shared" ? channelOf(id, node) : undefined,
		response,
		caps: {
			turns: limits?.maxTurns,
			costUsd: limits?.maxCostUsd,
			tokens: limits?.maxTokens,
			promptBytes: limits?.maxPromptBytes,
		},
	};
}

function roleOf({ description, purpose }: AgentSpec): (string | undefined)[] {
	return [description && `Your part in this workflow: ${description}`, purpose && REVIEWER_ROLE];
}

function readsOf(node: AgentSpec): Expr | undefined {
	const shown = templatedBy(node).map(({ path }) => path);
	return node.reads && readsSection(node.reads, shown);
}

function responseOf({ response }: AgentSpec): Response {
	const { schema, format = "text", maxBytes = 65_536 } = response ?? {};
	if (schema === undefined) return { as: format, maxBytes };
	return { as: "schema", schema, tool: OUTPUT_TOOL, reminders: 2, maxBytes };
}

export function artifactOf({ response, forEach }: AgentSpec): Artifact | undefined {
	if (response?.storage !== "artifact") return undefined;
	const isJson = forEach !== undefined || response.schema !== undefined || response.format === "json";
	const { mediaType = isJson ? "application/json" : "text/plain", previewBytes = 2048 } = response;
	return { address: "path", mediaType, previewBytes };
}

function channelOf(id: string, node: AgentSpec): Channel {
	const { context, reads = [] } = node;
	return {
		path: context?.messagesPath ?? ["messages"],
		maxMessages: context?.maxMessages ?? 32,
		maxPromptBytes: context?.maxPromptBytes ?? 65_536,
		maxMessageBytes: context?.maxMessageBytes ?? 8192,
		shown: [...templatedBy(node).map(({ path }) => path), ...reads],
		capture: captureOf(id, node),
	};
}

function captureOf(id: string, node: AgentSpec): Channel["capture"] {
	switch (node.context?.capture) {
		case "none":
			return { of: "nothing" };
		case "assistant-only":
			return { of: "reply" };
		case "full":
			return { of: "everything" };
		default: {
			const label = node.description?.trim() || (/\S.*/.exec(node.prompt.source)?.[0].trimEnd() ?? "");
			return {
				of: "pointer",
				label: cutToBytes(label, MAX_LABEL_BYTES),
				path: node.output ?? pathUnder("outputs", id),
			};
		}
	}
}
