import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { mutates } from "../../agent-tools.ts";
import type { AgentSetup, AttemptResult } from "../../engine/events.ts";
import { literal } from "../../plan/expr.ts";
import type { Json } from "../../plan/json.ts";
import { messageOf } from "../../plan/refusal.ts";
import { type AgentTask, type Delegate, SUBAGENT_TOOL } from "../../plan/task.ts";
import type { AgentAttempt, AgentExecutor } from "../attempt.ts";
import { retryable } from "../response/reply.ts";
import { delegatedIn, type Entry } from "./entries.ts";
import { type Assignment, subagentTool } from "./tools/subagent.ts";
import type { Transcript } from "./transcript.ts";
import { NOTHING } from "./workspace.ts";

const MAX_ANSWER_BYTES = 256 * 1024;
/** Without a `concurrency`, delegates that only read go this many at a time, and those that may write go singly. */
const READERS = 4;

/** Whether the task gets the `subagent` tool that it names. */
export function mayDelegate({ delegates, tools }: AgentTask): boolean {
	const hasAnyone = delegates !== undefined && delegates.depth > 0 && Object.keys(delegates.agents).length > 0;
	return hasAnyone && tools?.includes(SUBAGENT_TOOL) === true;
}

/** What a delegate does for `caller`, one level further down. */
export function delegateTask({ cwd, delegates }: AgentTask, delegate: Delegate): AgentTask {
	const { tools, model, ownSkills, concurrency } = delegate;
	const task: AgentTask = {
		kind: "agent",
		prompt: literal(""),
		replacesSystem: true,
		model,
		tools,
		loads: NOTHING,
		cwd,
		ownSkills,
		delegates: delegates && { agents: delegates.agents, depth: delegates.depth - 1, concurrency },
		response: { as: "text", maxBytes: MAX_ANSWER_BYTES },
		caps: {},
	};
	return mayDelegate(task) ? task : { ...task, tools: tools.filter((tool) => tool !== SUBAGENT_TOOL) };
}

/**
 * The `subagent` tool of one attempt. Each assignment is an attempt of its own whose log is a part of the caller's, so
 * making the same call again pays only for what its delegates had not finished.
 */
export function delegation(caller: AgentAttempt, transcript: Transcript, perform: AgentExecutor): ToolDefinition {
	const { agents, concurrency } = caller.task.delegates as NonNullable<AgentTask["delegates"]>;
	return subagentTool(agents, async (call, assignments) => {
		transcript.catchUp();
		// Some providers number each reply's calls afresh, so a call is known by its reply too.
		const reply = transcript.entries.filter(isReply).length;
		const attempts = assignments.map((each, index) =>
			attemptAt(`${reply}/${call}/${index + 1}`, each, caller, transcript),
		);
		const width = concurrency ?? (attempts.some(({ task }) => mutates(task)) ? 1 : READERS);
		const results: AttemptResult[] = [];
		const queue = attempts.entries();
		const work = async (): Promise<void> => {
			for (const [index, attempt] of queue) {
				results[index] = await perform(attempt).catch((error) => retryable("AGENT_RUNTIME_ERROR", messageOf(error)));
			}
		};
		await Promise.all(attempts.slice(0, width).map(work));
		return results;
	});
}

function isReply(entry: Entry): boolean {
	return entry.type === "message" && entry.message.role === "assistant";
}

function attemptAt(key: string, assignment: Assignment, caller: AgentAttempt, transcript: Transcript): AgentAttempt {
	const { agent } = assignment;
	const delegate = caller.task.delegates?.agents[agent] as Delegate;
	const task = delegateTask(caller.task, delegate);
	const setup = caller.setup as AgentSetup;
	return {
		...caller,
		visit: `${caller.visit}/${key}`,
		signal: transcript.signal,
		task,
		setup: { ...setup, ...new Map(Object.entries(setup.delegates ?? {})).get(agent), tools: task.tools as string[] },
		prompt: { prompt: assignment.task, system: delegate.system },
		history: [],
		targets: undefined,
		recorded: (delegatedIn(transcript.entries).get(key) ?? []) as unknown as Json[],
		record: ({ body, ...heading }) =>
			transcript.relay(heading, { type: "delegated", key, agent, entry: body as unknown as Entry }),
		requestTurn: () => transcript.requestTurn(),
	};
}
