import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { BranchSummaryEntry, CompactionEntry, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type AgentAttempt, type Entry, isLost, openCalls, Transcript } from "../../commands/speaking.ts";
import type { Session } from "../seat.ts";

/**
 * Copies what a node adds to the live conversation into its transcript, which then reads like that of a session of the
 * run's own. Pi's system messages stay behind: they describe the person's session, and another writes its own.
 */
export class Mirror {
	readonly transcript: Transcript;
	readonly #ctx: Session["ctx"];
	#seen: string | null = null;

	constructor(attempt: AgentAttempt, { ctx }: Session) {
		this.transcript = new Transcript(attempt, ctx.cwd);
		this.#ctx = ctx;
	}

	/**
	 * Whether the run can go on in the live conversation: that holds the last thing that the run recorded, and a result
	 * for each of its calls. Such a result, as Pi gives to a call that was cancelled, is taken into the transcript.
	 */
	rejoin(): boolean {
		const { transcript } = this;
		const last = [...transcript.history, ...transcript.entries].map(markOf).findLast(Boolean);
		if (!last) return true;
		const branch = this.#ctx.sessionManager.getBranch();
		const at = branch.findLastIndex((entry) => entry.id === last || markOf(entry as Entry) === last);
		if (at < 0) return false;
		for (const { call } of openCalls(transcript)) {
			const result = branch.slice(at).find((entry) => answers(entry, call.id));
			if (!result) return false;
			this.#copy(result);
		}
		return true;
	}

	/** What the conversation has gained so far is not the node's. */
	skip(): void {
		this.#seen = this.#ctx.sessionManager.getLeafId();
	}

	catchUp(): void {
		const { sessionManager } = this.#ctx;
		const fresh: SessionEntry[] = [];
		let entry = sessionManager.getLeafEntry();
		for (; entry && entry.id !== this.#seen; entry = sessionManager.getEntry(entry.parentId ?? "")) fresh.push(entry);
		this.skip();
		for (const each of fresh.reverse()) this.#copy(each);
	}

	/** The summary takes the place of all that the run has said, wherever the run goes on. */
	fold(entry: BranchSummaryEntry): void {
		this.#pay(entry);
		this.transcript.manager.appendCompaction(entry.summary, null, entry.usage?.input ?? 0);
		this.transcript.catchUp();
	}

	#copy(entry: SessionEntry): void {
		const { manager } = this.transcript;
		// It covers the person's messages too, so only its cost is the run's.
		if (entry.type === "compaction") this.#pay(entry);
		else if (entry.type === "custom_message") manager.appendCustomMessageEntry(entry.customType, entry.content, false);
		else if (entry.type === "message" && isSpoken(entry.message)) manager.appendMessage(entry.message);
		this.transcript.catchUp();
	}

	#pay({ id, summary, usage }: BranchSummaryEntry | CompactionEntry): void {
		const { api = "", provider = "", id: model = "" } = this.#ctx.model ?? {};
		const content = [{ type: "text" as const, text: summary }];
		const reply = { api, provider, model, content, usage: usage ?? FREE, timestamp: Date.now() };
		this.transcript.note({
			type: "summary",
			request: id,
			message: { ...reply, role: "assistant", stopReason: "stop" },
		});
	}
}

const NONE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const FREE = { ...NONE, totalTokens: 0, cost: { ...NONE, total: 0 } };

type Spoken = Extract<AgentMessage, { role: "user" | "assistant" | "toolResult" }>;

function isSpoken(message: AgentMessage): message is Spoken {
	return message.role === "user" || message.role === "assistant" || message.role === "toolResult";
}

function answers(entry: SessionEntry, call: string): boolean {
	return entry.type === "message" && entry.message.role === "toolResult" && entry.message.toolCallId === call;
}

/** What a recorded entry and its original have in common. */
function markOf(entry: Entry): string | undefined {
	if (entry.type === "summary") return entry.request;
	if (entry.type !== "message" || !isSpoken(entry.message)) return undefined;
	const { message } = entry;
	if (message.role === "assistant" && isLost(message)) return undefined;
	return `${message.role} ${message.timestamp} ${message.role === "toolResult" ? message.toolCallId : ""}`;
}
