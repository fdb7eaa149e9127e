import type { Json, JsonObject } from "../plan/json.ts";
import type { AgentTask, CommandTask, FunctionTask } from "../plan/task.ts";
import { targetName } from "../plan/walk.ts";
import { timeoutOf } from "./attempts.ts";
import { targetsOf } from "./blocks/graph-index.ts";
import type { AgentSetup, Fact, LogRecord } from "./events.ts";
import { timeLimitOf } from "./limits.ts";
import type { AttemptState, Conversation, RunState, Visit } from "./state.ts";

/** A fact that is to be reported at a set time. */
export type Timer = { due: number; fact: Fact };

/** Prompts and messages are given as the sequence numbers of the events whose bodies they are. */
export type Work = {
	visit: string;
	node: string;
	attempt: number;
	ordinal: number;
	contract: JsonObject | undefined;
} & (
	| { kind: "function"; task: FunctionTask; input: Json | undefined }
	| { kind: "command"; task: CommandTask; argv: string[]; recorded: number[] }
	| {
			kind: "agent";
			task: AgentTask;
			setup?: AgentSetup;
			targets?: string[];
			prompt: number;
			history: number[];
			recorded: number[];
	  }
);

/** What should be going on outside for one visit. Whatever is going on and is not named here should end. */
export type Effects = { visit: string; work: Work | undefined; timer: Timer | undefined };

/** Open effects follow from the state alone, so a start, a resume and a recovery are all the same to the runtime. */
export function effectsOf(state: RunState, path: string): Effects {
	const visit = state.visits.get(path);
	const isWorking = visit && state.inFlight.has(visit) && !visit.attempt?.cancelled;
	return {
		visit: path,
		work: isWorking ? workOf(state, visit) : undefined,
		timer: visit && state.status === "running" ? timerOf(state, visit, isWorking) : undefined,
	};
}

/** Timeouts run on the run's active time, and a backoff on the wall clock. */
function timerOf(state: RunState, visit: Visit, isWorking: boolean | undefined): Timer | undefined {
	const { path, graph, attempt: latest } = visit;
	const whenActive = (activeMs: number): number => state.at + activeMs - state.activeMs;
	if (graph) {
		const limit = timeLimitOf(state, visit);
		return (
			limit && { due: whenActive(graph.meter.startedMs + limit.max), fact: { type: "time_limit_reached", graph: path } }
		);
	}
	if (!latest) return undefined;
	const about = { type: "timer_fired", visit: path, attempt: latest.number } as const;
	if (visit.phase === "backoff") return { due: visit.due as number, fact: { ...about, timer: "backoff" } };
	const timeoutMs = isWorking ? timeoutOf(state, visit) : undefined;
	return timeoutMs === undefined
		? undefined
		: { due: whenActive(latest.startedMs + timeoutMs), fact: { ...about, timer: "timeout" } };
}

function workOf(state: RunState, visit: Visit): Work {
	const { number: attempt, ordinal, conversation, argv = [] } = visit.attempt as AttemptState;
	const { body: task, contract, id } = visit.node;
	const { path, address: node, input } = visit;
	if (task.kind === "function") return { visit: path, node, attempt, ordinal, contract, kind: task.kind, task, input };
	const { prompt, messages, start } = conversation as Conversation;
	const common = { visit: path, node, attempt, ordinal, contract, recorded: messages.slice(start) };
	if (task.kind === "command") return { ...common, kind: task.kind, task, argv };
	const exits = (task as AgentTask).session && visit.parent?.graph?.index.get(id);
	const targets = exits && [...new Set(targetsOf(exits).map(targetName))];
	const history = messages.slice(0, start);
	return { ...common, kind: "agent", task: task as AgentTask, setup: state.agents[node], targets, prompt, history };
}

/** The visits whose effects a record can have changed, so that the cost of a record does not grow with a fan-out. */
export function touchedBy(state: RunState, { events }: LogRecord): Iterable<string> {
	const paths = new Set<string>();
	for (const event of events) {
		switch (event.type) {
			case "run_resumed":
				return state.visits.keys();
			// These can start the run's active time again, which moves every graph's deadline.
			case "answer_given":
			case "goto_requested":
			case "run_waiting":
				for (const { path } of state.blocks) paths.add(path);
				break;
			case "block_started":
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
