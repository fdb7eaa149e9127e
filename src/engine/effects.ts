import type { Json } from "../plan/json.ts";
import type { AgentTask, FunctionTask } from "../plan/task.ts";
import { timeoutOf } from "./attempts.ts";
import { evaluate } from "./evaluate.ts";
import type { AgentSetup, Fact, LogRecord } from "./events.ts";
import { limitOn } from "./limits.ts";
import { type RunState, read, type Visit } from "./state.ts";

/** A fact that is to be reported at a set time. */
export type Timer = { due: number; fact: Fact };

export type Work = { visit: string; node: string; attempt: number; ordinal: number } & (
	| { task: FunctionTask; input: Json | undefined }
	/** The prompt and the messages are given as the sequence numbers of the events whose bodies they are. */
	| { task: AgentTask; setup: AgentSetup | undefined; prompt: number; history: number[]; recorded: number[] }
);

/** What should be going on outside for one visit. Whatever is going on and is not named here should end. */
export type Effects = { visit: string; work: Work | undefined; timer: Timer | undefined };

/** Open effects follow from the state alone, so a start, a resume and a recovery are all the same to the runtime. */
export function effectsOf(state: RunState, path: string): Effects {
	const visit = state.visits.get(path);
	const effects: Effects = { visit: path, work: undefined, timer: undefined };
	if (!visit?.attempt || state.status !== "running") return effects;
	const { number: attempt, startedMs, cancelled } = visit.attempt;
	if (visit.phase === "backoff") {
		effects.timer = { due: visit.due as number, fact: { type: "timer_fired", timer: "backoff", visit: path, attempt } };
	} else if (visit.phase === "running" && !cancelled) {
		effects.work = workOf(state, visit);
		const timeoutMs = timeoutOf(state, visit);
		if (timeoutMs !== undefined) {
			const due = state.at + startedMs + timeoutMs - state.activeMs;
			effects.timer = { due, fact: { type: "timer_fired", timer: "timeout", visit: path, attempt } };
		}
	}
	return effects;
}

function workOf(state: RunState, visit: Visit): Work {
	const { number: attempt, ordinal, conversation } = visit.attempt as NonNullable<Visit["attempt"]>;
	const { path, address: node } = visit;
	if (!conversation) {
		const input = visit.node.input && evaluate(visit.node.input, (ref) => read(visit, ref, "keep"));
		return { visit: path, node, attempt, ordinal, task: visit.node.body as FunctionTask, input };
	}
	const { prompt, messages, start } = conversation;
	const [history, recorded] = [messages.slice(0, start), messages.slice(start)];
	const task = visit.node.body as AgentTask;
	return { visit: path, node, attempt, ordinal, task, setup: state.agents[node], prompt, history, recorded };
}

/** The run's own timer, for when its active time is up. */
export function runTimerOf(state: RunState): Timer | undefined {
	if (state.status !== "running") return undefined;
	const limit = (state.halting?.status ?? "suspended") === "suspended" ? limitOn(state, "activeMs") : undefined;
	return limit && { due: state.at + limit.max - state.activeMs, fact: { type: "time_limit_reached" } };
}

/** The visits whose effects a record can have changed, so that the cost of a record does not grow with a fan-out. */
export function touchedBy(state: RunState, { events }: LogRecord): Iterable<string> {
	const paths = new Set<string>();
	for (const event of events) {
		switch (event.type) {
			case "run_resumed":
				return state.visits.keys();
			case "attempt_started":
				if (state.visits.has(event.visit)) paths.add(event.visit);
				break;
			case "attempt_resumed":
			case "attempt_cancelled":
			case "attempt_finished":
			case "visit_cancelled":
				paths.add(event.visit);
				break;
		}
	}
	return paths;
}
