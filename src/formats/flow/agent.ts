import { literal } from "../../plan/expr.ts";
import type { JsonObject } from "../../plan/json.ts";
import { type AgentTask, type Delegate, type Response, SUBAGENT_TOOL } from "../../plan/task.ts";
import { addressOf } from "../../plan/walk.ts";
import { listed, quoted } from "../report.ts";
import type { Cast } from "./cast.ts";
import { strict } from "./condition.ts";
import { REFUSED, type Site, type Work } from "./context.ts";
import { around, type Spec } from "./outline.ts";
import { SUBMIT_TOOL, turnOf, VERDICT_TOOL } from "./turn.ts";
import { enumOf, sameType, schemaOf, typeText } from "./types.ts";

const DEFAULT_TIMEOUT_MS = 30 * 60_000;
const MAX_RESPONSE_BYTES = 8 * 1024 * 1024;
const DELEGATION_DEPTH = 2;
const WHOLE_FLOW = "flow";

const SAID = { type: "string", pattern: "\\S" };
const VERDICT_SCHEMA: JsonObject = {
	type: "object",
	properties: {
		approved: {
			type: "boolean",
			description: "Whether the work is accepted. With false, give remarks or raise something.",
		},
		remarks: { type: "string", description: "What the author should know." },
		resolved: {
			type: "array",
			description: "The open obligations of yours that you close.",
			items: {
				type: "object",
				properties: {
					id: { type: "string" },
					how: { type: "string", description: '"addressed" or "withdrawn". Anything else closes nothing.' },
					reason: { type: "string" },
				},
				required: ["id", "how"],
			},
		},
		raised: { type: "array", description: "New obligations, one to an item.", items: { type: "string" } },
	},
	required: ["approved"],
	additionalProperties: false,
	// Providers refuse a tool whose schema has `anyOf` at the top.
	if: { properties: { approved: { const: true } } },
	else: {
		anyOf: [
			{ required: ["remarks"], properties: { remarks: SAID } },
			{ required: ["raised"], properties: { raised: { contains: SAID } } },
		],
	},
};

export function agentWork(site: Site): Work {
	const { values, address } = site.spec;
	const names = values.agent === undefined ? (values.among ?? []) : [values.agent];
	checkVerdict(site);
	checkMemory(site, names);
	const turn = turnOf(site);
	if (values.agent !== undefined) return workOf(values.agent, address, turn, site);
	if (values["agent-from"] === undefined) return REFUSED;
	const { expr, type } = site.source("agent-from", 'an enum, such as "scout | coder"', ({ kind }) => kind === "enum");
	if (values.among && !sameType(type, enumOf(...names))) {
		site.key("among").here("among-mismatch", `"among" must list exactly the values of the enum: ${typeText(type)}.`);
	}
	const cases = names.map((name) => {
		// These characters give a visit's path its structure.
		const id = name.replace(/[%/#~[:]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
		return {
			when: strict("eq", expr, literal(name)),
			nodes: [{ id, ...workOf(name, addressOf(address, id), turn, site) }],
		};
	});
	return { body: { kind: "choice", cases, otherwise: [], transparent: true } };
}

function workOf(name: string, address: string, turn: ReturnType<typeof turnOf>, { spec, context }: Site): Work {
	const member = context.cast.get(name);
	if (!member) return REFUSED;
	const { memory, verdict, thinking, retry = 0, timeout } = spec.values;
	const { tools, model, mustCallTool, ownSkills, concurrency } = member;
	context.inheritors.model.push(address);
	if (timeout === undefined) context.inheritors.timeout.push(address);
	const body: AgentTask = {
		kind: "agent",
		...turn,
		system: literal(member.system),
		replacesSystem: true,
		model,
		thinking,
		tools,
		loads: { extensions: false, skills: false, promptTemplates: false, contextFiles: false },
		thread: memory && name,
		threadScope: memory === WHOLE_FLOW ? "" : memory,
		judges: verdict === undefined ? undefined : { ledger: verdict, by: name },
		mustCallTool,
		ownSkills,
		delegates: tools.includes(SUBAGENT_TOOL)
			? { agents: delegatesOf(context.cast), depth: DELEGATION_DEPTH, concurrency }
			: undefined,
		response: responseOf(spec),
		caps: {},
	};
	return {
		body,
		retry: { attempts: retry + 1, backoffMs: 0, multiplier: 1 },
		timeoutMs: timeout ?? DEFAULT_TIMEOUT_MS,
	};
}

function delegatesOf(cast: Cast): Record<string, Delegate> {
	return Object.fromEntries([...cast].map(([name, { mustCallTool: _, ...delegate }]) => [name, delegate]));
}

function responseOf({ values: { output, verdict } }: Spec): Response {
	const submitted = { as: "schema", direct: true, reminders: 0, maxBytes: MAX_RESPONSE_BYTES } as const;
	if (verdict !== undefined) return { ...submitted, tool: VERDICT_TOOL, schema: VERDICT_SCHEMA };
	return output
		? { ...submitted, tool: SUBMIT_TOOL, schema: schemaOf(output) }
		: { as: "text", optional: true, maxBytes: MAX_RESPONSE_BYTES };
}

function checkVerdict(site: Site): void {
	const { verdict, output } = site.spec.values;
	if (verdict === undefined) return;
	if (output)
		site.key("output").here("verdict-with-output", 'The verdict is this node\'s output. Remove "output" or "verdict".');
	const ledgers = around(site.spec)
		.filter(({ block }) => !block.isWhole || block.values.ledger !== undefined)
		.map(({ block }) => block.id);
	if (ledgers.includes(verdict)) return;
	const report = site.key("verdict");
	report.here(
		"unknown-scope",
		`No loop or map around this node has "ledger: ${verdict}".${report.suggest(verdict, ledgers)}`,
	);
}

function checkMemory(site: Site, names: string[]): void {
	const { spec, context } = site;
	const { memory, output } = spec.values;
	if (memory === undefined) return;
	const report = site.key("memory");
	const blocks = around(spec);
	const depth = memory === WHOLE_FLOW ? blocks.length : blocks.findIndex(({ block }) => block.id === memory);
	if (depth < 0) {
		const scopes = [...blocks.map(({ block }) => block.id), WHOLE_FLOW];
		const hint = report.suggest(memory, scopes) || ` It can be ${listed(scopes.map(quoted), "or")}.`;
		report.here("unknown-scope", `${quoted(memory)} is no block around this node.${hint}`);
		return;
	}
	const copied = blocks.slice(0, depth).find(({ block }) => block.values.copies)?.block.id;
	if (copied !== undefined) {
		const cause = `Each branch of ${quoted(copied)} has a tree of its own, which a conversation cannot leave.`;
		report.here("memory-outside-copies", `${cause} Name ${quoted(copied)} or a block inside it.`);
	}
	if (!output) return;
	const holder = blocks[depth]?.sequence ?? (blocks.at(-1)?.block ?? spec).sequence;
	const sharers = context.sharers.get(holder) ?? new Map<string, Spec>();
	context.sharers.set(holder, sharers);
	for (const name of names) {
		const first = sharers.get(name) ?? spec;
		sharers.set(name, first);
		if (sameType(first.values.output ?? output, output)) continue;
		const message = `${quoted(first.id)} shares this conversation with ${quoted(name)}, and declares another output.`;
		site.key("output").here("memory-output-mismatch", `${message} They must agree.`);
	}
}
