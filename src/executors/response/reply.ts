import type { AttemptResult, Failure, Said } from "../../engine/events.ts";
import { faultIn, type Json, type JsonObject } from "../../plan/json.ts";
import { byteLength } from "../../plan/text.ts";
import type { AgentAttempt } from "../attempt.ts";
import { writeArtifact } from "./artifact.ts";
import { findJson, parseJson } from "./find-json.ts";
import type { Check } from "./schema.ts";

/** An answer that fits its node: the value, and the text that stands for it in a file or a channel. */
export type Reply = { value: Json; text: string };
export type Reading = Reply | { failure: Failure };

export function retryable(code: string, message: string): { failure: Failure } {
	return { failure: { code, message, retryable: true } };
}

export function readText(text: string, as: "text" | "json"): Reading {
	if (text.trim() === "") return retryable("EMPTY_OUTPUT", "The reply is empty.");
	if (as === "text") return { value: text, text };
	const value = findJson(text);
	if (value === undefined) return retryable("AGENT_EXECUTION_ERROR", "The reply holds no valid JSON.");
	const fault = faultIn(value);
	return fault ? retryable("AGENT_EXECUTION_ERROR", `The reply's JSON cannot be used: ${fault}.`) : { value, text };
}

/** Models often send a value as a string of JSON, or leave out the `data` around it. */
export function readSubmission(args: JsonObject, check: Check): Reading {
	return firstValid([...(args.data === undefined ? [] : meaningsOf(args.data)), args], check);
}

export function readValue(value: Json, check: Check): Reading {
	return firstValid(meaningsOf(value), check);
}

function meaningsOf(data: Json): Json[] {
	const parsed = typeof data === "string" ? parseJson(data) : undefined;
	return parsed === undefined ? [data] : [parsed, data];
}

function firstValid(candidates: Json[], check: Check): Reading {
	let firstFault: string | undefined;
	for (const value of candidates) {
		const fault = check(value);
		if (fault === undefined) return { value, text: JSON.stringify(value) };
		firstFault ??= fault;
	}
	return retryable("OUTPUT_SCHEMA_VALIDATION", `The value does not fit the node's schema: ${firstFault}.`);
}

/** Ends an attempt, real or scripted. `spoken` gives its assistant and tool text, for a channel that keeps it all. */
export async function resultOf(reading: Reading, attempt: AgentAttempt, spoken?: () => Said[]): Promise<AttemptResult> {
	if ("failure" in reading) return reading;
	const { value, text } = reading;
	const { response, channel } = attempt.task;
	const bytes = byteLength(text);
	if (bytes > response.maxBytes) {
		const message = `The reply takes ${bytes} bytes, and the node allows ${response.maxBytes}.`;
		return { failure: { code: "OUTPUT_LIMIT", message } };
	}
	// A JSON file holds the value alone, without the fence or the words that the model put around it.
	const content = (): string =>
		response.as === "json" && parseJson(text) === undefined ? JSON.stringify(value) : text;
	const output = response.artifact ? await writeArtifact(content(), response.artifact, attempt) : value;
	const reply: Said = { role: "assistant", content: text };
	if (channel?.capture.of === "reply") return { output, said: [reply] };
	if (channel?.capture.of !== "everything") return { output };
	// A submitted value is in no text, so it is added.
	return { output, said: spoken ? [...spoken(), ...(response.as === "schema" ? [reply] : [])] : [reply] };
}
