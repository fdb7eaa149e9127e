import type { AgentTask, Task } from "../plan/task.ts";
import { plural } from "../plan/text.ts";
import { countedAs } from "./attempt-state.ts";
import type { Draft } from "./draft.ts";
import { fail, succeed } from "./endings.ts";
import type { AttemptResult, AttemptStarted, Failure } from "./events.ts";
import { mayStart, settlingAround } from "./halt.ts";
import { SPEND, spendOver, within } from "./limits.ts";
import { promptFor, render, retryPromptFor } from "./prompt.ts";
import { ask, askAboutDoubt } from "./questions.ts";
import type { AttemptState, RunState, Visit } from "./state.ts";
import { mustWaitToSpeak, threadOf } from "./threads.ts";
import { missingRead } from "./writes.ts";

const TO_GO_ON = [...SPEND, "activeMs"] as const;
const TO_START = [...TO_GO_ON, "attempts"] as const;
/** In a dry run nothing takes time or money, so no other limit need ever end a loop. */
const MAX_DRY_ATTEMPTS = 100;

/** Starts the task's next attempt, unless a limit forbids it. */
export function startAttempt(draft: Draft, visit: Visit, task: Task): void {
	if (mustWaitToSpeak(draft.state, visit) || !within(draft, visit, TO_START)) return;
	const attempt = (visit.attempt?.number ?? 0) + 1;
	if (draft.state.launch.dryRun && (draft.state.ordinals.get(countedAs(visit)) ?? 0) >= MAX_DRY_ATTEMPTS) {
		const message = `The dry run came to ${visit.address} ${MAX_DRY_ATTEMPTS} times and found no way out of its loop. Give the answers that end it with --script.`;
		draft.emit({ type: "attempt_started", visit: visit.path, attempt });
		fail(draft, visit, { code: "DRY_RUN_LOOPS", message, fatal: true, repeats: true });
		return;
	}
	if (task.kind === "agent") {
		startAgent(draft, visit, task, attempt);
		return;
	}
	const started: AttemptStarted = { type: "attempt_started", visit: visit.path, attempt };
	if (task.kind === "command") started.argv = task.argv.map((argument) => render(argument, visit));
	draft.emit(started);
	const missing = missingRead(visit, visit.node.input);
	if (missing) fail(draft, visit, { ...missing, code: "MISSING_INPUT", repeats: true });
	else if (task.kind === "set") succeed(draft, visit);
	else if (task.kind === "question") ask(draft, visit, task);
}

function startAgent(draft: Draft, visit: Visit, task: AgentTask, attempt: number): void {
	const started = { type: "attempt_started", visit: visit.path, attempt } as const;
	// Only a reopened visit still carries its failure.
	if (visit.failure?.unfinished) {
		draft.emit({ ...started, continues: true });
		return;
	}
	if (task.retryPrompt && canFollow(visit, task)) {
		draft.emit({ ...started, follows: true, body: retryPromptFor(visit, task, task.retryPrompt) });
		return;
	}
	const body = promptFor(draft.state, visit, task);
	draft.emit("prompt" in body ? { ...started, body } : started);
	if ("code" in body) fail(draft, visit, body);
}

/** A conversation that timed out is not worth keeping, unless it is someone's memory. */
function canFollow({ retried, attempt }: Visit, { thread }: AgentTask): boolean {
	const { messages = [], start = 0 } = attempt?.conversation ?? {};
	return retried !== undefined && messages.length > start && (retried.code !== "NODE_TIMEOUT" || thread !== undefined);
}

/** Goes on with a task that was interrupted, or whose backoff is over. */
export function advanceTask(draft: Draft, visit: Visit, task: Task): void {
	const wasLaunched = visit.phase === "interrupted" && visit.attempt?.conversation?.messages.length;
	if (task.kind === "command" && !task.idempotent && wasLaunched) askAboutDoubt(draft, visit);
	else if (!mayStart(draft.state)) return;
	else if (visit.phase === "due") {
		if (!settlingAround(visit)) startAttempt(draft, visit, task);
	} else if (visit.phase === "interrupted" && !mustWaitToSpeak(draft.state, visit) && within(draft, visit, TO_GO_ON)) {
		draft.emit({ type: "attempt_resumed", visit: visit.path });
	}
}

/** A result that comes after an interruption is kept, since it is paid for. A failure then is taken for its effect. */
export function finishAttempt(draft: Draft, visit: Visit, result: AttemptResult): void {
	const cancelled = visit.attempt?.cancelled;
	// Whoever waited to speak may be in any block.
	if (threadOf(draft.state, visit)) draft.wakeAll();
	draft.wake(settlingAround(visit));
	if (visit.phase === "cancelled") {
		if (draft.state.abandoned.size === 0) draft.wakeAll();
	} else if (cancelled?.failure) fail(draft, visit, cancelled.failure);
	else if ("output" in result) succeed(draft, visit, result.said);
	else if ("failure" in result && !cancelled) fail(draft, visit, result.failure);
	else draft.wake(visit);
}

/** A request is held back when it would pass the node's turns, or when the run has overspent. */
export function beforeTurn(draft: Draft, visit: Visit): void {
	const max = (visit.node.body as AgentTask).caps.turns;
	if (max !== undefined && (visit.attempt as AttemptState).usage.turns >= max) {
		const message = `The agent needs more than the ${plural(max, "turn")} that the node allows.`;
		interrupt(draft, visit, { code: "NODE_MAX_TURNS", message, unfinished: true });
	} else if (!within(draft, visit, SPEND)) interrupt(draft, visit);
}

/** When the run overspends, requests in flight are left to finish: they are paid for either way. */
export function afterTurn(draft: Draft, visit: Visit): void {
	if (!within(draft, visit, SPEND)) return;
	const { caps } = visit.node.body as AgentTask;
	for (const [measure, code] of NODE_CAPS) {
		const max = caps[measure];
		const spent = max !== undefined && spendOver((visit.attempt as AttemptState).usage, measure, max);
		if (!spent) continue;
		const message = `The attempt has used ${spent}, and the node allows ${measure === "costUsd" ? "$" : ""}${max}.`;
		interrupt(draft, visit, { code, message, unfinished: true });
	}
}

const NODE_CAPS = [
	["costUsd", "NODE_MAX_COST"],
	["tokens", "NODE_MAX_TOKENS"],
] as const;

export function timeoutOf(state: RunState, { node }: Visit): number | undefined {
	return (node.body.kind === "agent" ? state.timeoutMs : undefined) ?? node.timeoutMs;
}

export function timeOut(draft: Draft, visit: Visit): void {
	const message = `The attempt took longer than ${timeoutOf(draft.state, visit)} ms.`;
	const { fatalTimeout } = visit.node;
	const ending = fatalTimeout
		? ({ code: fatalTimeout, fatal: true } as const)
		: ({ code: "NODE_TIMEOUT", retryable: true } as const);
	interrupt(draft, visit, { ...ending, message, unfinished: true });
}

function interrupt(draft: Draft, visit: Visit, failure?: Failure): void {
	if (visit.attempt?.cancelled) return;
	draft.emit({ type: "attempt_cancelled", visit: visit.path, failure });
}
