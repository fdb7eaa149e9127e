import { expect, test } from "vitest";
import { agent, passed, submitting, VERDICT } from "./attempts.ts";
import { expectEveryCutToContinue, stage, textOf } from "./stage.ts";

const direct = (schema) => ({ ...submitting(schema), direct: true, reminders: 0 });
const submit = (args) => ({ name: "submit", args });
const asked = (prompt, fields) => ({ prompt: { prompt }, ...fields });
const toolsOf = ({ tools = [] }) => tools.map((tool) => tool.function.name);

test("a direct schema is the tool's parameters, and a mismatch can be repeated until the third", async () => {
	const { run } = await stage([
		{ match: "^Go", tool: submit({ approved: "true" }) },
		{ match: "must be boolean", tool: submit({ approved: true }) },
		{ match: "^List", tool: submit({ value: ["a"] }) },
		{ match: "^Prose", text: '{"approved": true}' },
		{ tool: submit({ data: { approved: true } }) },
	]);
	const task = agent({ response: direct({ ...VERDICT, anyOf: [{ required: ["approved"] }] }) });
	const whole = await run(task);
	expect(whole.result).toEqual(passed({ approved: true }));
	expect(whole.sent[0].tools[0].function.parameters).toEqual(VERDICT);
	await expectEveryCutToContinue(run, task, whole);

	const list = { type: "array", items: { type: "string" } };
	const wrapped = await run(agent({ response: direct(list) }), asked("List"));
	expect([wrapped.result.output, wrapped.sent[0].tools[0].function.parameters.properties]).toEqual([
		["a"],
		{ value: list },
	]);
	expect((await run(task, asked("Prose"))).result.failure.code).toBe("STRUCTURED_OUTPUT_MISSING");
	const stubborn = await run(task, asked("Wrap it"));
	expect([stubborn.result.failure.code, stubborn.sent.length]).toEqual(["OUTPUT_SCHEMA_VALIDATION", 3]);
});

test("a retry and a visit with other tools go on in one conversation", async () => {
	const { run, write } = await stage([
		{ match: "^Go", tool: submit({ approved: false }) },
		{ match: "^Again", tool: { name: "read", args: { path: "a.txt" } } },
		{ match: "^first", tool: submit({ approved: true }) },
		{ match: "^Why", text: "Because" },
	]);
	write("project/a.txt", "first");
	const thread = { thread: "t", threadScope: "" };
	const task = agent({ ...thread, tools: ["read"], mustCallTool: true, response: direct() });
	const lazy = await run(task);
	expect(lazy.result.failure).toMatchObject({ code: "NO_TOOL_CALLED", retryable: true });
	const retried = await run(task, asked("Again", { history: lazy.bodies }));
	expect(retried.result).toEqual(passed({ approved: true }));
	const next = await run(
		agent({ ...thread, tools: ["ls"] }),
		asked("Why", { history: [...lazy.bodies, ...retried.bodies] }),
	);
	expect(next.result).toEqual(passed("Because"));
	expect([toolsOf(retried.sent[0]), toolsOf(next.sent[0])]).toEqual([["read", "submit"], ["ls"]]);
	expect(next.sent[0].messages.filter(({ role }) => role === "user").map(textOf)).toEqual(["Go", "Again", "Why"]);
});

test("an agent's own skills come from the plan, and need no file", async () => {
	const { run } = await stage([{ text: "Done" }]);
	const text = "---\nname: tides\ndescription: On tides\n---\nMind the moon.\n";
	const ownSkills = [{ name: "tides", description: "On tides", path: "/gone/tides/SKILL.md", text }];
	const { sent } = await run(agent({ ownSkills, replacesSystem: true }), {
		prompt: { prompt: "Go", system: "Be brief." },
	});
	expect(textOf(sent[0].messages[0])).toMatch(/Be brief\..*On tides.*\/gone\/tides\.\n\nMind the moon\./s);
});
