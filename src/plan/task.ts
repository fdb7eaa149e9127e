import type { Expr } from "./expr.ts";
import type { Json, JsonObject, Path } from "./json.ts";

/** The leaves of a plan: the nodes that do the work. */
export type Task = AgentTask | CommandTask | GitTask | QuestionTask | SetTask | FunctionTask;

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
	/** Its output is the last so many bytes of stdout and stderr together. */
	tailBytes?: number;
	/** It runs at the top of the repository that it is in, where there is one. */
	atRoot?: true;
};

/** Works on the tree that its node is in. Each is reconciled against git, so one that is in doubt simply runs again. */
export type GitTask =
	/** Gives `git diff HEAD` with the untracked files, cut to `maxBytes`. */
	| { kind: "diff"; maxBytes: number }
	/**
	 * Commits the whole tree, with its node's input as the message, and gives `{committed, sha?, branch}`. The run's first
	 * commit creates a branch that is named after the run's input, under `branchPrefix`.
	 */
	| { kind: "commit"; branchPrefix: string }
	/** The engine's own task for a fan with `copies`: applies each copy's changes, in order. No plan holds one. */
	| { kind: "land" };

export type QuestionTask = {
	kind: "question";
	form: "input" | "confirm" | "select";
	prompt: Expr;
	options?: string[];
	/** What is shown beside each option. */
	labels?: string[];
	/** The node's input is `{header?, question, options: [{label, description?}]}`, which follows `prompt`. Any other text is an answer too. */
	fromInput?: true;
	/** One more choice, for leaving the question, whose value is `null`. */
	exit?: string;
	/** The answer when the node's timeout passes or the run is unattended. Without one that is the exit, or else the node fails. */
	fallback?: Json;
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
	/**
	 * The id of the enclosing block whose visit holds the thread instead; for a fan, its item or branch does. Empty for
	 * the nearest closed sequence. Those who want a thread at the same time take turns.
	 */
	threadScope?: string;
	/**
	 * What a retry says in the same conversation; it can read the `error`'s `kind` and `message`. Without this a retry
	 * sends the whole prompt again, as it also does after a timeout outside a thread.
	 */
	retryPrompt?: Expr;
	/**
	 * Its value is `{approved, remarks?, resolved?: [{id, how}], raised?: [text]}`, and is entered under the name `by` in
	 * the ledger of the enclosing block `ledger`. The output is `{approved, remarks?}`, approved only with nothing open.
	 */
	judges?: { ledger: string; by: string };
	/** An attempt in which it calls no tool of its own fails with `NO_TOOL_CALLED`, retryably. */
	mustCallTool?: true;
	/** Skills that are given to it besides those that it loads, as they were when the graph was compiled. */
	ownSkills?: Skill[];
	/** With these, its `subagent` tool hands work to them, `depth` levels down and `concurrency` at a time. */
	delegates?: { agents: Record<string, Delegate>; depth: number; concurrency?: number };
	channel?: Channel;
	response: Response;
	/** Each applies to one attempt. */
	caps: { turns?: number; costUsd?: number; tokens?: number; promptBytes?: number };
};

export const THINKING = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
/** `path` is that of its SKILL.md, and `text` its content. */
export type Skill = { name: string; description: string; path: string; text: string };

/** It can delegate in turn when `tools` names `subagent`. Without a `model` it has its caller's. */
export type Delegate = {
	description: string;
	system: string;
	tools: string[];
	model?: string;
	ownSkills?: Skill[];
	concurrency?: number;
};

export const SUBAGENT_TOOL = "subagent";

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
		 * An agent that stops without one is reminded `reminders` times. With `direct`, the tool's parameters are the
		 * schema itself, or `{value}` where that is not of an object.
		 */
		| { as: "schema"; schema: JsonObject | boolean; tool: string; reminders: number; file?: true; direct?: true }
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
/** How a `session` task picks the next node. */
export const TRANSITION_TOOL = "graph_transition";
