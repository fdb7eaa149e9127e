import * as fc from "fast-check";
import { expect, test } from "vitest";
import { checkFor } from "../../src/executors/response/schema.ts";
import { faultsOf, fileWith } from "./files.ts";

const errorsOf = (schema) =>
	faultsOf(fileWith({ response: { schema } })).filter(({ severity }) => severity === "error");
const text = { type: "string" };

test.each([
	[false],
	[{ $schema: "https://json-schema.org/draft/2020-12/schema", prefixItems: [text], items: false }],
	[{ type: "array", items: [text, true], "x-note": {} }],
	[{ properties: { type: text, next: { $ref: "#" } }, required: ["type"] }],
	[{ $ref: "#/$defs/a~1b", $defs: { "a/b": { enum: [{}, null] } } }],
	[{ items: { $ref: "#/parts/one" }, parts: { one: text } }],
	[
		{
			properties: { a: { $id: "Name", ...text }, b: { $ref: "Name" }, c: { $ref: "#c" } },
			$defs: { c: { $anchor: "c", ...text } },
		},
	],
])("a sound schema passes, and compiles when the graph runs (%#)", async (schema) => {
	expect(errorsOf(schema)).toEqual([]);
	await expect(checkFor(schema)).resolves.toBeTypeOf("function");
});

test.each([
	[{}, '"schema"', /checks nothing/],
	[{ properties: { ok: "boolean" } }, '"boolean"', /must be a schema/],
	[{ type: "strng" }, '"strng"', /Did you mean "string"/],
	[{ ...text, required: true }, "true", /must be a list/],
	[{ anyOf: [text, { minLength: -1 }] }, "-1", /0 or more/],
	[{ enum: ["a", "b", "a"] }, '"a"', /twice/],
	[{ pattern: "\\-" }, '"\\\\-"', /regular expression/],
	[{ $ref: "#/$defs/gone" }, '"#/$defs/gone"', /leads to nothing/],
	[{ $ref: "other.json" }, '"other.json"', /leads to nothing/],
	[{ $ref: "#/$defs/a", $defs: { a: { $ref: "#/$defs/a" } } }, '"#/$defs/a"', /back to itself/],
])("a faulty schema is refused at the fault (%#)", (schema, at, message) => {
	const [fault, ...more] = errorsOf(schema);
	expect([fault.code, fault.at.slice(0, at.length), more]).toEqual(["RESPONSE_SCHEMA", at, []]);
	expect(fault.message).toMatch(message);
});

test("any schema that passes compiles when the graph runs", async () => {
	const keywords =
		`type enum const required uniqueItems multipleOf pattern items patternProperties dependencies format $ref
		dependentRequired minimum exclusiveMinimum minLength minContains allOf prefixItems properties dependentSchemas not if
		contains additionalProperties additionalItems unevaluatedItems default examples $id $anchor $dynamicAnchor $dynamicRef
		$recursiveRef $recursiveAnchor title $schema readOnly nullable $defs definitions id $async contentSchema other`.split(
			/\s+/,
		);
	const plain = [
		true,
		false,
		null,
		0,
		1,
		-1,
		0.5,
		"string",
		"null",
		"a",
		"(",
		"",
		"#",
		"#a",
		"#/$defs/a",
		"#/not",
		[],
		["a"],
		["a", "a"],
	];
	const { schema } = fc.letrec((tie) => ({
		schema: fc
			.dictionary(fc.constantFrom(...keywords), tie("value"), { maxKeys: 2 })
			.map((given) => ({ ...text, ...given })),
		value: fc.oneof(
			{ maxDepth: 2 },
			{ weight: 2, arbitrary: fc.constantFrom(...plain) },
			tie("schema"),
			fc.tuple(tie("schema")),
			fc.record({ a: tie("schema") }),
		),
	}));
	const passing = (await fc.sample(schema, { seed: 1, numRuns: 600 })).filter((each) => errorsOf(each).length === 0);
	const refused = [];
	for (const each of passing)
		await checkFor(each).catch(({ message }) => refused.push([JSON.stringify(each), message]));
	expect(passing.length).toBeGreaterThan(100);
	expect(refused).toEqual([]);
});
