import { Refusal } from "../plan/refusal.ts";
import { beginAttempt, charge, recordMessage, takeOff } from "./attempt-state.ts";
import {
	addChild,
	chargeIfIdle,
	chooseCase,
	commitChild,
	endIteration,
	forgetChildren,
	reopen,
	startBlock,
} from "./block-state.ts";
import { childrenOf } from "./blocks/children.ts";
import type { Ledger } from "./blocks/frames.ts";
import { commitStep, joinOf } from "./blocks/graph-state.ts";
import { feed, fire } from "./blocks/joins.ts";
import { outputOf } from "./blocks/output.ts";
import { type EventOf, LOG_FORMAT, type Logged, type RunEvent, type RunStarted, type Settings } from "./events.ts";
import { updateLedger } from "./ledger.ts";
import { land, move } from "./phases.ts";
import {
	type AttemptState,
	graphOf,
	initialState,
	isEager,
	type Meter,
	type RunState,
	type Visit,
	visitAt,
} from "./state.ts";

type BlockEvent = Extract<RunEvent, { block: string }>;
type VisitEvent = Exclude<Extract<RunEvent, { visit: string }>, BlockEvent>;

/**
 * Applies one event, changing `state` in place. It decides nothing, so a log stays readable whatever becomes of the
 * rules that wrote it. There is no state before a run's first event.
 */
export function evolve(previous: RunState | undefined, { seq, at, event }: Logged): RunState {
	const state = previous ?? begin(event, at);
	// The time between a dead owner's last event and the discovery of its death was not spent on the run.
	if (at > state.at && state.status === "running" && event.type !== "owner_lost") state.activeMs += at - state.at;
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
			state.dir = event.dir ?? state.dir;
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

function applySettings(state: RunState, { limits, agents, timeoutMs, unattended }: Settings): void {
	state.unattended = unattended ?? false;
	state.timeoutMs = timeoutMs ?? state.timeoutMs;
	if (limits) state.limits = state.limits.map((limit) => ({ ...limit, max: limits[limit.name] ?? limit.max }));
	state.limitsInForce = Map.groupBy(
		state.limits.filter((limit) => limit.max !== undefined),
		(limit) => limit.scope,
	) as RunState["limitsInForce"];
	if (agents) state.agents = { ...state.agents, ...agents };
}

function evolveBlock(state: RunState, event: BlockEvent): void {
	const block = visitAt(state, event.block);
	if (event.type === "step_discarded") forgetChildren(state, block);
	if (block.frame) return;
	const graph = graphOf(block);
	switch (event.type) {
		case "step_committed":
			commitStep(graph, childrenOf(block).all);
			(block.meter as Meter).steps += 1;
			forgetChildren(state, block);
			break;
		case "step_discarded":
			graph.joins.clear();
			graph.ending = undefined;
			break;
		case "branch_ended":
			graph.reachedEnd = true;
			break;
		case "graph_ending":
			graph.ending = {
				failure: event.failure,
				owed: new Set([...childrenOf(block).all].filter(({ phase }) => phase === "failed")),
			};
			break;
		case "join_fed":
			feed(joinOf(graph, event.join), event);
			break;
		case "join_fired":
			fire(joinOf(graph, event.join), event.tokens);
			break;
	}
}

function evolveVisit(state: RunState, event: VisitEvent): void {
	// A route is chosen after its visit has been committed, and is there only to be explained.
	if (event.type === "route_chosen") return;
	const visit = event.type === "visit_scheduled" ? addChild(state, event) : visitAt(state, event.visit);
	const attempt = visit.attempt as AttemptState;
	switch (event.type) {
		case "block_started":
			startBlock(state, visit, visit.parent ? event.input : state.launch.input);
			break;
		case "attempt_started":
			beginAttempt(state, visit, event);
			break;
		case "attempt_resumed":
			takeOff(state, visit);
			break;
		case "attempt_cancelled":
			attempt.cancelled = { failure: event.failure };
			break;
		case "message_recorded":
			recordMessage(state, visit, event);
			break;
		case "attempt_finished":
			if ("output" in event) [visit.output, visit.verdict, visit.next] = [event.output, event.verdict, event.next];
			state.branch = event.branch ?? state.branch;
			if (event.kept) state.kept.set(event.kept.ref, { visit: visit.path, ...event.kept });
			land(state, visit);
			break;
		case "retry_scheduled":
			[visit.due, visit.retried] = [event.due, event.failure];
			move(state, visit, "backoff");
			break;
		case "timer_fired":
			if (state.status === "waiting") state.status = "running";
			if (event.timer === "backoff") move(state, visit, isEager(visit.parent) ? "queued" : "due");
			break;
		case "question_asked":
			state.questions.set(event.question.id, event.question);
			move(state, visit, "asking");
			break;
		case "question_answered":
			takeAnswer(state, visit, event);
			break;
		case "case_chosen":
			chooseCase(visit, event.case);
			break;
		case "ledger_updated":
			updateLedger(visitAt(state, event.ledger).ledger as Ledger, event);
			break;
		case "artifact_stored":
			visit.output = event.reference;
			state.artifacts.push({ visit: visit.path, file: `${state.dir}/${event.file}`, artifact: event.reference });
			break;
		default:
			evolveEnding(state, visit, event);
	}
}

function evolveEnding(state: RunState, visit: Visit, event: VisitEvent): void {
	switch (event.type) {
		case "visit_succeeded":
			if (event.output !== undefined) visit.output = event.output;
			else if (visit.children && !visit.node.artifact) visit.output = outputOf(visit);
			chargeIfIdle(visit);
			visit.verdict = event.verdict ?? visit.verdict;
			visit.writes = event.writes;
			move(state, visit, "succeeded");
			break;
		case "visit_failed":
			// An attempt that is refused before it begins never has an effect.
			state.inFlight.delete(visit);
			chargeIfIdle(visit);
			[visit.failure, visit.writes, visit.verdict] = [event.failure, event.absorbed, undefined];
			if (event.absorbed)
				state.absorbed.push({ visit: visit.path, code: event.failure.code, message: event.failure.message });
			move(state, visit, event.absorbed ? "absorbed" : "failed");
			break;
		case "visit_cancelled":
			if (state.inFlight.has(visit)) {
				state.abandoned.add(visit);
				if (!event.spared) (visit.attempt as AttemptState).cancelled ??= {};
			}
			move(state, visit, "cancelled");
			break;
		case "visit_reopened":
			reopen(state, visit);
			break;
		case "visit_committed":
			commitChild(state, visit);
			break;
		case "loop_judged":
			endIteration(state, visit, event);
			break;
	}
}

/** A command in doubt is either taken never to have started, or given a verdict. Its output then stays unknown. */
function takeAnswer(state: RunState, visit: Visit, { value, comment, counted }: EventOf<"question_answered">): void {
	if (visit.node.body.kind !== "command") visit.output = value;
	else if (value !== "rerun") [visit.output, visit.verdict] = ["", value as string];
	else {
		visit.attempt?.conversation?.messages.splice(0);
		move(state, visit, "interrupted");
	}
	if (comment) visit.comments = [...(visit.comments ?? []), comment];
	if (counted) charge(visit, (meter) => meter.attempts++);
}
