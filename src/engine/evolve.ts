import type { Json } from "../plan/json.ts";
import type { GraphBlock, Node } from "../plan/plan.ts";
import { Refusal } from "../plan/refusal.ts";
import { addressOf } from "../plan/walk.ts";
import {
	clearStep,
	commitStep,
	feedJoin,
	fireJoin,
	inheritedComments,
	newGraphState,
	resultOf,
} from "./blocks/graph-state.ts";
import {
	type AttemptStarted,
	LOG_FORMAT,
	type Logged,
	type RunEvent,
	type RunStarted,
	type Settings,
	type Turn,
} from "./events.ts";
import { forget, land, move } from "./phases.ts";
import {
	type AttemptState,
	type Conversation,
	graphOf,
	initialState,
	newVisit,
	noUsage,
	type RunState,
	type Usage,
	type Visit,
	visitAt,
} from "./state.ts";

type VisitEvent = Extract<RunEvent, { visit: string }>;
type BlockEvent = Extract<RunEvent, { block: string }>;

/**
 * Applies one event, changing `state` in place. It decides nothing, so a log stays readable whatever becomes of the
 * rules that wrote it. There is no state before a run's first event.
 */
export function evolve(previous: RunState | undefined, { seq, at, event }: Logged): RunState {
	const state = previous ?? begin(event, at);
	// The time between a dead owner's last event and the discovery of its death was not spent on the run.
	if (state.status === "running" && at > state.at && event.type !== "owner_lost") state.activeMs += at - state.at;
	state.seq = seq;
	state.at = at;
	if ("block" in event) evolveBlock(state, event);
	else if ("visit" in event) evolveVisit(state, event);
	else evolveRun(state, event);
	return state;
}

function begin(event: RunEvent, at: number): RunState {
	if (event.type !== "run_started") throw new Error(`A log begins with run_started, not with ${event.type}.`);
	checkFormat(event);
	return initialState(event, at);
}

export function checkFormat({ format, runId }: RunStarted): void {
	if (format <= LOG_FORMAT) return;
	const message = `Run ${runId} is in log format ${format}, and this release reads up to ${LOG_FORMAT}.`;
	throw new Refusal("LOG_NEWER", `${message} Upgrade pi-graphlog.`);
}

function evolveRun(state: RunState, event: Exclude<RunEvent, VisitEvent | BlockEvent>): void {
	switch (event.type) {
		case "run_started":
		case "run_resumed":
			applySettings(state, event);
			state.status = "running";
			state.halting = undefined;
			state.failure = undefined;
			state.yielded = false;
			break;
		case "answer_given":
		case "goto_requested":
			if (state.status === "waiting") state.status = "running";
			break;
		case "owner_lost":
			for (const visit of state.inFlight) land(state, visit);
			break;
		case "run_yielded":
		case "run_continued":
			state.yielded = event.type === "run_yielded";
			break;
		case "run_halting":
			state.halting = { status: event.status, failure: event.failure };
			break;
		case "run_waiting":
			state.status = "waiting";
			break;
		case "run_ended":
			state.status = event.status;
			state.failure = event.failure;
			state.halting = undefined;
			state.yielded = false;
			break;
	}
}

function applySettings(state: RunState, { limits, agents }: Settings): void {
	if (limits) state.limits = state.limits.map((limit) => ({ ...limit, max: limits[limit.name] ?? limit.max }));
	if (agents) state.agents = { ...state.agents, ...agents };
}

function evolveBlock(state: RunState, event: BlockEvent): void {
	const graph = graphOf(visitAt(state, event.block));
	switch (event.type) {
		case "step_committed":
			commitStep(graph);
			state.steps += 1;
			for (const visit of graph.step) forget(state, visit);
			clearStep(graph);
			break;
		case "step_discarded":
			for (const visit of graph.step) forget(state, visit);
			clearStep(graph);
			graph.joins.clear();
			break;
		case "branch_ended":
			graph.reachedEnd = true;
			break;
		case "join_fed":
			feedJoin(graph, event.join, event.source, event.visit);
			break;
		case "join_fired":
			fireJoin(graph, event.join);
			break;
	}
}

function evolveVisit(state: RunState, event: Exclude<VisitEvent, BlockEvent>): void {
	// A route is chosen after its visit's step is over, and is there only to be explained.
	if (event.type === "route_chosen") return;
	const visit = event.type === "visit_scheduled" ? schedule(state, event) : visitAt(state, event.visit);
	const attempt = visit.attempt as AttemptState;
	switch (event.type) {
		case "block_started":
			visit.graph = newGraphState(visit.node.body as GraphBlock, visit.parent ? event.input : state.launch.input);
			move(state, visit, "running");
			break;
		case "attempt_started":
			startAttempt(state, visit, event);
			break;
		case "attempt_resumed":
			attempt.cancelled = undefined;
			state.inFlight.add(visit);
			move(state, visit, "running");
			break;
		case "attempt_cancelled":
			attempt.cancelled = { failure: event.failure };
			break;
		case "message_recorded":
			attempt.conversation?.messages.push(state.seq);
			if (event.turn) for (const usage of [state.usage, attempt.usage]) addTurn(usage, event.turn);
			break;
		case "attempt_finished":
			if ("output" in event) visit.output = event.output;
			land(state, visit);
			break;
		case "retry_scheduled":
			visit.due = event.due;
			move(state, visit, "backoff");
			break;
		case "timer_fired":
			if (event.timer === "backoff") move(state, visit, "due");
			break;
		case "question_asked":
			state.questions.set(event.question.id, event.question);
			move(state, visit, "asking");
			break;
		case "question_answered":
			visit.output = event.value;
			if (event.comment) visit.comments = [...(visit.comments ?? []), event.comment];
			if (event.counted) state.attempts += 1;
			break;
		case "visit_succeeded":
			succeed(state, visit, event);
			break;
		case "visit_failed":
			fail(state, visit, event);
			break;
		case "visit_cancelled":
			if (state.inFlight.has(visit)) state.abandoned.add(visit);
			move(state, visit, "cancelled");
			break;
		case "visit_reopened":
			visit.forgiven = visit.attempt?.number ?? 0;
			move(state, visit, visit.graph ? "running" : "queued");
			break;
	}
}

function schedule(state: RunState, event: Extract<RunEvent, { type: "visit_scheduled" }>): Visit {
	const parent = visitAt(state, event.parent ?? "");
	const graph = graphOf(parent);
	const node = graph.index.get(event.node)?.node as Node;
	const visit = newVisit(event.visit, addressOf(parent.address, node.id), node, parent);
	visit.comments = inheritedComments(graph, event.causes);
	graph.counts.set(node.id, (graph.counts.get(node.id) ?? 0) + 1);
	graph.step.push(visit);
	graph.queue.push(visit);
	state.visits.set(visit.path, visit);
	return visit;
}

function startAttempt(state: RunState, visit: Visit, event: AttemptStarted): void {
	const { body } = visit.node;
	const ordinal = (state.ordinals.get(visit.address) ?? 0) + 1;
	state.ordinals.set(visit.address, ordinal);
	state.attempts += 1;
	visit.attempt = {
		number: event.attempt,
		ordinal,
		startedMs: state.activeMs,
		usage: noUsage(),
		cancelled: undefined,
		conversation: event.continues ? visit.attempt?.conversation : openConversation(visit, state.seq),
	};
	visit.output = undefined;
	visit.failure = undefined;
	if (body.kind === "agent" || body.kind === "function") state.inFlight.add(visit);
	move(state, visit, "running");
}

function openConversation({ node: { body }, parent }: Visit, prompt: number): Conversation | undefined {
	if (body.kind !== "agent") return undefined;
	if (body.thread === undefined) return { prompt, messages: [], start: 0 };
	const { threads } = graphOf(parent);
	const messages = threads.get(body.thread) ?? [];
	threads.set(body.thread, messages);
	return { prompt, messages, start: messages.length };
}

function succeed(state: RunState, visit: Visit, event: Extract<RunEvent, { type: "visit_succeeded" }>): void {
	const { body } = visit.node;
	if (visit.graph) visit.output = resultOf(visit.graph);
	if (body.kind === "agent" && body.response.artifact) {
		state.artifacts.push({ visit: visit.path, artifact: visit.output as Json });
	}
	visit.writes = event.writes;
	move(state, visit, "succeeded");
}

function fail(state: RunState, visit: Visit, { failure, absorbed }: Extract<RunEvent, { type: "visit_failed" }>): void {
	// An attempt that is refused before it begins never has an effect.
	state.inFlight.delete(visit);
	visit.failure = failure;
	visit.writes = absorbed;
	if (absorbed) state.absorbed.push({ visit: visit.path, code: failure.code, message: failure.message });
	move(state, visit, absorbed ? "absorbed" : "failed");
}

export function addTurn(usage: Usage, turn: Turn): void {
	// A request that the provider refused is no turn, though whatever it cost counts.
	if (turn.error === undefined) usage.turns += 1;
	usage.inputTokens += turn.inputTokens;
	usage.outputTokens += turn.outputTokens;
	usage.costUsd += turn.costUsd;
}
