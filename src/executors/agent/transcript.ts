import { createHash } from "node:crypto";
import type { AssistantMessage, Usage } from "@earendil-works/pi-ai";
import { type SessionEntry, SessionManager } from "@earendil-works/pi-coding-agent";
import type { Message, Turn } from "../../engine/events.ts";
import type { AgentAttempt } from "../attempt.ts";
import { type Delegated, type Entry, isLost, type Note, type PiEntry, packSystem, unpackSystem } from "./entries.ts";

/** The empty message that sets a rebuilt session going. It is taken out again as soon as the session holds it. */
export const RESUME = "graphlog-resume";

type Heading = Omit<Message, "body">;

/** Keeps the log and a Pi session's entries in step: it rebuilds the one from the other, then records what is added. */
export class Transcript {
	readonly manager: SessionManager;
	/** What the thread held before this attempt. */
	readonly history: Entry[];
	/** This attempt's own entries, exactly as a resume would find them. */
	readonly entries: Entry[];
	/** Aborts when the attempt is cancelled, or when the log fails. */
	readonly signal: AbortSignal;
	readonly #attempt: AgentAttempt;
	readonly #broken = new AbortController();
	readonly #unrecorded = new Set<string>();
	#seen: string | null;
	#writes: Promise<unknown> = Promise.resolve();
	/** What became of the request that Pi's next assistant message answers. */
	request: "sent" | "withheld" | undefined;

	constructor(attempt: AgentAttempt, cwd: string) {
		this.#attempt = attempt;
		this.history = attempt.history as unknown as Entry[];
		this.entries = [...attempt.recorded] as unknown as Entry[];
		this.signal = AbortSignal.any([attempt.signal, this.#broken.signal]);
		const entries = sessionEntries([...this.history, ...this.entries]);
		this.manager = SessionManager.inMemory(cwd, { id: sessionId(attempt) }, entries);
		this.#seen = this.manager.getLeafId();
	}

	/** Records what the session has gained, without waiting for it to be stored. */
	catchUp(): void {
		const leaf = this.manager.getLeafEntry();
		// Left in, it would count as the start of a turn, and a compaction would divide the conversation there.
		if (leaf?.type === "custom_message" && leaf.customType === RESUME) this.manager.branch(leaf.parentId as string);
		const fresh: SessionEntry[] = [];
		let entry = this.manager.getLeafEntry();
		for (; entry && entry.id !== this.#seen; entry = this.manager.getEntry(entry.parentId ?? "")) fresh.push(entry);
		this.#seen = this.manager.getLeafId();
		for (const each of fresh.reverse()) {
			const heading = this.#headingOf(each);
			if (heading) this.#record(heading, this.#pack(each));
			else this.#unrecorded.add(each.id);
		}
	}

	note(note: Note): void {
		this.catchUp();
		if (note.type !== "summary") this.#record({ role: "note", name: note.type }, note);
		else this.#record({ role: "note", name: "compaction", turn: turnOf(note.message) }, note);
	}

	/** Records an entry of a delegate's conversation. Like `stored`, it never rejects. */
	relay(heading: Heading, entry: Delegated): Promise<void> {
		this.#record(heading, entry);
		return this.stored();
	}

	/** Never rejects: when a write fails, `signal` is aborted. */
	async stored(): Promise<void> {
		await this.#writes;
	}

	async requestTurn(): Promise<void> {
		if (!this.signal.aborted) this.#await(this.#attempt.requestTurn());
		await this.#writes;
	}

	/** Resolves when everything is stored, and throws the log's own error when it is not. */
	async close(): Promise<void> {
		this.catchUp();
		await this.#writes;
		this.#broken.signal.throwIfAborted();
	}

	#record(heading: Heading, entry: Entry): void {
		if (this.#broken.signal.aborted) return;
		const body = JSON.parse(JSON.stringify(entry));
		this.entries.push(body);
		this.#await(this.#attempt.record({ ...heading, body }));
	}

	#await(write: Promise<void>): void {
		this.#writes = Promise.all([this.#writes, write.catch((error) => this.#broken.abort(error))]);
	}

	/** How the log lists an entry, or `undefined` for one that is not part of the conversation. */
	#headingOf(entry: SessionEntry): Heading | undefined {
		switch (entry.type) {
			case "message":
				break;
			case "compaction":
				// Pi's own summaries are paid for as their requests end; an extension's come only with the entry.
				return { role: "note", name: "compacted", ...paid("extension", entry.fromHook ? entry.usage : undefined) };
			case "custom_message":
				return { role: "note", name: entry.customType };
			case "custom":
			case "context_edit":
				return { role: "note", name: entry.type };
			default:
				return undefined;
		}
		const { message } = entry;
		switch (message.role) {
			case "assistant":
				return this.#assistantHeading(message);
			case "toolResult":
				// An error that follows a cancellation says nothing of what the call did, so the call stays open.
				if (message.isError && this.signal.aborted && !isPaid(message.usage)) return undefined;
				return { role: "tool", name: message.toolName, ...paid(message.toolName, message.usage) };
			default:
				return { role: message.role === "system" ? "system" : "user" };
		}
	}

	#assistantHeading(message: AssistantMessage): Heading | undefined {
		const { request } = this;
		this.request = undefined;
		const cancelled = request === "withheld" || (this.signal.aborted && isLost(message));
		if (cancelled && !isPaid(message.usage)) return undefined;
		return request === "sent" ? { role: "assistant", turn: turnOf(message) } : { role: "assistant" };
	}

	#pack(entry: SessionEntry): PiEntry {
		const own = this.#attempt.prompt.system;
		if (entry.type === "message" && entry.message.role === "system") {
			const { message, ...rest } = entry;
			return { ...rest, type: "system", system: packSystem(message, own) };
		}
		if (entry.type !== "compaction") return entry;
		const { systemMessage, ...rest } = entry;
		const branch = this.manager.getBranch();
		const kept = branch.slice(branch.findIndex(({ id }) => id === entry.firstKeptEntryId));
		const firstKeptEntryId = kept.find(({ id }) => !this.#unrecorded.has(id))?.id ?? entry.id;
		return { ...rest, firstKeptEntryId, system: systemMessage && packSystem(systemMessage, own) };
	}
}

/** A conversation never branches, so each entry's parent is the recorded one before it. */
function sessionEntries(entries: Entry[]): SessionEntry[] {
	const chain: SessionEntry[] = [];
	for (const entry of entries) {
		if ("id" in entry) chain.push({ ...unpack(entry), parentId: chain.at(-1)?.id ?? null });
	}
	return chain;
}

function unpack(entry: PiEntry): SessionEntry {
	if (entry.type === "system") {
		const { system, ...rest } = entry;
		return { ...rest, type: "message", message: unpackSystem(system) };
	}
	if (entry.type !== "compaction") return entry;
	const { system, ...rest } = entry;
	return { ...rest, systemMessage: system && unpackSystem(system) };
}

/** Providers key their prompt caches on it, so a conversation keeps it from visit to visit and across resumes. */
function sessionId({ runId, visit, task, history }: AgentAttempt): string {
	const opener = (history as unknown as Entry[]).find((entry) => entry.type === "thread_opened")?.visit ?? visit;
	const isGraphThread = task.thread !== undefined && task.threadScope === undefined;
	const conversation = isGraphThread ? [visit.replace(/[^/]*$/, ""), task.thread] : [opener];
	const hash = createHash("sha256").update(JSON.stringify(task.session ? [runId] : [runId, ...conversation]));
	return hash.digest("hex").replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}

function turnOf(message: AssistantMessage): Turn {
	const turn = spendOf(`${message.provider}/${message.model}`, message.usage);
	return isLost(message) ? { ...turn, error: message.errorMessage ?? message.stopReason } : turn;
}

function spendOf(model: string, { input, cacheRead, cacheWrite, output, cost }: Usage): Turn {
	return { model, inputTokens: input + cacheRead + cacheWrite, outputTokens: output, costUsd: cost.total };
}

function isPaid(usage: Usage | undefined): usage is Usage {
	return usage !== undefined && usage.input + usage.cacheRead + usage.cacheWrite + usage.output + usage.cost.total > 0;
}

/** For tools and extensions that report calling a model themselves. */
function paid(by: string, usage: Usage | undefined): { turn?: Turn } {
	return isPaid(usage) ? { turn: spendOf(by, usage) } : {};
}
