import { describe, expect, test } from "vitest";
import { readScript } from "../../src/commands/script.ts";
import { scriptedAnswer } from "../../src/engine/script.ts";
import { describeEntry } from "../../src/executors/agent/entries.ts";
import { scriptedAgent, scriptedCommand } from "../../src/executors/scripted.ts";
import { literal } from "../../src/plan/expr.ts";
import { agent, attemptOf, passed, planOf, submitting, TEXT, VERDICT } from "./attempts.ts";

const JSON_REPLY = { ...TEXT, as: "json" };

function answer(reply, task, fields) {
	return scriptedAgent({ a: [reply] })(attemptOf(agent(task), fields));
}

describe("a reply", () => {
	test("as text is kept untrimmed, and fails when blank or too large", async () => {
		expect(await answer(" hi\n")).toEqual(passed(" hi\n"));
		expect((await answer(" \n")).failure).toMatchObject({ code: "EMPTY_OUTPUT", retryable: true });
		expect(await answer("éé", { response: { ...TEXT, maxBytes: 4 } })).toEqual(passed("éé"));
		expect(await answer("ééx", { response: { ...TEXT, maxBytes: 4 } })).toEqual({
			failure: { code: "OUTPUT_LIMIT", message: "The reply takes 5 bytes, and the node allows 4." },
		});
	});

	test.each([
		["null", null],
		["```json\r\n42\r\n```", 42],
		["```true```", true],
		['See [the docs] and {this}: {"a": "} \\" ]"} or {"b": 1}', { a: '} " ]' }],
		['{"unclosed": [1, 2]', [1, 2]],
	])("as JSON is found in %j", async (text, output) => {
		expect(await answer(text, { response: JSON_REPLY })).toEqual(passed(output));
	});

	test.each([
		["prose", "no valid JSON"],
		["[".repeat(200_000), "no valid JSON"],
		['{"a": {"__proto__": 1}}', '"a.__proto__" is reserved'],
	])("as JSON fails retryably when it holds none that can be used (%#)", async (text, reason) => {
		const { failure } = await answer(text, { response: JSON_REPLY });
		expect(failure).toMatchObject({ code: "AGENT_EXECUTION_ERROR", retryable: true });
		expect(failure.message).toContain(reason);
	});

	const pair = [{ type: "string" }, { type: "number" }];
	test.each([
		[{ $schema: "http://json-schema.org/draft-07/schema#", items: pair }, ["a", 1], ["a", "b"], '"1" must be number'],
		[{ $schema: "https://json-schema.org/draft/2020-12/schema", prefixItems: pair }, ["a", 1], [1], '"0" must be'],
		[{ properties: { r: VERDICT } }, {}, { r: { why: 1 } }, '"r.approved" is missing; "r.why" is not an allowed field'],
		[{ type: "string", format: "date" }, "2024-02-29", "soon", 'the value must match format "date"'],
		[{ enum: ["1", "two"] }, "1", "three", 'must be one of ["1","two"]'],
	])("is held to the schema %j", async (schema, good, bad, reason) => {
		const response = submitting(schema);
		expect(await answer(good, { response })).toEqual(passed(good));
		const { failure } = await answer(bad, { response });
		expect(failure).toMatchObject({ code: "OUTPUT_SCHEMA_VALIDATION", retryable: true });
		expect(failure.message).toContain(reason);
	});

	test("is handed to a channel only when that captures text", async () => {
		const said = async (of) => (await answer("hi", { channel: { capture: { of } } })).said;
		expect(await said("reply")).toEqual([{ role: "assistant", content: "hi" }]);
		expect(await said("pointer")).toBeUndefined();
	});
});

describe("a script", () => {
	const plan = planOf({
		writer: agent(),
		reviewer: agent({ response: submitting() }),
		publish: { kind: "question", form: "confirm", prompt: literal("Publish?") },
		tally: { kind: "set" },
		lint: { kind: "command", argv: [literal("lint")] },
		mend: agent({ session: {} }),
	});
	const read = (text) => readScript({ path: "s.yaml", text }, plan);

	test("counts a node's list over the run and a visit's list over its attempts", () => {
		const script = { writer: ["1", "2", "3"], "writer#2": ["x", "y"], reviewer: null };
		const at = (visit, attempt, ordinal) =>
			scriptedAnswer(script, { visit, node: visit.split("#")[0], attempt, ordinal });
		expect([at("writer#1", 1, 1), at("writer#2", 2, 3), at("writer#3", 1, 3)]).toEqual(["1", "y", "3"]);
		expect([at("writer#4", 1, 4), at("toString#1", 1, 1), at("reviewer#9", 1, 9)]).toEqual([
			undefined,
			undefined,
			null,
		]);
	});

	test("records its reply once, fails on request, and is fatal when it runs out", async () => {
		const first = attemptOf(agent());
		await scriptedAgent({ a: "hi" })(first);
		expect(first.messages.map(({ role, body }) => [role, describeEntry(body).text])).toEqual([["assistant", "hi"]]);
		const continued = attemptOf(agent(), { recorded: [first.messages[0].body] });
		expect(await scriptedAgent({ a: "hi" })(continued)).toEqual(passed("hi"));
		expect(continued.messages).toEqual([]);
		expect((await answer({ fail: "timeout" })).failure).toMatchObject({ code: "NODE_TIMEOUT", retryable: true });
		expect((await answer("hi", {}, { ordinal: 2 })).failure).toMatchObject({ code: "UNSCRIPTED", fatal: true });
	});

	test("answers an item of a fan by its own path, then its fan's, then its node", async () => {
		const script = { writer: "any", "writer#2": "second", "writer#2[3]": "third item" };
		const at = (visit) => scriptedAnswer(script, { visit, node: "writer", attempt: 1, ordinal: 1 });
		expect(["writer#1[3]", "writer#2[1]", "writer#2[3]"].map(at)).toEqual(["any", "second", "third item"]);
	});

	test("says what a session task changed and where it goes", async () => {
		const speak = (reply) => answer(reply, { session: {} }, { targets: ["b", "done"] });
		expect(await speak("hi")).toEqual({ output: "hi", verdict: "unchanged" });
		expect(await speak({ text: "hi", changed: true, next: "b" })).toEqual({
			output: "hi",
			verdict: "changed",
			next: "b",
		});
		expect((await speak({ text: "hi", next: "c" })).failure.message).toContain("The legal targets are b, done.");
		await expect(read("mend: {text: hi, change: true}")).rejects.toThrow(
			"s.yaml:1:7: answer-off-schema: mend: The node's answer is",
		);
	});

	test("answers the commands that it names, and leaves the others to run", async () => {
		const script = await read("lint: [pass, fail, {exitCode: 3, stdout: bad}, {fail: timeout}]");
		const execute = scriptedCommand(script, async () => passed("real"));
		const at = (ordinal) => execute(attemptOf({}, { node: "lint", ordinal }));
		expect(await Promise.all([1, 2, 3, 4, 5].map(at))).toMatchObject([
			passed(""),
			{ verdict: "fail", exit: { code: 1 } },
			{ output: "bad", verdict: "fail", exit: { code: 3, stdout: "bad" } },
			{ failure: { code: "NODE_TIMEOUT" } },
			{ failure: { code: "UNSCRIPTED" } },
		]);
		expect(await execute(attemptOf({}))).toEqual(passed("real"));
		await expect(read("lint: [passed, {exitCode: 256}]")).rejects.toThrow("2 faults");
	});

	test("reads the same from JSON and from YAML, however it was saved", async () => {
		const script = { writer: ["a\nb\n", { fail: "provider" }], "reviewer#2": { approved: true }, publish: true };
		const yaml = "writer:\n  - |\n    a\n    b\n  - fail: provider  \nreviewer#2: {approved: true}\npublish: yes\n";
		for (const text of [JSON.stringify(script, null, "\t"), yaml]) {
			expect(await read(text)).toEqual(script);
			expect(await read(`\uFEFF${text.replaceAll("\n", "\r\n")}\r\n`)).toEqual(script);
		}
	});

	test("is refused with every fault and its place", async () => {
		const text = [
			"writter: a",
			"tally: 1",
			"reviewer:",
			"  - {approved: true, why: x}",
			"  - {fail: provder}",
			"publish: perhaps",
			"writer#2: 42",
			"publish: yes",
		].join("\n");
		const refusal = await read(text).catch((error) => error);
		expect(refusal.code).toBe("BAD_SCRIPT");
		expect(refusal.message.split("\n  ")).toEqual([
			"The script has 7 faults:",
			's.yaml:1:1: answer-unknown-node: The graph has no node "writter". Did you mean "writer"?',
			's.yaml:2:1: answer-unknown-node: "tally" is a set node, which takes no answer of its own.',
			expect.stringMatching(/^s.yaml:4:5: answer-off-schema: reviewer: .*"why" is not an allowed field/),
			's.yaml:5:5: answer-fail-kind: reviewer: "provder" is not a way for this node to fail. Did you mean "provider"?',
			"s.yaml:6:10: answer-off-schema: publish: The question takes yes or no.",
			expect.stringMatching(/^s.yaml:7:11: answer-off-schema: writer#2: The node gives text/),
			expect.stringMatching(/^s.yaml:8:1: .*given twice/),
		]);
	});

	test.each(["", "- a", '{"writer": "a"', "writer: &a [*a]", "writer: *none", "__proto__: a"])(
		"is refused at a place when it is %j",
		(text) => expect(read(text)).rejects.toThrow(/s\.yaml:1:\d+: /),
	);
});
