import type { Comparison, Ref } from "../plan/expr.ts";
import type { Json, JsonObject, Path } from "../plan/json.ts";
import type { Block, Plan, Reducer, Target } from "../plan/plan.ts";
import type { QuestionTask, Thinking } from "../plan/task.ts";

/** Raised when an older release could misread what a newer one stores. */
export const LOG_FORMAT = 1;

/**
 * What a log holds. An event's `body`, where it has one, is transcript: it is stored apart, is read only on request,
 * and is never needed by `evolve`.
 */
export type RunEvent = Fact | Decision;

export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;

/** A fact and the decisions that followed from it, stored as one. `seq` numbers the fact; the first is 1. */
export type LogRecord = { seq: number; at: number; events: RunEvent[] };

/** One event with its place in the log and its time, as projections receive it. */
export type Logged = { seq: number; at: number; event: RunEvent };

/** What the world tells the engine. Facts carry everything that is not deterministic. */
export type Fact =
	| RunStarted
	| ({ type: "run_resumed"; by: string; answer?: Answer; dir?: string } & Settings)
	/** The log was opened with work in flight and no owner: that owner died. */
	| { type: "owner_lost" }
	| { type: "run_continued" }
	/** With `now`, attempts in flight are interrupted; otherwise they finish first. */
	| { type: "pause_requested"; by: string; now?: true }
	| { type: "stop_requested"; by: string }
	/** With `hold`, the run moves and then awaits `resume`. */
	| { type: "goto_requested"; by: string; node: string; hold?: true }
	| { type: "answer_given"; by: string; answer: Answer }
	| { type: "timer_fired"; timer: "backoff" | "timeout" | "question"; visit: string; attempt: number }
	/** `graph` is the path of the graph's visit whose time is up. */
	| { type: "time_limit_reached"; graph: string }
	/** An agent is about to send a request to its model. */
	| { type: "turn_requested"; visit: string; attempt: number }
	| ({ type: "message_recorded"; visit: string; attempt: number } & Message)
	| ({ type: "attempt_finished"; visit: string; attempt: number } & AttemptResult);

export type Decision =
	/** `parent` is left out for the root and its children. */
	| { type: "visit_scheduled"; visit: string; node: string; parent?: string; causes: Cause[]; lineage?: string[] }
	/** `input` is what the block is given: for a fan its list, and for a loop its first carry. */
	| { type: "block_started"; visit: string; kind: Block["kind"]; input?: Json }
	| AttemptStarted
	/** An interrupted attempt goes on from its last recorded message. */
	| { type: "attempt_resumed"; visit: string }
	/** The attempt's effect is to end. With `failure` the attempt fails; otherwise it is interrupted. */
	| { type: "attempt_cancelled"; visit: string; failure?: Failure }
	| { type: "retry_scheduled"; visit: string; due: number; failure: Failure }
	| { type: "question_asked"; visit: string; question: Question }
	/** `counted` adds one to the run's attempts. */
	| { type: "question_answered"; visit: string; by: string; value: Json; comment?: string; counted?: true }
	/** `output` is given only where the node reshapes its task's. A block's follows from the state. */
	| { type: "visit_succeeded"; visit: string; output?: Json; verdict?: string; writes?: StagedWrite[] }
	/** With `absorbed`, the node's error policy has taken the failure, and these are the policy's writes. */
	| { type: "visit_failed"; visit: string; failure: Failure; absorbed?: StagedWrite[] }
	/** A command that is `spared` runs to its end, though nothing comes of its result. */
	| { type: "visit_cancelled"; visit: string; spared?: true }
	| ArtifactStored
	/** In an eager graph its writes are applied, in order; in a sequence its record is kept. */
	| { type: "visit_committed"; visit: string }
	/** An eager graph has reached `done`, or with `failure`, `fail`. */
	| { type: "graph_ending"; block: string; cause: Cause; failure?: Failure }
	| { type: "visit_reopened"; visit: string }
	/** The writes of the step's visits are applied, in the order in which the visits were scheduled. */
	| { type: "step_committed"; block: string }
	/** The step's writes and the block's join tokens are dropped. */
	| { type: "step_discarded"; block: string }
	/** `case` is absent when none held. `tests` are the comparisons that settled each case that was tried. */
	| { type: "route_chosen"; visit: string; case?: number; to: Target[]; tests: Test[] }
	| { type: "case_chosen"; visit: string; case?: number; tests: Test[] }
	/** After an iteration, whose path `visit` is. Case 0 of `tests` is the loop's condition, and case 1 its reason to give up. */
	| { type: "loop_judged"; visit: string; stop?: "until" | "give-up" | "cap"; tests: Test[]; carry?: Json }
	| {
			type: "ledger_updated";
			visit: string;
			ledger: string;
			by: string;
			closed: string[];
			raised: { id: string; text: string }[];
	  }
	| { type: "branch_ended"; block: string }
	| { type: "join_fed"; block: string; join: number; source: string; visit: string; lineage?: string[] }
	/** Without `tokens`, it consumes the oldest of each source. */
	| { type: "join_fired"; block: string; join: number; tokens?: { source: string; visit: string }[] }
	/** Nothing new starts. The run ends with `status` once its attempts in flight have ended. */
	| { type: "run_halting"; status: Halt; failure?: Failure }
	| { type: "run_yielded" }
	| { type: "run_waiting" }
	| { type: "run_ended"; status: Halt | "completed"; failure?: Failure };

/** `file` is relative to the run's folder, and `body` is its content. From here on `reference` is the visit's output. */
export type ArtifactStored = {
	type: "artifact_stored";
	visit: string;
	file: string;
	reference: JsonObject;
	body?: string;
};

export type Halt = "suspended" | "stopped" | "failed";

/** Holds all that the run needs to be resumed or replayed. */
export type RunStarted = Settings & {
	type: "run_started";
	format: number;
	runId: string;
	by: string;
	cwd: string;
	/** The folder under which the run is listed. */
	project: string;
	/** The run's own folder. A resume gives it again when it has moved. */
	dir: string;
	plan: Plan;
	input: Json;
	/** The files that the plan was compiled from. */
	sources?: { path: string; text: string }[];
	/** Answers that stand in for the model, by node address or visit path. */
	script?: Record<string, Json>;
	/** Nothing is touched, and what the script lacks is made up. */
	dryRun?: true;
	/** The whole run works in a git worktree of its own, and its changes are kept on a ref. */
	worktree?: true;
};

/** What a launch sets and a resume may change. */
export type Settings = {
	/** Overrides, by limit name. */
	limits?: Record<string, number>;
	/** Nobody will answer, so each question takes its fallback. */
	unattended?: true;
	/** Replaces every agent's own timeout. */
	timeoutMs?: number;
	/** By node address. */
	agents?: Record<string, AgentSetup>;
};

/** What an agent node was resolved to before anything was spent. `model` is `provider/id`. */
export type AgentSetup = {
	model: string;
	thinking: Thinking;
	tools: string[];
	/** By name, the delegates that have a model of their own. The others have their caller's. */
	delegates?: Record<string, { model: string; thinking: Thinking }>;
};

/** An answer as it was given. */
export type Answer = {
	/** The question's id or its node. It can be left out while only one question is open. */
	question?: string;
	value: Json;
	comment?: string;
	/** It was given on the spot, in the question's dialog or by a script, so the run did not wait to be resumed. */
	direct?: true;
};

export type AttemptStarted = {
	type: "attempt_started";
	visit: string;
	attempt: number;
	/** It takes up the conversation of the attempt before it, which was cut short, and sends no prompt. */
	continues?: true;
	/** Its prompt is said in the conversation of the attempt before it, which failed. */
	follows?: true;
	/** A command's arguments. */
	argv?: string[];
	body?: Prompt;
};

/** `collapse` asks for the conversation so far to be summarised first, because a loop has come round. */
export type Prompt = { prompt: string; system?: string; cwd?: string; collapse?: true };

/** One entry of a conversation. Only the executor that wrote `body` gives it meaning. */
export type Message = {
	role: "system" | "user" | "assistant" | "tool" | "note";
	/** For a tool's result: the tool. For a note: its kind. */
	name?: string;
	/** For whatever was paid for: an assistant's message, or a compaction. */
	turn?: Turn;
	body?: Json;
};

/** `inputTokens` includes cached ones. `error` is the provider's, on a request that gave no usable reply. */
export type Turn = { model: string; inputTokens: number; outputTokens: number; costUsd: number; error?: string };

export type AttemptResult = (
	| {
			output: Json;
			verdict?: string;
			/** What the agent's channel captures: its reply, or all its assistant and tool text. */
			said?: Said[];
			/** The name of the target that a `session` task picked. */
			next?: string;
	  }
	| { failure: Failure }
	/** The effect ended because it was cancelled. */
	| { interrupted: true }
) & {
	exit?: Exit;
	kept?: Kept;
	/** The branch that a commit task has made the run's, even if git then refused the commit. */
	branch?: string;
};

/** How a command that did not pass ended, with the last of what it wrote to each stream. */
export type Exit = { code?: number; signal?: string; stdout: string; stderr: string };

/** One item of a land task's output, for each copy that it found. With `refused`, git's reason, the work stays on `ref`. */
export type Landing = { copy: string; landed: boolean; ref?: string; refused?: string };

/** Changes that were made in a worktree and never landed, and the git ref that holds them. */
export type Kept = {
	ref: string;
	commit: string;
	files: number;
	/** For the whole run's worktree: the commit of the user's files that it began with. */
	base?: string;
	/** The ref that holds every commit of a worktree whose `HEAD` was taken elsewhere. */
	moved?: string;
	/** Where the files that git ignores go when the worktree is removed, and the first few of them. */
	ignored?: { dir: string; paths: string[] };
};

export type Said = { role: "assistant" | "tool"; content: string; name?: string };

export type Failure = {
	code: string;
	message: string;
	/** Another attempt may succeed. */
	retryable?: true;
	/** The agent was cut short rather than wrong, so `resume` continues its conversation. */
	unfinished?: true;
	/** No error policy absorbs it. */
	fatal?: true;
	/** Resuming would only end the same way. */
	repeats?: true;
	/** The name of the run-wide limit that tripped. */
	limit?: string;
	/** On a block's failure: the visit where it began. */
	visit?: string;
};

/** `id` is the path of the visit that asks. */
export type Question = {
	id: string;
	node: string;
	form: QuestionTask["form"];
	prompt: string;
	options?: string[];
	labels?: string[];
	/** Any text is an answer, not only an option. */
	open?: true;
	/** The option whose value is `null`. It is the last of `options`. */
	exit?: string;
	/** When it stops waiting. */
	due?: number;
	textOnly?: true;
	deferred?: true;
};

/** Why a visit was scheduled. `from` is a visit's path. */
export type Cause =
	/** What is `first` in its block runs because the block does. */
	| { via: "entry" | "first" | "goto" | "landing" }
	| { via: "edge" | "route" | "error" | "transition" | "again"; from: string }
	| { via: "join"; join: number }
	/** Counted from 1. */
	| { via: "item"; item: number }
	/** `after` led to `node`, which had had its `max` visits. */
	| { via: "limit"; node: string; max: number; after: Cause };

/**
 * A write that waits for its step to commit. A value that the log already holds is named by `from`, and not stored
 * again. Without `how`, it replaces the old value and must be the step's only write to its path.
 */
export type StagedWrite = { path: Path; how?: Reducer | "unset"; value?: Json; from?: Ref };

/** One comparison of a case. `was` is absent for a missing value; a large one is given as `clipped` text instead. */
export type Test = {
	case: number;
	path: string;
	op: Comparison;
	wanted?: Json;
	was?: Json;
	clipped?: string;
	/** It stands under a `not`. */
	negated?: true;
};
