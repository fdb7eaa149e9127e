import type { Ref } from "../plan/expr.ts";
import { type Json, valueAt } from "../plan/json.ts";
import type { Node } from "../plan/plan.ts";
import { limitsOf, type ScopedLimit } from "../plan/walk.ts";
import type { Children } from "./blocks/children.ts";
import type { Frame, Landings, Ledger, LoopState } from "./blocks/frames.ts";
import type { GraphState } from "./blocks/graph-state.ts";
import type { Lineage } from "./blocks/joins.ts";
import type { AgentSetup, Failure, Halt, Kept, Question, RunStarted, StagedWrite } from "./events.ts";
import { kindOf, readRecord } from "./records.ts";
import type { Thread } from "./threads.ts";

export type Status = "running" | "waiting" | "completed" | Halt;

export type Usage = { turns: number; inputTokens: number; outputTokens: number; costUsd: number };

/** What one visit of the root, of a graph or of a sequence with limits has used. A graph's `steps` are its own commits. */
export type Meter = { usage: Usage; steps: number; attempts: number; startedMs: number };

export type SetLimit = ScopedLimit & { max: number };

/** All that is known of a run: a fold of its log. Only `evolve` changes it. */
export type RunState = {
	launch: RunStarted;
	dir: string;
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
	limits: ScopedLimit[];
	/** Those that are set, by the address of the graph that they measure. */
	limitsInForce: Map<string, SetLimit[]>;
	agents: Record<string, AgentSetup>;
	/** The operator's timeout for agents. */
	timeoutMs: number | undefined;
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
	artifacts: { visit: string; file: string; artifact: Json }[];
	/** By ref. */
	kept: Map<string, Kept & { visit: string; refused?: string; landed?: true }>;
	/** The thread of the `session` tasks, with the nodes that have spoken on it in this lap. */
	session: Thread & { lap: Set<string> };
	/** The branch that the run commits to, once it has one. */
	branch: string | undefined;
	unattended: boolean;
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
	/** When its backoff ends, and the failure that its next attempt follows. */
	due: number | undefined;
	retried: Failure | undefined;
	/** Its block no longer holds it. */
	isForgotten: boolean;
	/** What a block or a function was given; for a fan, its list. */
	input: Json | undefined;
	/** Its item, or that of the nearest fan around it. */
	item: Json | undefined;
	lineage: Lineage | undefined;
	output: Json | undefined;
	verdict: string | undefined;
	/** The target that its task picked. */
	next: string | undefined;
	failure: Failure | undefined;
	writes: StagedWrite[] | undefined;
	/** What people said with their answers on the way here, which no agent has seen yet. */
	comments: string[] | undefined;
	/** These are a block's, once it has started, and depend on its kind. */
	children: Children | undefined;
	hasAttempted: boolean;
	meter: Meter | undefined;
	graph: GraphState | undefined;
	frame: Frame | undefined;
	loop: LoopState | undefined;
	landings: Landings | undefined;
	ledger: Ledger | undefined;
	threads: Map<string, Thread> | undefined;
};

/** A visit's latest attempt. */
export type AttemptState = {
	number: number;
	ordinal: number;
	/** The run's `activeMs` when it started. */
	startedMs: number;
	usage: Usage;
	cancelled: { failure?: Failure } | undefined;
	argv: string[] | undefined;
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
		retried: undefined,
		isForgotten: false,
		input: undefined,
		item: parent?.item,
		lineage: undefined,
		output: undefined,
		verdict: undefined,
		next: undefined,
		failure: undefined,
		writes: undefined,
		comments: undefined,
		children: undefined,
		hasAttempted: false,
		meter: undefined,
		graph: undefined,
		frame: undefined,
		loop: undefined,
		landings: undefined,
		ledger: undefined,
		threads: undefined,
	};
}

export function initialState(launch: RunStarted, at: number): RunState {
	const root = newVisit("", "", launch.plan.root);
	return {
		launch,
		dir: launch.dir,
		startedAt: at,
		seq: 0,
		at,
		status: "running",
		halting: undefined,
		failure: undefined,
		yielded: false,
		limits: limitsOf(launch.plan),
		limitsInForce: new Map(),
		agents: {},
		timeoutMs: undefined,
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
		kept: new Map(),
		branch: undefined,
		unattended: false,
		session: { messages: [], speaker: undefined, lap: new Set() },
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

/** The graph whose state the visit reads. */
export function scopeOf({ parent }: Visit): GraphState {
	return parent && !parent.graph ? scopeOf(parent) : graphOf(parent);
}

export function isEager(block: Visit | undefined): boolean {
	return block?.graph?.block.pace === "eager";
}

/** What a ref names for this visit. Only a value read with `keep` may outlive the next write. */
export function read(visit: Visit, { of, path }: Ref, keep?: "keep"): Json | undefined {
	if (of === "record") return readRecord(visit, path);
	if (of === "error")
		return visit.retried && valueAt({ kind: kindOf(visit.retried), message: visit.retried.message }, path);
	if (of !== "state") return of === "variable" ? undefined : valueAt(visit[of], path);
	const { store } = scopeOf(visit);
	return keep ? store.take(path) : store.peek(path);
}
