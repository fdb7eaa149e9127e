import type { Expr } from "./expr.ts";
import type { JsonObject, Path } from "./json.ts";

/** The leaves of a plan: the nodes that do the work. */
export type Task = AgentTask | QuestionTask | SetTask | FunctionTask;

/** Does nothing but its node's writes. */
export type SetTask = { kind: "set" };

/** Calls the function registered under `name` with its node's input. */
export type FunctionTask = { kind: "function"; name: string };

export type QuestionTask = {
	kind: "question";
	form: "input" | "confirm" | "select";
	prompt: Expr;
	options?: string[];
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
	/** In the syntax of Pi's `--model`. */
	model?: string;
	thinking?: Thinking;
	/** The host's tools when absent; none when empty. */
	tools?: string[];
	loads: Loads;
	/** Relative to the run's working directory. */
	cwd?: string;
	/** Visits that name one thread, within one visit of their graph, share a conversation. Otherwise each attempt has its own. */
	thread?: string;
	channel?: Channel;
	response: Response;
	/** Each applies to one attempt. */
	caps: { turns?: number; costUsd?: number; tokens?: number; promptBytes?: number };
};

export type Thinking = "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

/** What an agent's session picks up from Pi's configuration. */
export type Loads = { extensions: boolean; skills: boolean; promptTemplates: boolean; contextFiles: boolean };

/** How the agent's reply becomes the node's output. */
export type Response = (
	| { as: "text" }
	| { as: "json" }
	/** The value is submitted through `tool`. An agent that stops without one is reminded `reminders` times. */
	| { as: "schema"; schema: JsonObject | boolean; tool: string; reminders: number }
) & {
	maxBytes: number;
	/** The reply goes to a file of the run, and the output is a reference to that file. */
	artifact?: { mediaType: string; previewBytes: number };
};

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
export const GRAPH_TOOLS: readonly string[] = ["pi_graph_run", "pi_graph_resume", "pi_graph_inspect"];

/** Whether the agent might change the user's files. */
export function mutates(task: AgentTask): boolean {
	if (task.loads.extensions || task.tools === undefined) return true;
	return task.tools.some((tool) => !READ_ONLY_TOOLS.includes(tool) && !GRAPH_TOOLS.includes(tool));
}
