import { type Json, member } from "../plan/json.ts";
import type { Plan } from "../plan/plan.ts";
import { asText } from "../plan/text.ts";
import type { Entry } from "./agent/entries.ts";
import type { AgentExecutor, Attempt } from "./attempt.ts";
import { resultOf, retryable } from "./response/reply.ts";
import { FAILURES, failKindOf, readScripted } from "./scripted-answer.ts";

/** Answers by node address or visit path. */
export type Script = Record<string, Json>;

/** Reads a JSON or YAML script for this plan, or throws one Refusal that lists all its faults. */
export async function readScript(source: { path: string; text: string }, plan: Plan): Promise<Script> {
	const { parseScript } = await import("./script-file.ts");
	return parseScript(source, plan);
}

/** A list gives one answer to each attempt, of the visit or of the node. Any other answer serves them all. */
export function scriptedAnswer(
	script: Script,
	{ visit, node, attempt, ordinal }: Pick<Attempt, "visit" | "node" | "attempt" | "ordinal">,
): Json | undefined {
	const own = member(script, visit);
	const [answer, count] = own === undefined ? [member(script, node), ordinal] : [own, attempt];
	return Array.isArray(answer) ? answer[count - 1] : answer;
}

export function scriptedAgent(script: Script): AgentExecutor {
	return async (attempt) => {
		const answer = scriptedAnswer(script, attempt);
		if (answer === undefined) {
			const message = `The script has no answer for attempt ${attempt.attempt} of ${attempt.visit}.`;
			return { failure: { code: "UNSCRIPTED", message, fatal: true } };
		}
		const kind = failKindOf(answer);
		if (kind !== undefined) {
			return retryable(FAILURES.get(kind) ?? kind, `The script fails this attempt (${kind}).`);
		}
		if (attempt.recorded.length === 0) {
			await attempt.record({ role: "assistant", body: { type: "scripted", text: asText(answer) } satisfies Entry });
		}
		return resultOf(await readScripted(answer, attempt.task.response), attempt);
	};
}
