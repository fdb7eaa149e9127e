import { createHash } from "node:crypto";
import type { StreamFn } from "@earendil-works/pi-agent-core";
import { createAssistantMessageEventStream } from "@earendil-works/pi-ai";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { textOf } from "./entries.ts";
import type { Transcript } from "./transcript.ts";

/** Pi reads an error's words to decide whether to retry, so these never vary. */
const WITHHELD = "The run withheld this request.";

const CHANGES_STASH = /\bgit(?:\s+(?:-[cC]\s+\S+|--\S+))*\s+stash\b(?!\s+(?:list|show|create)\b)/;
const STASH_IS_SHARED =
	"Nothing was run. This worktree shares the stash with the user's own tree, so leave it alone. To set changes aside, save `git diff` to a file.";

export type Rules = {
	/** Whether the attempt already has its result. */
	ended(): boolean;
	/** Tools without which no request is worth paying for. An MCP server's are known only once the session runs. */
	required: string[];
	/** Whether a call of the tool can simply be made again. */
	repeatable(tool: string): boolean;
	/** A worktree shares its stash with the user's tree, so an agent in one could pop or drop the user's entries. */
	inWorktree: boolean;
};

/**
 * Puts the log ahead of everything that the session does: no request and no tool starts before its past is stored.
 * Returns the gated way to ask for a summary.
 */
export function installGates(session: AgentSession, transcript: Transcript, rules: Rules): StreamFn {
	const { agent } = session;
	// In parallel, Pi hands over no result until the slowest call has ended.
	agent.toolExecution = "sequential";
	agent.subscribe(({ type }) => (type === "message_end" ? transcript.catchUp() : undefined));
	session.subscribe(({ type }) => (type === "compaction_end" ? transcript.catchUp() : undefined));

	const { beforeToolCall, streamFunction } = agent;
	agent.beforeToolCall = async (context, signal) => {
		const verdict = await beforeToolCall?.(context, signal);
		const { id: call, name: tool, arguments: args } = context.toolCall;
		if (verdict?.block) return verdict;
		if (rules.inWorktree && tool === "bash" && CHANGES_STASH.test(String(args.command)))
			return { block: true, reason: STASH_IS_SHARED };
		if (!rules.repeatable(tool) && !transcript.signal.aborted) transcript.note({ type: "call_started", call, tool });
		await transcript.stored();
		return transcript.signal.aborted ? { block: true } : verdict;
	};

	// Pi would go on to compact a conversation that has ended. A thread's next prompt does that, if it comes.
	const admit = async (): Promise<void> => {
		transcript.catchUp();
		const ended = rules.ended();
		if (!ended) await transcript.requestTurn();
		if (ended || transcript.signal.aborted) throw new Error(WITHHELD);
	};
	const summarize = summarizer(streamFunction, transcript, admit);
	agent.streamFunction = async (model, context, options) => {
		if (session.isCompacting) return summarize(model, context, options);
		const missing = rules.required.filter((tool) => !session.getToolDefinition(tool));
		if (missing.length > 0) throw new Error(`It was not asked, for lack of the node's tools: ${missing.join(", ")}.`);
		transcript.request = "withheld";
		await admit();
		transcript.request = "sent";
		return streamFunction(model, context, options);
	};
	return summarize;
}

/** A compaction takes one or two requests. Each reply is stored as it comes, and answers the same request on a resume. */
function summarizer(send: StreamFn, transcript: Transcript, admit: () => Promise<void>): StreamFn {
	return async (model, context, options) => {
		const texts = context.messages.map(({ content }) => textOf(content));
		const request = createHash("sha256").update(JSON.stringify(texts)).digest("hex");
		for (const entry of [...transcript.history, ...transcript.entries]) {
			if (entry.type !== "summary" || entry.request !== request || entry.message.stopReason !== "stop") continue;
			const stream = createAssistantMessageEventStream();
			stream.push({ type: "done", reason: "stop", message: entry.message });
			return stream;
		}
		await admit();
		// Pi resolves credentials itself for a stream function that it does not know. Passed on, an OAuth token
		// would be taken for an API key.
		const stream = await send(model, context, { ...options, apiKey: undefined, headers: undefined, env: undefined });
		transcript.note({ type: "summary", request, message: await stream.result() });
		return stream;
	};
}
