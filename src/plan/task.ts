import type { Expr } from "./expr.ts";
import type { JsonObject, Path } from "./json.ts";

/** The leaves of a plan: the nodes that do the work. */
export type Task = AgentTask | CommandTask | QuestionTask | SetTask | FunctionTask;

/** Does nothing but its node's writes. */
export type SetTask = { kind: "set" };

/** Calls the function registered under `name` with its node's input. */
export type FunctionTask = { kind: "function"; name: string };

/** Runs a program with no shell and no input. Its output is its stdout, and its verdict `pass` on exit 0, else `fail`. */
export type CommandTask = {
	kind: "command";
	/** Each gives exactly one argument. */
	argv: Expr[];
	/** Relative to the run's working directory. */
	cwd?: string;
	/** Over the inherited environment. */
	env?: Record<string, string>;
	/** When its outcome is in doubt it simply runs again. Otherwise a person is asked. */
	idempotent?: true;
};

export type QuestionTask = {
	kind: "question";
	form: "input" | "confirm" | "select";
	prompt: Expr;
	options?: string[];
	/** What is shown beside each option. */
	labels?: string[];
	/** An input must be text that is not blank. */
	textOnly?: true;
	/** No dialog opens: the run waits for the answer to be sent. */
	deferred?: true;
	/** An answer that the run had to wait for counts as one more attempt towards the run's limit. */
	waitCounts?: true;
};

export type AgentTask = {
	kind: "agent";
	/** The whole user message, apart from a channel's transcript before it and a person's comment after it. */
	prompt: Expr;
	/** Appended to Pi's own system prompt. */
	system?: Expr;
	/** `system` takes the place of Pi's own system prompt. */
	replacesSystem?: true;
	/** In the syntax of Pi's `--model`. */
	model?: string;
	thinking?: Thinking;
	/** The host's tools when absent; none when empty. */
	tools?: string[];
	loads: Loads;
	/** With `loads.skills`, only these. */
	skills?: string[];
	/** A tool or skill that Pi lacks is dropped with a warning, where it would otherwise refuse the run. */
	dropsUnknown?: true;
	/** Relative to the run's working directory. */
	cwd?: string;
	/** The same, worked out when the attempt starts. Empty text means the run's own. */
	cwdFrom?: Expr;
	/** It works in a git worktree of the project instead of `cwd`. What it changes there is kept on a ref. */
	worktree?: "keep";
	/**
	 * It speaks in the host's live conversation where there is one, and otherwise in one that the run owns. Such tasks
	 * go one at a time, and can pick the next node. Their verdict is `changed` if they wrote or edited a file, else
	 * `unchanged`. With `collapse`, the earlier laps are summarised whenever a loop comes round.
	 */
	session?: { collapse?: true };
	/** Visits that name one thread, within one visit of their graph, share a conversation. Otherwise each attempt has its own. */
	thread?: string;
	channel?: Channel;
	response: Response;
	/** Each applies to one attempt. */
	caps: { turns?: number; costUsd?: number; tokens?: number; promptBytes?: number };
};

export const THINKING = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type Thinking = (typeof THINKING)[number];

/** What an agent's session picks up from Pi's configuration. */
export type Loads = { extensions: boolean; skills: boolean; promptTemplates: boolean; contextFiles: boolean };

/** How the agent's reply becomes the node's output. */
export type Response =
	/** With `optional`, a blank reply is no failure. */
	(
		| { as: "text"; optional?: true }
		/** A reply that does not fit `schema` is sent back to be corrected, `reminders` times. */
		| { as: "json"; schema?: JsonObject; reminders?: number }
		/**
		 * The value is submitted through `tool`, or with `file`, may be written as JSON to a file that the agent is told of.
		 * An agent that stops without one is reminded `reminders` times.
		 */
		| { as: "schema"; schema: JsonObject | boolean; tool: string; reminders: number; file?: true }
	) & { maxBytes: number };

/** A list of messages in the state, which agents read before their prompt and add to when they succeed. */
export type Channel = {
	path: Path;
	/** How many of the newest messages the agent is shown, and in how many bytes. */
	maxMessages: number;
	maxPromptBytes: number;
	maxMessageBytes: number;
	/** Paths that the prompt already shows, so that a message which points at one does not repeat its value. */
	shown: Path[];
	capture:
		| { of: "nothing" }
		/** One message that points at the node's output in the state. */
		| { of: "pointer"; label: string; path: Path }
		| { of: "reply" }
		| { of: "everything" };
};

export const GIT_DIFF_TOOL = "pi_graph_git_diff";
export const WEB_TOOLS: readonly string[] = ["web_search", "fetch_content", "get_search_content"];
export const READ_TOOLS: readonly string[] = ["read", "grep", "find", "ls"];
/** Tools that change nothing, so that a call whose outcome is unknown can simply be made again. */
export const READ_ONLY_TOOLS: readonly string[] = [...READ_TOOLS, ...WEB_TOOLS, GIT_DIFF_TOOL];
/** No agent ever gets these: a node must not start or steer runs. */
export const GRAPH_TOOLS: readonly string[] = [
	"pi_graph_run",
	"pi_graph_resume",
	"pi_graph_inspect",
	"circuitry_run_graph",
	"circuitry_read_graph",
	"circuitry_validate_graph",
	"circuitry_write_graph",
];
/** How a `session` task picks the next node. */
export const TRANSITION_TOOL = "graph_transition";

/** Whether the agent might change the user's files. */
export function mutates(task: AgentTask): boolean {
	if (task.loads.extensions || task.tools === undefined) return true;
	return task.tools.some((tool) => !READ_ONLY_TOOLS.includes(tool) && !GRAPH_TOOLS.includes(tool));
}
