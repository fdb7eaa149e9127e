import type { Json, JsonObject } from "../plan/json.ts";
import type { AgentTask, CommandTask, FunctionTask, GitTask } from "../plan/task.ts";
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
	| ({ copies: string[]; recorded: number[] } & (
			| { kind: "command"; task: CommandTask; argv: string[] }
			| { kind: "git"; task: GitTask; input: Json | undefined; branch: string | undefined }
			| { kind: "agent"; task: AgentTask; setup?: AgentSetup; targets?: string[]; prompt: number; history: number[] }
	  ))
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
		timer:
			visit && (state.status === "running" || state.status === "waiting")
				? timerOf(state, visit, isWorking)
				: undefined,
	};
}

/** Timeouts run on the run's active time, and a backoff on the wall clock. */
function timerOf(state: RunState, visit: Visit, isWorking: boolean | undefined): Timer | undefined {
	const { path, meter, attempt: latest } = visit;
	const whenActive = (activeMs: number): number => state.at + activeMs - state.activeMs;
	if (meter) {
		const limit = timeLimitOf(state, visit);
		return limit && { due: whenActive(meter.startedMs + limit.max), fact: { type: "time_limit_reached", graph: path } };
	}
	if (!latest) return undefined;
	const about = { type: "timer_fired", visit: path, attempt: latest.number } as const;
	if (visit.phase === "backoff") return { due: visit.due as number, fact: { ...about, timer: "backoff" } };
	const due = state.questions.get(path)?.due;
	if (due !== undefined) return { due, fact: { ...about, timer: "question" } };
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
	const common = {
		visit: path,
		node,
		attempt,
		ordinal,
		contract,
		copies: copiesAround(state, visit),
		recorded: messages.slice(start),
	};
	if (task.kind === "command") return { ...common, kind: task.kind, task, argv };
	if (task.kind !== "agent") {
		const landed =
			task.kind === "land" ? [...(visit.parent?.children?.all ?? [])].filter((each) => each !== visit) : undefined;
		return {
			...common,
			kind: "git",
			task: task as GitTask,
			input: landed?.map((each) => each.path) ?? input,
			branch: state.branch,
		};
	}
	const exits = task.session && visit.parent?.graph?.index.get(id);
	const targets = exits && [...new Set(targetsOf(exits).map(targetName))];
	const history = messages.slice(0, start);
	return { ...common, kind: "agent", task, setup: state.agents[node], targets, prompt, history };
}

function copiesAround(state: RunState, visit: Visit): string[] {
	const { parent, path } = visit;
	if (!parent) return state.launch.worktree ? [""] : [];
	const outer = copiesAround(state, parent);
	return parent.landings && visit.node.body.kind !== "land" ? [...outer, path] : outer;
}

/** The visits whose effects a record can have changed, so that the cost of a record does not grow with a fan-out. */
export function touchedBy(state: RunState, { events }: LogRecord): Iterable<string> {
	const paths = new Set<string>();
	for (const event of events) {
		switch (event.type) {
			case "run_resumed":
				return state.visits.keys();
			// These can start the run's active time again, which moves every graph's deadline.
			case "goto_requested":
			case "run_waiting":
			case "question_answered":
				for (const { path, meter } of state.blocks) if (meter) paths.add(path);
				if ("visit" in event) paths.add(event.visit);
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
