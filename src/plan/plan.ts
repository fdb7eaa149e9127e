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
};

/** A run-wide limit, under the name and failure code that its format gives it. Without `max` it is off. */
export type Limit = {
	name: string;
	of: "steps" | "attempts" | "costUsd" | "tokens" | "activeMs" | "stateBytes" | "promptBytes" | "concurrency";
	max?: number;
	code: string;
	/** For `stateBytes`: the part of the state that is measured. */
	path?: Path;
};

/** What a launch needs a person for. */
export type Policy = {
	/** It may run with nobody present. */
	headless: boolean;
	/** Its agents may change files with nobody present, or when a model starts it. */
	headlessMutations: boolean;
	/** Each version of the file is confirmed once, when it comes from the project. */
	confirmProjectFile: boolean;
	/** Each version of the file is confirmed once, when its agents may change files. */
	confirmMutations: boolean;
};

export type Node = {
	/** Unique within its block. */
	id: string;
	description?: string;
	body: Task | Block;
	/** What a function is called with, or what a nested graph finds under `input`. */
	input?: Expr;
	/** Applied to the enclosing graph's state when the node succeeds. */
	writes?: Write[];
	retry?: Retry;
	/** For one attempt. Time in which the run is not active does not count. */
	timeoutMs?: number;
	/** Absorbs a failure once the retries are spent. Without it, the failure is the enclosing block's. */
	onError?: ErrorPolicy;
};

export type Write =
	/** `reduce` goes through the path's reducer, if it has one; `overwrite` never does. */
	{ path: Path; mode: "reduce" | "overwrite"; value: Expr } | { path: Path; mode: "unset" };

/** `attempts` includes the first. Retry n waits `backoffMs × multiplier^(n−1)`. */
export type Retry = { attempts: number; backoffMs: number; multiplier: number };

/** `writes` can read the `error`. With `to`, the run goes there instead of along the node's own edges. */
export type ErrorPolicy = { writes: Write[]; to?: Target[] };

/** The nodes that hold other nodes. Each kind has one rule in the engine. */
export type Block = GraphBlock;

export type GraphBlock = {
	kind: "graph";
	/** In lockstep, the nodes of a step all read one state, and their writes commit together when all have ended. */
	pace: "lockstep";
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
/** Ends the branch that reaches it, on purpose; the others go on. */
export type End = { end: "branch" };
export const END: End = { end: "branch" };

export type Edge = { from: string; to: Target[] };
/** The first case that holds is taken. */
export type Route = { from: string; cases: { when: Expr; to: Target[] }[]; otherwise?: Target[] };
/** Fires each time every source has ended once more. */
export type Join = { from: string[]; to: Target[] };
