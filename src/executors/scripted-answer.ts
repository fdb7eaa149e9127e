import { isObject, type Json } from "../plan/json.ts";
import type { Response } from "../plan/task.ts";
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
