import type { StreamFn } from "@earendil-works/pi-agent-core";
import { type AgentSession, estimateTokens, generateSummary } from "@earendil-works/pi-coding-agent";
import type { Failure } from "../../engine/events.ts";
import { messageOf } from "../../plan/refusal.ts";
import type { Transcript } from "./transcript.ts";

/**
 * Replaces the whole conversation with a summary, unless nothing has been answered since the last one. Pi's own
 * compaction would keep the recent turns, and refuse a short conversation.
 */
export async function collapse(
	session: AgentSession,
	transcript: Transcript,
	summarize: StreamFn,
): Promise<Failure | undefined> {
	const { model, thinkingLevel, settingsManager } = session;
	const messages = session.messages.filter(({ role }) => role !== "system");
	if (!model || !messages.some(({ role }) => role === "assistant")) return undefined;
	// The reserve, key, headers, focus and earlier summary are left out: the last is among the messages.
	const none = undefined;
	const [{ signal }, retry] = [transcript, settingsManager.getRetrySettings()];
	let summary: string;
	try {
		summary = await generateSummary(
			messages,
			model,
			none,
			none,
			none,
			signal,
			none,
			none,
			thinkingLevel,
			summarize,
			none,
			retry,
		);
	} catch (error) {
		const message = `The conversation could not be collapsed: ${messageOf(error)}`;
		return { code: "AGENT_FAILED", message, retryable: true, unfinished: true };
	}
	transcript.manager.appendCompaction(
		summary,
		null,
		messages.reduce((sum, each) => sum + estimateTokens(each), 0),
	);
	transcript.catchUp();
	session.refreshContext();
	return undefined;
}
