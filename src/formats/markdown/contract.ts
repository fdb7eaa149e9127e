import type { JsonObject } from "../../plan/json.ts";
import { coded } from "../recode.ts";
import { listed, quoted } from "../report.ts";
import { CONSTRAINTS } from "../response-schema.ts";
import { jsonObject, misfit, type Shape } from "../shape.ts";
import { keyOf } from "../tree.ts";

const KEYWORDS = [
	"type enum const required properties additionalProperties items prefixItems minimum maximum exclusiveMinimum",
	"exclusiveMaximum minLength maxLength pattern minItems maxItems uniqueItems oneOf anyOf allOf not",
].flatMap((line) => line.split(" "));

const schema: Shape<true> = (tree, report) => {
	if (!tree.members && typeof tree.value !== "boolean") misfit(tree, report, "a schema: an object, true or false");
	for (const [key, member] of tree.members ?? []) {
		if (KEYWORDS.includes(key)) CONSTRAINTS.get(key)?.(member, report, schema);
		else {
			const hint = report.suggest(key, KEYWORDS) || ` Its keywords are ${listed(KEYWORDS, "and")}.`;
			report.add("E-INVALID-CONTRACT", keyOf(member), `A contract takes no ${quoted(key)}.${hint}`);
		}
	}
	return true;
};

/** A JSON Schema in the keywords that a contract may use. */
export const contract: Shape<JsonObject> = coded("E-INVALID-CONTRACT", (tree, report) => {
	if (tree.members) schema(tree, report);
	return jsonObject(tree, report);
});
