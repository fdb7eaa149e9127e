import { afterTurn, beforeTurn, finishAttempt, timeOut } from "./attempts.ts";
import { Draft } from "./draft.ts";
import type { Fact, LogRecord, RunStarted } from "./events.ts";
import { halt, interruptAll } from "./halt.ts";
import { checkOverrides, limitFailure, timeLimitOf } from "./limits.ts";
import { goTo, pause, resume, stop } from "./operator.ts";
import { accept, answer, fallBack } from "./questions.ts";
import { settle, start } from "./schedule.ts";
import { initialState, type RunState } from "./state.ts";

/** The state after a fact, and the record to store. A fact that no longer matters gives a record with no events. */
export type Decided = { state: RunState; record: LogRecord };

/**
 * Works out all that follows from a fact at time `at`, and applies it to `state`, which is absent only for
 * `run_started`. A request that cannot be granted throws a `Refusal`, and then nothing has changed.
 */
export function decide(previous: RunState | undefined, fact: Fact, at: number): Decided {
	const state = previous ?? initialState(fact as RunStarted, at);
	const seq = state.seq + 1;
	const draft = new Draft(state, at);
	react(draft, fact);
	if (draft.events.length > 0) settle(draft);
	return { state, record: { seq, at, events: draft.events } };
}

function react(draft: Draft, fact: Fact): void {
	const { state } = draft;
	switch (fact.type) {
		case "run_started":
			checkOverrides(state.limits, fact.limits);
			draft.emit(fact);
			start(draft, state.root);
			break;
		case "run_resumed":
			resume(draft, fact);
			break;
		case "pause_requested":
			pause(draft, fact);
			break;
		case "stop_requested":
			stop(draft, fact);
			break;
		case "goto_requested":
			goTo(draft, fact);
			break;
		case "answer_given": {
			const accepted = accept(state, fact.answer);
			draft.emit(fact);
			answer(draft, fact.by, accepted);
			break;
		}
		case "run_continued":
			if (!state.yielded) break;
			draft.emit(fact);
			draft.wakeAll();
			break;
		case "owner_lost":
			recover(draft, fact);
			break;
		case "time_limit_reached": {
			const block = state.visits.get(fact.graph);
			const limit = block && timeLimitOf(state, block);
			if (!limit) break;
			draft.emit(fact);
			halt(draft, "failed", limitFailure(limit, `${fact.graph || "The run"} has used up its active time`));
			interruptAll(draft);
			break;
		}
		default:
			reactToAttempt(draft, fact);
	}
}

/** Whatever the dead owner had in flight is interrupted. The run goes no further until it is resumed. */
function recover(draft: Draft, fact: Fact): void {
	if (draft.state.status !== "running") return;
	const inFlight = [...draft.state.inFlight];
	draft.emit(fact);
	halt(draft, "suspended");
	for (const visit of inFlight) finishAttempt(draft, visit, { interrupted: true });
	draft.wakeAll();
}

/** The phase that each of these timers ends. */
const AWAITED = { backoff: "backoff", question: "asking" } as const;

function reactToAttempt(draft: Draft, fact: Extract<Fact, { attempt: number }>): void {
	const { state } = draft;
	const visit = state.visits.get(fact.visit);
	if (visit?.attempt?.number !== fact.attempt) return;
	const awaited = fact.type === "timer_fired" && fact.timer !== "timeout" ? AWAITED[fact.timer] : undefined;
	if (awaited ? visit.phase !== awaited : !state.inFlight.has(visit)) return;
	draft.emit(fact);
	if (fact.type === "attempt_finished") finishAttempt(draft, visit, fact);
	else if (fact.type === "turn_requested") beforeTurn(draft, visit);
	else if (fact.type === "message_recorded") {
		if (fact.turn) afterTurn(draft, visit);
	} else if (fact.timer === "backoff") draft.wake(visit.phase === "queued" ? visit.parent : visit);
	else if (fact.timer === "timeout") timeOut(draft, visit);
	else
		fallBack(draft, visit, {
			code: "NODE_TIMEOUT",
			message: "Nobody answered in time, and the question has no default.",
		});
}
