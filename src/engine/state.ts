import type { Ref } from "../plan/expr.ts";
import { type Json, valueAt } from "../plan/json.ts";
import type { Limit, Node } from "../plan/plan.ts";
import type { GraphState } from "./blocks/graph-state.ts";
import type { AgentSetup, Failure, Halt, Question, RunStarted, StagedWrite } from "./events.ts";

export type Status = "running" | "waiting" | "completed" | Halt;

export type Usage = { turns: number; inputTokens: number; outputTokens: number; costUsd: number };

/** All that is known of a run: a fold of its log. Only `evolve` changes it. */
export type RunState = {
	launch: RunStarted;
	startedAt: number;
	/** Of the latest event. */
	seq: number;
	at: number;
	status: Status;
	/** Set from the decision to end the run early until its attempts in flight have ended. */
	halting?: { status: Halt; failure?: Failure };
	failure?: Failure;
	/** More decisions are due, at the next `run_continued`. */
	yielded: boolean;
	/** The plan's limits, with the operator's overrides. */
	limits: Limit[];
	agents: Record<string, AgentSetup>;
	usage: Usage;
	steps: number;
	attempts: number;
	/** Time spent running: not waiting for a person, not suspended and not dead. */
	activeMs: number;
	/** Attempts so far, by node address. */
	ordinals: Map<string, number>;
	root: Visit;
	/** By path. A visit is forgotten once its step is over and its effect has ended. */
	visits: Map<string, Visit>;
	/** Blocks that are running. */
	blocks: Set<Visit>;
	/** Tasks that hold their slot and need only the run's leave to go on. */
	ready: Set<Visit>;
	/** Tasks with an effect that has not reported its end. */
	inFlight: Set<Visit>;
	/** Those of them whose visit was cancelled. Nothing starts while there is one. */
	abandoned: Set<Visit>;
	backoffs: number;
	/** By id, oldest first. */
	questions: Map<string, Question>;
	absorbed: { visit: string; code: string; message: string }[];
	artifacts: { visit: string; artifact: Json }[];
};

export type Phase =
	| "queued"
	| "running"
	/** Its attempt's effect ended with no result. */
	| "interrupted"
	| "backoff"
	/** Its backoff is over. */
	| "due"
	| "asking"
	| "succeeded"
	| "absorbed"
	| "failed"
	| "cancelled";

/** One execution of a node. */
export type Visit = {
	path: string;
	address: string;
	node: Node;
	parent: Visit | undefined;
	phase: Phase;
	attempt: AttemptState | undefined;
	/** Attempts made before the visit was last reopened, which do not count against its retries. */
	forgiven: number;
	/** When its backoff ends. */
	due: number | undefined;
	output: Json | undefined;
	failure: Failure | undefined;
	writes: StagedWrite[] | undefined;
	/** What people said with their answers on the way here, which no agent has seen yet. */
	comments: string[] | undefined;
	graph: GraphState | undefined;
};

/** A visit's latest attempt. */
export type AttemptState = {
	number: number;
	ordinal: number;
	/** The run's `activeMs` when it started. */
	startedMs: number;
	usage: Usage;
	cancelled: { failure?: Failure } | undefined;
	conversation: Conversation | undefined;
};

/** Sequence numbers of events with bodies: the prompt, and the messages, of which those from `start` on answer it. */
export type Conversation = { prompt: number; messages: number[]; start: number };

export function noUsage(): Usage {
	return { turns: 0, inputTokens: 0, outputTokens: 0, costUsd: 0 };
}

export function newVisit(path: string, address: string, node: Node, parent?: Visit): Visit {
	return {
		path,
		address,
		node,
		parent,
		phase: "queued",
		attempt: undefined,
		forgiven: 0,
		due: undefined,
		output: undefined,
		failure: undefined,
		writes: undefined,
		comments: undefined,
		graph: undefined,
	};
}

export function initialState(launch: RunStarted, at: number): RunState {
	const root = newVisit("", "", launch.plan.root);
	return {
		launch,
		startedAt: at,
		seq: 0,
		at,
		status: "running",
		halting: undefined,
		failure: undefined,
		yielded: false,
		limits: launch.plan.limits ?? [],
		agents: {},
		usage: noUsage(),
		steps: 0,
		attempts: 0,
		activeMs: 0,
		ordinals: new Map(),
		root,
		visits: new Map([["", root]]),
		blocks: new Set(),
		ready: new Set(),
		inFlight: new Set(),
		abandoned: new Set(),
		backoffs: 0,
		questions: new Map(),
		absorbed: [],
		artifacts: [],
	};
}

export function hasGivenUp({ status }: RunState): boolean {
	return status === "failed" || status === "stopped";
}

export function hasEnded({ phase }: Visit): boolean {
	return phase === "succeeded" || phase === "absorbed" || phase === "failed" || phase === "cancelled";
}

/** For a path that the log itself has named. */
export function visitAt(state: RunState, path: string): Visit {
	const visit = state.visits.get(path);
	if (!visit) throw new Error(`The log names the visit "${path}", which is not open.`);
	return visit;
}

export function graphOf(block: Visit | undefined): GraphState {
	if (!block?.graph) throw new Error(`The visit "${block?.path}" is not a graph that has started.`);
	return block.graph;
}

/** What a ref names for this visit. Only a value read with `keep` may outlive the next write. */
export function read(visit: Visit, ref: Ref, keep?: "keep"): Json | undefined {
	if (ref.of !== "state") return ref.of === "output" ? valueAt(visit.output, ref.path) : undefined;
	const { store } = graphOf(visit.parent);
	return keep ? store.take(ref.path) : store.peek(ref.path);
}
