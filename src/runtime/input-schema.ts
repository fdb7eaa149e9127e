import { checkFor } from "../executors/response/schema.ts";
import type { Json, JsonObject } from "../plan/json.ts";
import { messageOf, Refusal } from "../plan/refusal.ts";

/** Refuses an input that does not fit the schema which its graph declares. */
export async function checkInputSchema(name: string, schema: JsonObject, input: Json): Promise<void> {
	// Plain text is the commonest input, and needs no validator loaded.
	if (typeof input === "string" && schema.type === "string" && Object.keys(schema).length === 1) return;
	const check = await checkFor(schema).catch((error) => {
		throw new Refusal("INVALID_GRAPH", `The input schema of ${name} is not valid: ${messageOf(error)}`);
	});
	const fault = check(input);
	if (fault) throw new Refusal("BAD_INPUT", `The input does not fit ${name}: ${fault}.`);
}
