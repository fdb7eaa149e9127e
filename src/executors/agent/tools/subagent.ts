import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { AttemptResult } from "../../../engine/events.ts";
import { type Delegate, SUBAGENT_TOOL } from "../../../plan/task.ts";
import { asText } from "../../../plan/text.ts";

export type Assignment = { agent: string; task: string };

/** The most assignments in one call. */
const MAX_ASSIGNMENTS = 16;

/** `delegate` gives a result for each assignment, in order. */
export function subagentTool(
	agents: Record<string, Delegate>,
	delegate: (call: string, assignments: Assignment[]) => Promise<AttemptResult[]>,
): ToolDefinition {
	const roster = Object.entries(agents).map(([name, { description }]) => `- ${name}: ${description}`);
	const assignment = {
		type: "object",
		properties: {
			agent: { type: "string", enum: Object.keys(agents) },
			task: {
				type: "string",
				minLength: 1,
				description: "All that the agent needs: it sees nothing of your conversation",
			},
		},
		required: ["agent", "task"],
	};
	return {
		name: SUBAGENT_TOOL,
		label: "subagent",
		description: [
			"Hand tasks to other agents, which work in your directory, and get their answers. The tasks of one call may run at the same time. The agents are:",
			...roster,
		].join("\n"),
		promptSnippet: "Hand tasks to other agents",
		parameters: {
			type: "object",
			properties: { tasks: { type: "array", items: assignment, minItems: 1, maxItems: MAX_ASSIGNMENTS } },
			required: ["tasks"],
		},
		// Models often send a single task with no list around it.
		prepareArguments: (args) => ("agent" in (args as object) ? { tasks: [args] } : (args as object)),
		async execute(call, args) {
			const { tasks } = args as { tasks: Assignment[] };
			const results = await delegate(call, tasks);
			const answers = results.map((result, index) => `## ${index + 1}. ${tasks[index]?.agent}\n\n${answerIn(result)}`);
			return { content: [{ type: "text", text: answers.join("\n\n") }], details: {} };
		},
	};
}

/** After a cancellation an error is not recorded, so the call stays open and a resume makes it again. */
function answerIn(result: AttemptResult): string {
	if ("interrupted" in result) throw new Error("The delegates were interrupted.");
	return "output" in result ? asText(result.output) : `It failed, and gave no answer. ${result.failure.message}`;
}
