import { readAnswer } from "../engine/answers.ts";
import { faultIn, isObject, type Json, type JsonObject } from "../plan/json.ts";
import { didYouMean } from "../plan/nearest.ts";
import type { Node } from "../plan/plan.ts";
import type { AgentTask, QuestionTask, Response } from "../plan/task.ts";
import { asText } from "../plan/text.ts";
import { firstValid, fitted, type Reading, readText, readValue } from "./response/reply.ts";
import { checkFor } from "./response/schema.ts";
import { failKindOf, waysToFail } from "./scripted-failure.ts";
import { standInFor } from "./scripted-stand-in.ts";

/** A string is read as a model's reply would be. Anything else is the value itself. */
export async function readScripted(answer: Json, response: Response): Promise<Reading> {
	if (response.as === "schema") {
		const check = await checkFor(response.schema);
		return response.direct ? firstValid([answer], check) : readValue(answer, check);
	}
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
	const { passed, report, ...others } = answer;
	const isCheck = typeof passed === "boolean" && Object.keys(others).length === 0;
	const { exitCode = 0, stdout = "", ...rest } = isCheck ? { exitCode: passed ? 0 : 1, stdout: report } : answer;
	if (typeof exitCode !== "number" || typeof stdout !== "string" || Object.keys(rest).length > 0) return undefined;
	return Number.isInteger(exitCode) && exitCode >= 0 && exitCode <= 255 ? { exitCode, stdout } : undefined;
}

export const WANTED = {
	session: "The node's answer is a string, `{text, changed?, next?}` or `{fail: kind}`.",
	commit: "A commit's answer is `{committed, sha?, branch}` or `{fail: kind}`.",
	command:
		"A command's answer is `pass`, `fail`, `{passed, report?}`, `{exitCode?, stdout?}` with a code from 0 to 255, or `{fail: kind}`.",
};

type Read = { raw: Json } | { code: "answer-off-schema" | "answer-fail-kind"; message: string };

/** A script may give a node's output, which for a check or a question is more than its task's own result. */
export async function rawAnswer(answer: Json, node: Node): Promise<Read> {
	const fault = faultIn(answer);
	if (fault) return misfit(`The answer cannot be used: ${fault}.`);
	const kind = failKindOf(answer);
	if (kind !== undefined) {
		const ways = waysToFail(node);
		if (ways.includes(kind)) return { raw: answer };
		const hint = didYouMean(kind, ways) || ` The ways are ${ways.join(", ")}.`;
		return { code: "answer-fail-kind", message: `"${kind}" is not a way for this node to fail.${hint}` };
	}
	const { body } = node;
	switch (body.kind) {
		case "question":
			return forQuestion(answer, body);
		case "command":
			return commandAnswerOf(answer) ? { raw: answer } : misfit(WANTED.command);
		case "commit":
			return (await checkFor(COMMIT))(answer) === undefined ? { raw: answer } : misfit(WANTED.commit);
		default:
			return forAgent(answer, body.kind === "agent" ? body : standInFor(node));
	}
}

function misfit(message: string): Read {
	return { code: "answer-off-schema", message };
}

const COMMIT = {
	type: "object",
	properties: { committed: { type: "boolean" }, sha: { type: "string" }, branch: { type: "string" } },
	required: ["committed", "branch"],
	additionalProperties: false,
};

async function forAgent(answer: Json, task: AgentTask): Promise<Read> {
	const reply = task.session ? sessionAnswerOf(answer)?.text : answer;
	if (reply === undefined) return misfit(WANTED.session);
	if (task.response.as === "text" && typeof reply !== "string") {
		return misfit("The node gives text, so its answer is a string (put it in quotes) or `{fail: kind}`.");
	}
	const reading = await readScripted(reply, task.response);
	return "failure" in reading ? misfit(reading.failure.message) : { raw: answer };
}

function forQuestion(answer: Json, task: QuestionTask): Read {
	const { form, exit, fromInput: open } = task;
	const options = [...(task.options ?? []), ...(exit === undefined ? [] : [exit])];
	const reply = form !== "input" && isObject(answer) ? replyBehind(answer, task) : answer;
	const reading = reply === undefined ? undefined : readAnswer({ ...task, options, open }, reply);
	// A comment is in the reply alone.
	if (reading) return { raw: reading.comment === undefined ? reading.value : (reply as Json) };
	const wanted = {
		confirm: "yes or no",
		select: open ? "text" : `one of ${JSON.stringify(options)}`,
		input: "text that is not blank",
	};
	return misfit(`The question takes ${wanted[form]}.`);
}

/** What a person would have said for the question to give this output. */
function replyBehind(output: JsonObject, { form }: QuestionTask): Json | undefined {
	const has = (...keys: string[]): boolean => Object.keys(output).every((key) => keys.includes(key));
	if (form === "confirm") return has("yes") && typeof output.yes === "boolean" ? output.yes : undefined;
	if (output.answered === false) return has("answered") ? null : undefined;
	return output.answered === true && has("answered", "answer", "custom") ? output.answer : undefined;
}
