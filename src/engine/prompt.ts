import type { Expr } from "../plan/expr.ts";
import type { AgentTask } from "../plan/task.ts";
import { asText, byteLength } from "../plan/text.ts";
import { transcriptOf } from "./channel.ts";
import { evaluate, paragraphs } from "./evaluate.ts";
import type { Failure, Prompt } from "./events.ts";
import { limitFailure, limitsOn } from "./limits.ts";
import { type RunState, read, scopeOf, type Visit } from "./state.ts";

export function render(expr: Expr, visit: Visit): string {
	return asText(evaluate(expr, (ref) => read(visit, ref)));
}

/** Exactly what the agent is sent, or why it cannot be. */
export function promptFor(state: RunState, visit: Visit, task: AgentTask): Prompt | Failure {
	const transcript = task.channel ? transcriptOf(task.channel, scopeOf(visit).store) : "";
	if (typeof transcript !== "string") return transcript;
	const comments = (visit.comments ?? []).map((comment) => `The person who was asked added this comment:\n${comment}`);
	const prompt = paragraphs([transcript, render(task.prompt, visit), ...comments]);
	const system = task.system ? render(task.system, visit) : "";
	const sent: Prompt = { prompt };
	if (system) sent.system = system;
	if (task.cwdFrom) sent.cwd = render(task.cwdFrom, visit);
	if (task.session?.collapse && !visit.attempt && state.session.lap.has(visit.address)) sent.collapse = true;
	return overBudget(state, visit, task, byteLength(prompt) + byteLength(system)) ?? sent;
}

export function retryPromptFor(visit: Visit, { system }: AgentTask, prompt: Expr): Prompt {
	return { prompt: render(prompt, visit), system: system && render(system, visit) };
}

function overBudget(state: RunState, visit: Visit, { caps }: AgentTask, bytes: number): Failure | undefined {
	const size = `The prompt takes ${bytes} bytes`;
	if (caps.promptBytes !== undefined && bytes > caps.promptBytes) {
		return {
			code: "PROMPT_BUDGET_EXCEEDED",
			message: `${size}, and the node allows ${caps.promptBytes}.`,
			repeats: true,
		};
	}
	const over = limitsOn(state, visit, "promptBytes").find(({ limit }) => bytes > limit.max);
	return over && limitFailure(over.limit, size);
}
