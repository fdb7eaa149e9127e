import { isObject, type JsonObject } from "../../plan/json.ts";
import type { Response } from "../../plan/task.ts";
import { firstValid, meaningsOf, type Reading, retryable } from "./reply.ts";
import type { Check } from "./schema.ts";

export type Submitted = Extract<Response, { as: "schema" }>;

/** The tool's parameter that holds the value, or `undefined` when the parameters are the value. */
export function wrapperOf({ direct, schema }: Submitted): string | undefined {
	if (!direct) return "data";
	return isObject(schema) && schema.type === "object" && isObject(schema.properties) ? undefined : "value";
}

/** How the agent is told where its result goes. */
export function placeOfResult(response: Submitted): string {
	const wrapper = wrapperOf(response);
	return wrapper === undefined ? "as its arguments" : `as "${wrapper}"`;
}

/** Models often send a value as a string of JSON, or leave out the `data` around it. */
export function readSubmission(args: JsonObject, response: Submitted, check: Check): Reading {
	const wrapper = wrapperOf(response);
	if (wrapper === undefined) return firstValid([args], check);
	const given = args[wrapper];
	if (!response.direct) return firstValid([...(given === undefined ? [] : meaningsOf(given)), args], check);
	if (given === undefined) return retryable("OUTPUT_SCHEMA_VALIDATION", `The call has no "${wrapper}".`);
	return firstValid([given, ...meaningsOf(given)], check);
}
