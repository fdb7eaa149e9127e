import type { AttemptResult } from "../engine/events.ts";
import { type Json, member } from "../plan/json.ts";
import { asText } from "../plan/text.ts";
import type { Entry } from "./agent/entries.ts";
import type { AgentAttempt, AgentExecutor, Attempt, CommandExecutor } from "./attempt.ts";
import { commandOutput, commandResult } from "./command.ts";
import { resultOf, retryable } from "./response/reply.ts";
import { commandAnswerOf, FAILURES, failKindOf, readScripted, sessionAnswerOf, WANTED } from "./scripted-answer.ts";

/** Answers by node address or visit path. */
export type Script = Record<string, Json>;

type Place = Pick<Attempt, "visit" | "node" | "attempt" | "ordinal">;

/** A list gives one answer to each attempt, of the visit or of the node. Any other answer serves them all. */
export function scriptedAnswer(script: Script, place: Place): Json | undefined {
	const key = keyFor(script, place);
	const answer = key === undefined ? undefined : script[key];
	return Array.isArray(answer) ? answer[(key === place.node ? place.ordinal : place.attempt) - 1] : answer;
}

/** The most particular that the script has: the visit, the visit of the fan that it is an item of, or the node. */
function keyFor(script: Script, { visit, node }: Place): string | undefined {
	return [visit, visit.replace(/\[\d+\]$/, ""), node].find((key) => member(script, key) !== undefined);
}

export function scriptedAgent(script: Script): AgentExecutor {
	return (attempt) =>
		answering(script, attempt, (answer) => (attempt.task.session ? speak(answer, attempt) : reply(answer, attempt)));
}

/** A command that the script names never really runs, not even when its answers are used up. */
export function scriptedCommand(script: Script, real: CommandExecutor): CommandExecutor {
	return (attempt) => {
		if (keyFor(script, attempt) === undefined) return real(attempt);
		return answering(script, attempt, async (answer) => {
			const given = commandAnswerOf(answer);
			if (!given) return unscripted(attempt, WANTED.command);
			const output = commandOutput();
			output.stdout.add(Buffer.from(given.stdout));
			return commandResult({ code: given.exitCode }, output);
		});
	};
}

async function answering(
	script: Script,
	attempt: Attempt,
	use: (answer: Json) => Promise<AttemptResult>,
): Promise<AttemptResult> {
	const answer = scriptedAnswer(script, attempt);
	if (answer === undefined) return unscripted(attempt);
	const kind = failKindOf(answer);
	if (kind === undefined) return use(answer);
	return retryable(FAILURES.get(kind) ?? kind, `The script fails this attempt (${kind}).`);
}

function unscripted({ attempt, visit }: Attempt, misfit?: string): AttemptResult {
	const message = misfit
		? `The script's answer for attempt ${attempt} of ${visit} does not fit. ${misfit}`
		: `The script has no answer for attempt ${attempt} of ${visit}.`;
	return { failure: { code: "UNSCRIPTED", message, fatal: true } };
}

async function reply(answer: Json, attempt: AgentAttempt): Promise<AttemptResult> {
	if (attempt.recorded.length === 0) {
		await attempt.record({ role: "assistant", body: { type: "scripted", text: asText(answer) } satisfies Entry });
	}
	return resultOf(await readScripted(answer, attempt.task.response), attempt);
}

async function speak(answer: Json, attempt: AgentAttempt): Promise<AttemptResult> {
	const given = sessionAnswerOf(answer);
	if (!given) return unscripted(attempt, WANTED.session);
	const { text, changed, next } = given;
	const { targets = [] } = attempt;
	if (next !== undefined && !targets.includes(next)) {
		return unscripted(attempt, `The node cannot go to "${next}". The legal targets are ${targets.join(", ")}.`);
	}
	const result = await reply(text, attempt);
	if (!("output" in result)) return result;
	return { ...result, verdict: changed ? "changed" : "unchanged", ...(next === undefined ? {} : { next }) };
}
