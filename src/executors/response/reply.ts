import type { AttemptResult, Failure, Said } from "../../engine/events.ts";
import { faultIn, type Json } from "../../plan/json.ts";
import type { Response } from "../../plan/task.ts";
import { byteLength } from "../../plan/text.ts";
import type { AgentAttempt } from "../attempt.ts";
import { findJson, parseJson } from "./find-json.ts";
import type { Check } from "./schema.ts";

/** An answer that fits its node: the value, and the text that stands for it in a channel. */
export type Reply = { value: Json; text: string };
export type Reading = Reply | { failure: Failure };

export function retryable(code: string, message: string): { failure: Failure } {
	return { failure: { code, message, retryable: true } };
}

export function readText(text: string, response: Response): Reading {
	if (response.as === "text" && response.optional) return { value: text, text };
	if (text.trim() === "") return retryable("EMPTY_OUTPUT", "The reply is empty.");
	if (response.as === "text") return { value: text, text };
	const value = findJson(text);
	if (value === undefined) return retryable("AGENT_EXECUTION_ERROR", "The reply holds no valid JSON.");
	const fault = faultIn(value);
	return fault ? retryable("AGENT_EXECUTION_ERROR", `The reply's JSON cannot be used: ${fault}.`) : { value, text };
}

export function readValue(value: Json, check: Check): Reading {
	return firstValid(meaningsOf(value), check);
}

export function fitted(reading: Reading, check: Check): Reading {
	return "value" in reading ? firstValid([reading.value], check) : reading;
}

export function meaningsOf(data: Json): Json[] {
	const parsed = typeof data === "string" ? parseJson(data) : undefined;
	return parsed === undefined ? [data] : [parsed, data];
}

export function firstValid(candidates: Json[], check: Check): Reading {
	let firstFault: string | undefined;
	for (const value of candidates) {
		const fault = check(value);
		if (fault === undefined) return { value, text: JSON.stringify(value) };
		firstFault ??= fault;
	}
	return retryable("OUTPUT_SCHEMA_VALIDATION", `The value does not fit the node's schema: ${firstFault}.`);
}

/** Ends an attempt, real or scripted. `spoken` gives its assistant and tool text, for a channel that keeps it all. */
export function resultOf(reading: Reading, attempt: AgentAttempt, spoken?: () => Said[]): AttemptResult {
	if ("failure" in reading) return reading;
	const { value, text } = reading;
	const { response, channel } = attempt.task;
	const bytes = byteLength(text);
	if (bytes > response.maxBytes) {
		const message = `The reply takes ${bytes} bytes, and the node allows ${response.maxBytes}.`;
		return { failure: { code: "OUTPUT_LIMIT", message } };
	}
	const passed = { output: value, verdict: "pass" };
	const reply: Said = { role: "assistant", content: text };
	if (channel?.capture.of === "reply") return { ...passed, said: [reply] };
	if (channel?.capture.of !== "everything") return passed;
	// A submitted value is in no text, so it is added.
	return { ...passed, said: spoken ? [...spoken(), ...(response.as === "schema" ? [reply] : [])] : [reply] };
}
