import { grantable } from "../../agent-tools.ts";
import { apply, type Expr, literal } from "../../plan/expr.ts";
import type { JsonObject } from "../../plan/json.ts";
import { type AgentTask, GIT_DIFF_TOOL, READ_TOOLS } from "../../plan/task.ts";
import { paragraphs } from "../reads.ts";
import { quoted } from "../report.ts";
import type { AgentDefinition } from "../surroundings.ts";
import { type Draft, jsonOf, named, type Step } from "./draft.ts";
import { attemptsOf, type Prepared, prepared, TEXT } from "./lambdas.ts";
import { type Lowering, placeOfName } from "./lowering.ts";
import { checkOptions, type Key } from "./mistakes.ts";
import type { AgentOptions, Schema } from "./options.ts";

/** An agent's options, whatever the types of its scope. */
export type AgentSpec = Omit<AgentOptions<never>, "reads"> & { reads?: readonly string[]; output?: Schema };

export const AGENT_KEYS: Key[] = ["reads", "agent", "system", "model", "thinking", "tools", "retries", "timeoutMs"];

const MAX_REPLY_BYTES = 1024 * 1024;
const BUILT_IN_TOOLS = [...READ_TOOLS, "bash", "edit", "write", GIT_DIFF_TOOL];

export function agentStep(draft: Draft, id: string, spec: AgentSpec): Step {
	checkOptions(id, spec, ["prompt"], [...AGENT_KEYS, "output"]);
	return agentOf(draft, id, spec);
}

/** One agent over all the items of a list, each set apart and none escaped. */
export function reduceStep(draft: Draft, id: string, spec: AgentSpec & { of: string }): Step {
	checkOptions(id, spec, ["of", "prompt"], [...AGENT_KEYS, "output"]);
	const item = apply("text", literal("<item>\n"), { ref: { of: "variable", path: ["each"] } }, literal("\n</item>"));
	const items = apply("join", apply("each", named(draft, id, spec.of), literal("each"), item), literal("\n\n"));
	return agentOf(draft, id, { ...spec, reads: spec.reads ?? [] }, section(spec.of, items));
}

/** `closing` ends the prompt. */
export function agentOf(draft: Draft, id: string, spec: AgentSpec, closing?: Expr | string): Step {
	const prompt = promptOf(draft, id, spec);
	const schema = spec.output && jsonOf<JsonObject>(spec.output);
	const ending = schema && "Give your result by calling the submit tool. A reply in text does not count.";
	return {
		lower(lowering) {
			const body: AgentTask = {
				...roleOf(spec, lowering),
				kind: "agent",
				prompt: paragraphs([prompt.value, closing, ending]) as Expr,
				response: schema
					? { as: "schema", schema, tool: "submit", direct: true, reminders: 2, maxBytes: MAX_REPLY_BYTES }
					: { as: "text", maxBytes: MAX_REPLY_BYTES },
				caps: {},
			};
			return [...prompt.lower(lowering), { id, body, ...attemptsOf(spec, lowering) }];
		},
	};
}

export function promptOf(draft: Draft, id: string, { prompt, reads }: Pick<AgentSpec, "prompt" | "reads">): Prepared {
	const { value, lower } = prepared(draft, `${id}-prompt`, prompt, TEXT);
	const piped = typeof prompt === "string" ? [section(draft.last.name, draft.last.value)] : [];
	const sections = reads?.map((name) => section(name, named(draft, id, name))) ?? piped;
	return { value: paragraphs([value, ...sections]) as Expr, lower };
}

function section(name: string, value: Expr): Expr {
	return apply("text", literal(`## ${name}\n\n`), value);
}

function roleOf(spec: AgentSpec, lowering: Lowering): Omit<AgentTask, "kind" | "prompt" | "response" | "caps"> {
	const definition = spec.agent === undefined ? undefined : definitionOf(spec.agent, lowering);
	const tools = grantable(spec.tools ?? definition?.tools ?? READ_TOOLS);
	const extensions = tools.some((tool) => !BUILT_IN_TOOLS.includes(tool));
	return {
		system: paragraphs([definition?.system, spec.system]),
		replacesSystem: definition?.system && definition.systemMode !== "append" ? true : undefined,
		model: spec.model ?? definition?.model ?? lowering.defaults.model,
		thinking: spec.thinking ?? definition?.thinking,
		tools,
		loads: { extensions, skills: true, promptTemplates: false, contextFiles: true },
	};
}

function definitionOf(name: string, lowering: Lowering): AgentDefinition | undefined {
	const { surroundings, report } = lowering;
	const lookup = surroundings.agent(name);
	if ("found" in lookup) return lookup.found;
	const message =
		"fault" in lookup
			? lookup.fault
			: `There is no agent definition ${quoted(name)}.${report.suggest(name, lookup.known)}`;
	return report.add("E-UNKNOWN-AGENT", placeOfName(name, lowering), message);
}
