// What a `session` task means, in whichever conversation it speaks. Importing this file does not import Pi.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { AttemptResult } from "../../engine/events.ts";
import { TRANSITION_TOOL } from "../../plan/task.ts";
import type { AgentAttempt } from "../attempt.ts";
import { resultOf } from "../response/reply.ts";
import { standingOfText, withoutResult } from "./standing.ts";

const WRITING_TOOLS = ["write", "edit"];

/** With one way on, there is nothing to pick. */
export function offersTransition(targets: string[] = []): boolean {
	return targets.length > 1;
}

/** All of the tool but its `execute`. Without `targets`, it is described for any node. */
export function transitionTool(targets?: string[]) {
	const among = targets ? `: one of ${targets.join(", ")}` : "";
	return {
		name: TRANSITION_TOOL,
		label: "graph transition",
		description:
			"Pick where the running graph goes once you have finished this step. " +
			"If you do not call this, the graph's own routes decide. Of several calls, the last counts.",
		// With an `enum`, Pi would turn a wrong target down itself, and not name the legal ones.
		parameters: {
			type: "object",
			properties: { to: { type: "string", description: `The next node${among}` } },
			required: ["to"],
		},
	};
}

export type TransitionReply = {
	content: { type: "text"; text: string }[];
	details: { to: string } | { refused: true };
};

/** The tool's result. It only answers the model: the choice is read from the recorded `details`. */
export function transitionReply(to: string, targets: string[]): TransitionReply {
	const reply = (text: string, details: TransitionReply["details"]): TransitionReply => ({
		content: [{ type: "text", text }],
		details,
	});
	return targets.includes(to)
		? reply(`The graph goes to ${to} when you have finished.`, { to })
		: reply(`The graph cannot go to "${to}" from here. The legal targets are ${targets.join(", ")}.`, {
				refused: true,
			});
}

/** The result of an attempt whose agent has stopped, from its own messages: its prompt and all that followed. */
export function sessionResult(messages: AgentMessage[], attempt: AgentAttempt): AttemptResult {
	const { aborted } = attempt.signal;
	const standing = standingOfText(messages, attempt.task.response, !aborted);
	if (standing.is !== "ended") return aborted ? { interrupted: true } : withoutResult(standing);
	return withDeeds(resultOf(standing.reading, attempt), messages, attempt);
}

/** Adds what the agent did to what it said: whether it changed a file, and where it chose to go. */
export function withDeeds(result: AttemptResult, messages: AgentMessage[], { targets }: AgentAttempt): AttemptResult {
	if (!("output" in result)) return result;
	const done = messages.filter((message) => message.role === "toolResult").filter(({ isError }) => !isError);
	const verdict = done.some(({ toolName }) => WRITING_TOOLS.includes(toolName)) ? "changed" : "unchanged";
	const next = done
		.filter(({ toolName }) => toolName === TRANSITION_TOOL)
		.map(({ details }) => (details as { to?: string } | undefined)?.to)
		.findLast((to) => to !== undefined && targets?.includes(to));
	return next === undefined ? { ...result, verdict } : { ...result, verdict, next };
}
