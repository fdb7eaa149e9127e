import type { Static } from "typebox";
import type { Thinking } from "../../plan/task.ts";

/** A JSON Schema, as a literal or from TypeBox. */
export type Schema = object;

/** What a reply gives: the schema's type, or with no schema, text. */
export type Reply<Output> = Output extends Schema ? Static<Output> : string;

/** It is given the outputs so far, by id. It runs as a task of its own, so its value is logged. */
export type Lambda<Scope, Value> = (scope: Scope) => Value | Promise<Value>;

export type Given<Scope, Value> = Value | Lambda<Scope, Value>;

export type Settled<Value> = { ok: true; output: Value } | { ok: false; error: { kind: string; message: string } };

export type GraphOptions<Input> = {
	description?: string;
	/** The schema of the run's input. Without it the input is `{task: string}`. */
	input?: Input;
	/** For the agents that name none. */
	model?: string;
	/** For one attempt of each step that sets none; 30 minutes by default. */
	timeoutMs?: number;
	/** For the whole run. */
	maxCostUsd?: number;
};

export type AttemptOptions = {
	/** How often a failed attempt is made again; never by default. */
	retries?: number;
	timeoutMs?: number;
};

/** What a step's code is told. `runId` and `visit` make an idempotency key. */
export type StepAttempt = { runId: string; visit: string; attempt: number; signal: AbortSignal };

export type PromptOptions<Scope> = {
	prompt: Given<Scope, string>;
	/** Outputs to show below the prompt. A prompt that is plain text is shown the output before it by default. */
	reads?: readonly (keyof Scope & string)[];
};

export type AgentOptions<Scope> = PromptOptions<Scope> &
	AttemptOptions & {
		/** The name of an agent definition. The other options outweigh its settings. */
		agent?: string;
		/** Added to the system prompt. */
		system?: string;
		model?: string;
		thinking?: Thinking;
		/** By default the definition's, or else read, grep, find and ls. */
		tools?: readonly string[];
	};

export type CommandOptions = {
	cwd?: string;
	env?: Record<string, string>;
	/** After a crash it simply runs again. Otherwise a person is asked. */
	idempotent?: boolean;
	/** The output is the last so many bytes of stdout and stderr together, in place of all of stdout. */
	tailBytes?: number;
	timeoutMs?: number;
};

export type QuestionOptions<Scope, Answer> = PromptOptions<Scope> & {
	/** The answer when the timeout passes or the run is unattended. */
	default?: Answer;
	timeoutMs?: number;
};

export type BranchOptions = {
	/** Each branch works in a git worktree of its own. Agents that change files at the same time need it set, either way. */
	copies?: boolean;
	/** The first failure cancels the other branches. */
	failFast?: boolean;
};

export type FanOptions = BranchOptions & {
	/** The most items that there may be. */
	max?: number;
	/** How many items run at once; 4 by default. */
	concurrency?: number;
};

export type LoopOptions = {
	/** The most iterations; 5 by default. */
	max?: number;
	/** What follows when the last iteration has not met `until`; "fail" by default. */
	onMax?: "fail" | "continue";
};
