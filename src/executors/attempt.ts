import type { AgentSetup, AttemptResult, Message, Prompt } from "../engine/events.ts";
import type { Json } from "../plan/json.ts";
import type { AgentTask, CommandTask, GitTask } from "../plan/task.ts";

/** What every executor is told about the attempt that it performs. */
export type Attempt = {
	runId: string;
	/** The visit's path, such as `writer#2`. */
	visit: string;
	/** The node's address, such as `writer`. */
	node: string;
	/** Counts this visit's attempts, from 1. */
	attempt: number;
	/** Counts this node's attempts over the whole run, from 1, and separately for each item of a fan. */
	ordinal: number;
	/** Aborts when the attempt is to end early. The executor then returns as soon as its work has really stopped. */
	signal: AbortSignal;
};

/** An attempt that works on the user's machine, and keeps notes in the log. */
export type RecordedAttempt = Attempt & {
	/** The run's working directory, which the task's own `cwd` is relative to. */
	cwd: string;
	/** The run's own private folder, outside the project. */
	dir: string;
	/**
	 * The copies that it is inside, outermost first, each named by the path of the branch's visit. The run's own is "".
	 * Its tree is the last of them, made from the one before, or with none the user's.
	 */
	copies: string[];
	/** The bodies that this attempt has recorded. Not empty means that it is being continued. */
	recorded: Json[];
	/** Resolves when the message is stored, and rejects when it cannot be. Messages are stored in the order of the calls. */
	record(message: Message & { body: Json }): Promise<void>;
};

/** The program must not start before a message is stored: an attempt with none is known never to have run. */
export type CommandAttempt = RecordedAttempt & { task: CommandTask; argv: string[] };

export type GitAttempt = RecordedAttempt & {
	task: GitTask;
	/** For a commit, its message; for a landing, the names of the copies, in order. */
	input: Json | undefined;
	/** The run's input, and its branch once it has one. */
	runInput: Json;
	branch: string | undefined;
};

export type AgentAttempt = RecordedAttempt & {
	/** Its `cwd` is the final one: `cwdFrom` has been worked out. */
	task: AgentTask;
	/** Absent in a scripted run. */
	setup?: AgentSetup;
	prompt: Prompt;
	/** The bodies recorded on this attempt's thread, or in the run's own session, before its prompt. */
	history: Json[];
	/** For a `session` task: the names that it may give as `next`. */
	targets?: string[];
	/**
	 * Awaited before each request to the model; it also waits for every `record` before it. When the request must
	 * not be sent, `signal` is aborted by the time this resolves.
	 */
	requestTurn(): Promise<void>;
};

/** A failure is a value. An executor that throws has failed in a way that it did not foresee. */
export type AgentExecutor = (attempt: AgentAttempt) => Promise<AttemptResult>;
/** `undefined` hands the attempt back, with nothing sent, for a session of the run's own. */
export type LiveExecutor = (attempt: AgentAttempt) => Promise<AttemptResult | undefined>;
export type CommandExecutor = (attempt: CommandAttempt) => Promise<AttemptResult>;
export type GitExecutor = (attempt: GitAttempt) => Promise<AttemptResult>;
