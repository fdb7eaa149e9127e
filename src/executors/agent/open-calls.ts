import { type AgentToolResult, runToolCall } from "@earendil-works/pi-agent-core";
import type { AssistantMessage, ToolCall } from "@earendil-works/pi-ai";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { SUBAGENT_TOOL } from "../../plan/task.ts";
import { callsOf, isLost, messagesIn } from "./entries.ts";
import type { Transcript } from "./transcript.ts";

const IN_DOUBT =
	"This call was interrupted and its outcome is unknown: it may have done all, part or none of its work. " +
	"Check before you repeat it.";
const NOT_RUN = "This call was not run. Make it again if you still need it.";

/** A call of the last reply that has no result. One with a `report` is not run: the model is told that instead. */
export type OpenCall = { reply: AssistantMessage; call: ToolCall; report?: string };

export function openCalls({ history, entries }: Transcript): OpenCall[] {
	const all = [...history, ...entries];
	const at = all.findLastIndex((entry) => entry.type === "message" && entry.message.role !== "toolResult");
	const [reply, ...results] = messagesIn(all.slice(Math.max(at, 0)));
	if (reply?.role !== "assistant" || isLost(reply)) return [];
	// Ids are matched within the reply only, since some providers number each reply's calls afresh.
	const answered = new Set(results.map((result) => result.role === "toolResult" && result.toolCallId));
	const started = new Set(all.slice(at).map((entry) => entry.type === "call_started" && entry.call));
	// An earlier attempt's wishes were cancelled with it, and a reply that was cut off may have cut arguments.
	const unwanted = at < history.length || reply.stopReason === "length" ? NOT_RUN : undefined;
	// A call that is made again takes its delegates up where they were. One that is not has to own up to their work.
	const hasDelegated = unwanted !== undefined && all.slice(at).some(({ type }) => type === "delegated");
	const isInDoubt = ({ id, name }: ToolCall): boolean => started.has(id) || (hasDelegated && name === SUBAGENT_TOOL);
	return callsOf(reply)
		.filter(({ id }) => !answered.has(id))
		.map((call) => ({ reply, call, report: isInDoubt(call) ? IN_DOUBT : unwanted }));
}

/** Gives each open call its result, through the same checks and extension hooks as any other call. */
export async function closeCalls(session: AgentSession, transcript: Transcript): Promise<void> {
	for (const open of openCalls(transcript)) {
		if (transcript.signal.aborted) return;
		const { result, isError } = await outcomeOf(open, session, transcript.signal);
		const { content = [], details, usage } = result;
		const names = { toolCallId: open.call.id, toolName: open.call.name };
		const timestamp = Date.now();
		transcript.manager.appendMessage({ role: "toolResult", ...names, content, details, usage, isError, timestamp });
		transcript.catchUp();
		session.refreshContext();
	}
}

async function outcomeOf(
	{ reply, call, report }: OpenCall,
	{ agent }: AgentSession,
	signal: AbortSignal,
): Promise<{ result: AgentToolResult; isError: boolean }> {
	if (report) return { result: { content: [{ type: "text", text: report }], details: {} }, isError: true };
	const { beforeToolCall, afterToolCall } = agent;
	const { messages, tools } = agent.state;
	const context = { messages, tools };
	return runToolCall(call, { assistantMessage: reply, tools, context, beforeToolCall, afterToolCall, signal });
}
