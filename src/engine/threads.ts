import type { Task } from "../plan/task.ts";
import { holderOf } from "./records.ts";
import type { RunState, Visit } from "./state.ts";

/** A conversation that outlasts a visit: its messages, as sequence numbers, and the last visit to speak in it. */
export type Thread = { messages: number[]; speaker: Visit | undefined };

/** The thread that the visit speaks on, if it has one. One that nobody has used yet is as good as none, so it is simply made. */
export function threadOf(state: RunState, visit: Visit): Thread | undefined {
	const { body } = visit.node;
	if (body.kind !== "agent") return undefined;
	if (body.session) return state.session;
	if (body.thread === undefined) return undefined;
	const holder = holderOf(visit, body.threadScope ?? "");
	holder.threads ??= new Map();
	const thread = holder.threads.get(body.thread) ?? { messages: [], speaker: undefined };
	holder.threads.set(body.thread, thread);
	return thread;
}

/** One visit at a time speaks on a thread. One whose retry carries on the conversation keeps its turn meanwhile. */
export function mustWaitToSpeak(state: RunState, visit: Visit): boolean {
	const speaker = threadOf(state, visit)?.speaker;
	if (!speaker || speaker === visit) return false;
	const task = speaker.node.body as Extract<Task, { kind: "agent" }>;
	const isRetrying = task.retryPrompt !== undefined && (speaker.phase === "backoff" || speaker.phase === "due");
	return state.inFlight.has(speaker) || speaker.phase === "interrupted" || isRetrying;
}
