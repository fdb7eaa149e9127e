import { expect, test } from "vitest";
import { madeUp } from "../../src/executors/dry-run-value.ts";
import { checkFor } from "../../src/executors/response/schema.ts";

const tree = { type: "object", properties: { kids: { type: "array", items: { $ref: "#" } } }, required: ["kids"] };

test.each([
	tree,
	{ type: "integer", exclusiveMinimum: 10, multipleOf: 4 },
	{ type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 },
	{ type: "number", maximum: -3 },
	{ type: "string", minLength: 50 },
	{ type: "string", maxLength: 2 },
	{ type: "string", format: "date-time" },
	{ type: "string", pattern: "^(?:[A-Z]{2,}|x)-\\d+(\\.\\d)?$" },
	{ type: "array", items: { enum: ["a", "b"] }, minItems: 2, uniqueItems: true },
	{ type: "array", prefixItems: [{ type: "null" }, { const: 3 }] },
	{
		$defs: { id: { type: "integer" } },
		allOf: [{ required: ["a"] }, { properties: { b: { $ref: "#/$defs/id" } }, required: ["b"] }],
	},
	{ oneOf: [{ type: "boolean" }, tree] },
])("what is made up fits %j", async (schema) => {
	const check = await checkFor(schema);
	for (const lap of [0, 1, 2, 3])
		expect(check(madeUp(schema, [], { root: schema, text: "Made up", lap, depth: 0 }))).toBeUndefined();
});
