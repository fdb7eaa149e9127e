import type { AttemptResult } from "../engine/events.ts";
import { keyFor, type Script, scriptedAnswer } from "../engine/script.ts";
import type { Json } from "../plan/json.ts";
import { asText } from "../plan/text.ts";
import type { Entry } from "./agent/entries.ts";
import type { AgentAttempt, AgentExecutor, Attempt, CommandExecutor, GitExecutor } from "./attempt.ts";
import { commandOutput, commandResult } from "./command.ts";
import { resultOf } from "./response/reply.ts";
import { commandAnswerOf, readScripted, sessionAnswerOf, WANTED } from "./scripted-answer.ts";
import { failKindOf, scriptedFailure } from "./scripted-failure.ts";

export function scriptedAgent(script: Script): AgentExecutor {
	return (attempt) => playAgent(scriptedAnswer(script, attempt), attempt);
}

/** A command that the script names never really runs, not even when its answers are used up. */
export function scriptedCommand(script: Script, real: CommandExecutor): CommandExecutor {
	return (attempt) =>
		keyFor(script, attempt) === undefined ? real(attempt) : playCommand(scriptedAnswer(script, attempt), attempt);
}

/** The same goes for a commit. */
export function scriptedGit(script: Script, real: GitExecutor): GitExecutor {
	return (attempt) =>
		attempt.task.kind === "commit" && keyFor(script, attempt) !== undefined
			? playCommit(scriptedAnswer(script, attempt), attempt)
			: real(attempt);
}

export function playAgent(answer: Json | undefined, attempt: AgentAttempt): Promise<AttemptResult> {
	return playing(answer, attempt, (given) => (attempt.task.session ? speak(given, attempt) : reply(given, attempt)));
}

export function playCommand(answer: Json | undefined, attempt: Attempt): Promise<AttemptResult> {
	return playing(answer, attempt, async (each) => {
		const given = commandAnswerOf(each);
		if (!given) return unscripted(attempt, WANTED.command);
		const output = commandOutput();
		output.stdout.add(Buffer.from(given.stdout));
		return commandResult({ code: given.exitCode }, output);
	});
}

export function playCommit(answer: Json | undefined, attempt: Attempt): Promise<AttemptResult> {
	return playing(answer, attempt, async (output) => ({ output }));
}

async function playing(
	answer: Json | undefined,
	attempt: Attempt,
	use: (answer: Json) => Promise<AttemptResult>,
): Promise<AttemptResult> {
	if (answer === undefined) return unscripted(attempt);
	const kind = failKindOf(answer);
	return kind === undefined ? use(answer) : { failure: scriptedFailure(kind) };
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
