import type { Expr } from "../plan/expr.ts";
import type { AgentTask } from "../plan/task.ts";
import { asText, byteLength } from "../plan/text.ts";
import { transcriptOf } from "./channel.ts";
import { evaluate, paragraphs } from "./evaluate.ts";
import type { Failure, Prompt } from "./events.ts";
import { limitFailure, limitOn } from "./limits.ts";
import { graphOf, type RunState, read, type Visit } from "./state.ts";

export function render(expr: Expr, visit: Visit): string {
	return asText(evaluate(expr, (ref) => read(visit, ref)));
}

/** Exactly what the agent is sent, or why it cannot be. */
export function promptFor(state: RunState, visit: Visit, task: AgentTask): Prompt | Failure {
	const transcript = task.channel ? transcriptOf(task.channel, graphOf(visit.parent).store) : "";
	if (typeof transcript !== "string") return transcript;
	const comments = (visit.comments ?? []).map((comment) => `The person who was asked added this comment:\n${comment}`);
	const prompt = paragraphs([transcript, render(task.prompt, visit), ...comments]);
	const system = task.system ? render(task.system, visit) : "";
	return overBudget(state, task, byteLength(prompt) + byteLength(system)) ?? (system ? { prompt, system } : { prompt });
}

function overBudget(state: RunState, { caps }: AgentTask, bytes: number): Failure | undefined {
	const size = `The prompt takes ${bytes} bytes`;
	if (caps.promptBytes !== undefined && bytes > caps.promptBytes) {
		return {
			code: "PROMPT_BUDGET_EXCEEDED",
			message: `${size}, and the node allows ${caps.promptBytes}.`,
			repeats: true,
		};
	}
	const limit = limitOn(state, "promptBytes");
	return limit && bytes > limit.max ? limitFailure(limit, size) : undefined;
}
