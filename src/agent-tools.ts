// Which of Pi's tools an agent may be given, and what they let it do. Formats and executors share this; the engine has no need of it.
import { type AgentTask, READ_ONLY_TOOLS } from "./plan/task.ts";

/** The tools that this package adds to Pi. No agent ever gets these: a node must not start or steer runs. */
export const GRAPH_TOOLS: readonly string[] = [
	"pi_graph_run",
	"pi_graph_resume",
	"pi_graph_inspect",
	"circuitry_run_graph",
	"circuitry_read_graph",
	"circuitry_validate_graph",
	"circuitry_write_graph",
];

/** Those of the tools that an agent may have, each once. */
export function grantable(tools: readonly string[] = []): string[] {
	return [...new Set(tools)].filter((tool) => !GRAPH_TOOLS.includes(tool));
}

/** Whether the agent might change the user's files. */
export function mutates(task: AgentTask): boolean {
	if (task.loads.extensions || task.tools === undefined) return true;
	return grantable(task.tools).some((tool) => !READ_ONLY_TOOLS.includes(tool));
}
