import type { AgentSetup, AttemptResult, Message, Prompt } from "../engine/events.ts";
import type { Json } from "../plan/json.ts";
import type { AgentTask } from "../plan/task.ts";

/** What every executor is told about the attempt that it performs. */
export type Attempt = {
	runId: string;
	/** The visit's path, such as `writer#2`. */
	visit: string;
	/** The node's address, such as `writer`. */
	node: string;
	/** Counts this visit's attempts, from 1. */
	attempt: number;
	/** Counts this node's attempts over the whole run, from 1. */
	ordinal: number;
	/** Aborts when the attempt is to end early. The executor then returns as soon as its work has really stopped. */
	signal: AbortSignal;
};

export type AgentAttempt = Attempt & {
	task: AgentTask;
	/** Absent in a scripted run. */
	setup?: AgentSetup;
	/** The run's working directory, which the task's own `cwd` is relative to. */
	cwd: string;
	/** Where artifacts go. It may not exist yet. */
	artifactsDir: string;
	prompt: Prompt;
	/** The bodies recorded on this attempt's thread before its prompt. */
	history: Json[];
	/** The bodies recorded since its prompt. Not empty means that the attempt is being continued. */
	recorded: Json[];
	/** Resolves when the message is stored, and rejects when it cannot be. Messages are stored in the order of the calls. */
	record(message: Message & { body: Json }): Promise<void>;
	/**
	 * Awaited before each request to the model; it also waits for every `record` before it. When the request must
	 * not be sent, `signal` is aborted by the time this resolves.
	 */
	requestTurn(): Promise<void>;
};

/** A failure is a value. An executor that throws has failed in a way that it did not foresee. */
export type AgentExecutor = (attempt: AgentAttempt) => Promise<AttemptResult>;
