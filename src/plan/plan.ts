import type { Expr } from "./expr.ts";
import type { JsonObject, Path } from "./json.ts";
import type { Task } from "./task.ts";

/**
 * What every format compiles to: a tree of blocks whose leaves are tasks. It is plain data, and is stored in the
 * first event of each run, so a field keeps its meaning for ever and a new field is optional.
 */
export type Plan = {
	name: string;
	description?: string;
	root: Node;
	limits?: Limit[];
	policy?: Policy;
	/** How much of the result is displayed. The result itself is never cut. */
	resultDisplayBytes?: number;
	/** A failed run gives its result too, from the state as it stands. */
	resultOnFailure?: true;
	/** The only keys that a run's input may have. */
	inputs?: string[];
	/** The one of `inputs` that free text goes under. A plan without `inputs` takes it as `task`. */
	textInput?: string;
	/** The input is one value of any type, which must fit this. Without `inputs`, free text is that value itself. */
	inputSchema?: JsonObject;
};

/** A run-wide limit, under the name and failure code that its format gives it. Without `max` it is off. */
export type Limit = {
	name: string;
	of: "steps" | "attempts" | "costUsd" | "tokens" | "activeMs" | "stateBytes" | "promptBytes" | "concurrency";
	max?: number;
	code: string;
	/** For `stateBytes`: the part of the state that is measured. */
	path?: Path;
	/** For `costUsd`: it trips on reaching `max`, not only above it. */
	inclusive?: true;
};

/** What a launch needs a person for. */
export type Policy = {
	/** It may run with nobody present. */
	headless: boolean;
	/** The code of the refusal when it may not. */
	code?: string;
	/** Its agents may change files with nobody present, or when a model starts it. */
	headlessMutations: boolean;
	/** Each version of the file is confirmed once, when it comes from the project. */
	confirmProjectFile: boolean;
	/** Each version of the file is confirmed once, when its agents may change files. */
	confirmMutations: boolean;
	/** Something that the project had not supplied when the graph was compiled. Only a dry run starts without it. */
	lacks?: { code: string; message: string };
};

export type Node = {
	/** Unique within its block. */
	id: string;
	description?: string;
	body: Task | Block;
	/** What a task is given, or what a nested graph or closed sequence finds under `input`. */
	input?: Expr;
	/** A schema that a task's output must fit, or the attempt fails retryably. An agent has `response` for that instead. */
	contract?: JsonObject;
	/** Replaces the task's own verdict, which it can read along with the output. Routes then read it. */
	verdict?: Expr;
	/** Replaces the task's own output, which it can read along with the verdict. */
	output?: Expr;
	/** It only prepares something for the node after it. It is not on the route, and `goto` that node starts here. */
	hidden?: true;
	/** Each visit of this block has a ledger: what reviewers have raised in it and not yet closed. */
	ledger?: true;
	/** The output goes to a file of the run, and what the writes read is a reference to that file. */
	artifact?: Artifact;
	/** In an eager graph, whatever arrives after `max` visits goes to `to` instead. */
	visits?: { max: number; to: Target };
	/** Applied to the enclosing graph's state when the node succeeds. */
	writes?: Write[];
	retry?: Retry;
	/** For one attempt, of the run's active time; for a question, of the clock's. */
	timeoutMs?: number;
	/** With this, a timeout is neither retried nor absorbed, and fails the run under this code. */
	fatalTimeout?: string;
	/** Absorbs a failure once the retries are spent. Without it, the failure is the enclosing block's. */
	onError?: ErrorPolicy;
};

export type Artifact =
	/** `{kind, uri, mediaType, bytes, sha256, preview}`, with the file's absolute path as `uri`. */
	| { address: "path"; mediaType: string; previewBytes: number }
	/** `{uri, mediaType, bytes, sha256, preview}`, with `graph-run://<run>/artifacts/<sha256>`; a cut preview ends in "…". */
	| { address: "run"; previewCharacters: number };

/**
 * `reduce` goes through the path's reducer, if it has one; `overwrite` never does. `merge` merges an object deeply into
 * an object, and replaces anything else. `add` adds to a number, or to nothing, and fails the node on anything else.
 */
export type Write =
	{ path: Path; mode: "reduce" | "overwrite" | "merge" | "add"; value: Expr } | { path: Path; mode: "unset" };

/** `attempts` includes the first. Retry n waits `backoffMs × multiplier^(n−1)`. */
export type Retry = { attempts: number; backoffMs: number; multiplier: number };

/** `writes` can read the `error`. With `to`, the run goes there instead of along the node's own edges. */
export type ErrorPolicy = { writes: Write[]; to?: Target[] };

/** The nodes that hold other nodes. Each kind has one rule in the engine. */
export type Block = GraphBlock | FanBlock | ParallelBlock | SequenceBlock | ChoiceBlock | LoopBlock;

/**
 * Runs its nodes one after another, each of which can read the records of those before it. A failure that the node's
 * `onError` does not absorb ends it. Its output is its last node's, or `result`, read after the last.
 */
export type SequenceBlock = {
	kind: "sequence";
	nodes: Node[];
	result?: Expr;
	/** Nothing inside sees the records around it, and its node's input, or the run's, is the record `input`. */
	closed?: true;
	/** As on a graph. */
	limits?: Limit[];
};

/** Runs the nodes of the first case that holds, as a sequence. Its output is `{case: "1" | … | "default", output?}`. */
export type ChoiceBlock = {
	kind: "choice";
	cases: { when: Expr; nodes: Node[] }[];
	otherwise: Node[];
	/** It stands for the nodes that it picks: their output and their failure are its own. */
	transparent?: true;
};

/**
 * Visits `body`, a sequence with an empty id, and then tests `until`, `giveUp` and `max`, reading that iteration's
 * records. Its output is `{converged, stop: "until" | "give-up" | "cap", iterations, last}`, with those records as `last`.
 */
export type LoopBlock = {
	kind: "loop";
	body: Node;
	until: Expr;
	giveUp?: Expr;
	max: number;
	/** `first` is read before the first iteration, and `next` after each that another follows. */
	carry?: { first: Expr; next: Expr };
	/** Giving up and the cap are ways to end. Otherwise they fail the loop. */
	mayNotConverge?: true;
};

/** What fans and parallel blocks share. A branch with an `onError` does not fail its block. */
export type Branching = {
	/** Each branch, a sequence, gives its last record instead of its output; an item's comes with the `item`. */
	records?: true;
	/** The first failure, absorbed or not, cancels the other branches. */
	failFast?: true;
	/** Each branch works in a git worktree of its own. Afterwards their changes land in order, and records gain `landed`. */
	copies?: true;
};

/** Runs all its branches at once, and gives their outputs by id. */
export type ParallelBlock = Branching & { kind: "parallel"; branches: Node[] };

/**
 * Visits `body` once for each item of a list, and gives their outputs in item order. After a failure the other items
 * still run. `body` has an empty id, so it shares its fan's address; it reads the enclosing state and writes nothing.
 */
export type FanBlock = Branching & {
	kind: "fan";
	items: Expr;
	/** A longer list fails the fan before any item starts. */
	max: number;
	/** How many items run at once; by default, the enclosing graph's concurrency. */
	width?: number;
	body: Node;
	/** The fan's verdict is the first of these that any item has, or with none the last. */
	verdicts?: string[];
};

export type GraphBlock = {
	kind: "graph";
	/**
	 * In lockstep, the nodes of a step all read one state, and their writes commit together when all have ended. In an
	 * eager graph nodes start first in, first out, and each one's writes apply in order as it ends, replacing any
	 * non-object on their way. There a node that is reached twice runs twice.
	 */
	pace: "lockstep" | "eager";
	/** For an eager graph. */
	ending?: Ending;
	/** A nested graph's own limits, which measure each visit of it. The root's are the plan's. */
	limits?: Limit[];
	/** For a nested graph, as on a plan. */
	inputs?: string[];
	textInput?: string;
	state: StateSpec;
	entry: string[];
	nodes: Node[];
	edges: Edge[];
	/** At most one for each node. */
	routes: Route[];
	joins: Join[];
	/** The block's output, read from its final state. */
	result: Expr;
};

export type Ending = {
	/** What it means to run out of nodes without reaching `done` or `fail`. */
	drained: "complete" | "fail";
	/** After a failure that nothing absorbs: nothing more starts, or all that does not depend on it still runs. */
	failure: "settle" | "skipDependants";
	/** The code with which the graph fails. Without it, a node's failure keeps its own. */
	code?: string;
};

export type StateSpec = {
	initial: JsonObject;
	/** By dotted path. */
	reducers: Record<string, Reducer>;
	/** Lists that keep only their newest `max` items after each commit. */
	bounded?: { path: Path; max: number }[];
};

export const REDUCERS = ["replace", "append", "concat", "collect", "merge", "sum", "min", "max"] as const;
export type Reducer = (typeof REDUCERS)[number];

/** A node's id, or an end. */
export type Target = string | End;
/**
 * `branch` ends the branch that reaches it, on purpose, and the others go on. `done` and `fail` end an eager graph:
 * its questions are withdrawn and its agents cancelled, and its running commands finish.
 */
export type End = { end: "branch" | "done" | "fail" };
export const END: End = { end: "branch" };

export type Edge = { from: string; to: Target[] };
/** The first case that holds is taken. */
export type Route = { from: string; cases: { when: Expr; to: Target[] }[]; otherwise?: Target[] };
/**
 * In lockstep, a join is a way of its own, and fires each time every source has ended once more. In an eager graph it
 * guards the one node in `to`: whatever is led there leaves a token instead, and it fires on a token from every source,
 * or on any `quorum` tokens. Tokens combine only when they stem from the same visits of the fan-outs behind them.
 */
export type Join = { from: string[]; to: Target[]; quorum?: number };
