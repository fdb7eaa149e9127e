import { readAnswer } from "../engine/answers.ts";
import { faultIn, isObject, type Json } from "../plan/json.ts";
import { didYouMean } from "../plan/nearest.ts";
import type { Node } from "../plan/plan.ts";
import type { AgentTask, CommandTask, QuestionTask, Response } from "../plan/task.ts";
import { asText } from "../plan/text.ts";
import { fitted, type Reading, readText, readValue } from "./response/reply.ts";
import { checkFor } from "./response/schema.ts";

const KINDS = {
	provider: "AGENT_FAILED",
	timeout: "NODE_TIMEOUT",
	schema: "OUTPUT_SCHEMA_VALIDATION",
	"no-tool": "STRUCTURED_OUTPUT_MISSING",
};
const CODES = [
	...Object.values(KINDS),
	"AGENT_RUNTIME_ERROR",
	"AGENT_EXECUTION_ERROR",
	"EXECUTION_ERROR",
	"EMPTY_OUTPUT",
];

/** What `fail` may name, and the failure code that it gives. All of them are retryable. */
export const FAILURES: ReadonlyMap<string, string> = new Map([
	...Object.entries(KINDS),
	...CODES.map((code) => [code, code] as const),
]);

/** The kind in `{fail: kind}`. An object with other keys, or whose `fail` is not text, is an ordinary value. */
export function failKindOf(answer: Json): string | undefined {
	return isObject(answer) && typeof answer.fail === "string" && Object.keys(answer).length === 1
		? answer.fail
		: undefined;
}

/** A string is read as a model's reply would be. Anything else is the value itself. */
export async function readScripted(answer: Json, response: Response): Promise<Reading> {
	if (response.as === "schema") return readValue(answer, await checkFor(response.schema));
	const reading = readText(asText(answer), response);
	return response.as === "json" && response.schema ? fitted(reading, await checkFor(response.schema)) : reading;
}

/** `undefined` when the answer is not one for a `session` task. */
export function sessionAnswerOf(answer: Json): { text: string; changed: boolean; next?: string } | undefined {
	if (typeof answer === "string") return { text: answer, changed: false };
	if (!isObject(answer)) return undefined;
	const { text, changed = false, next, ...rest } = answer;
	if (typeof text !== "string" || typeof changed !== "boolean" || Object.keys(rest).length > 0) return undefined;
	return next === undefined || typeof next === "string" ? { text, changed, next } : undefined;
}

/** `undefined` when the answer is not one for a command. */
export function commandAnswerOf(answer: Json): { exitCode: number; stdout: string } | undefined {
	if (answer === "pass" || answer === "fail") return { exitCode: answer === "pass" ? 0 : 1, stdout: "" };
	if (!isObject(answer)) return undefined;
	const { exitCode = 0, stdout = "", ...rest } = answer;
	if (typeof exitCode !== "number" || typeof stdout !== "string" || Object.keys(rest).length > 0) return undefined;
	return Number.isInteger(exitCode) && exitCode >= 0 && exitCode <= 255 ? { exitCode, stdout } : undefined;
}

export const WANTED = {
	session: "The node's answer is a string, `{text, changed?, next?}` or `{fail: kind}`.",
	command: "A command's answer is `pass`, `fail`, `{exitCode?, stdout?}` with a code from 0 to 255, or `{fail: kind}`.",
};

export type Answerable = AgentTask | CommandTask | QuestionTask;

export function isAnswerable(body: Node["body"]): body is Answerable {
	return body.kind === "agent" || body.kind === "command" || body.kind === "question";
}

/** Why the task cannot take this answer, if it cannot. */
export async function misfitOf(answer: Json, task: Answerable): Promise<string | undefined> {
	const fault = faultIn(answer);
	if (fault) return `The answer cannot be used: ${fault}.`;
	const kind = failKindOf(answer);
	if (task.kind === "question")
		return kind === undefined ? questionMisfit(answer, task) : "A question cannot be made to fail.";
	if (kind !== undefined) {
		if (FAILURES.has(kind)) return undefined;
		const hint = didYouMean(kind, FAILURES.keys()) || ` The kinds are ${[...FAILURES.keys()].join(", ")}.`;
		return `"${kind}" is not a way to fail.${hint}`;
	}
	if (task.kind === "command") return commandAnswerOf(answer) ? undefined : WANTED.command;
	const reply = task.session ? sessionAnswerOf(answer)?.text : answer;
	if (reply === undefined) return WANTED.session;
	if (task.response.as === "text" && typeof reply !== "string") {
		return "The node gives text, so its answer is a string (put it in quotes) or `{fail: kind}`.";
	}
	const reading = await readScripted(reply, task.response);
	return "failure" in reading ? reading.failure.message : undefined;
}

function questionMisfit(answer: Json, task: QuestionTask): string | undefined {
	if (readAnswer(task, answer)) return undefined;
	const wanted = {
		confirm: "yes or no",
		select: `one of ${JSON.stringify(task.options)}`,
		input: "text that is not blank",
	};
	return `The question takes ${wanted[task.form]}.`;
}
