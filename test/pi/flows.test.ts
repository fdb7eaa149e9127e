import { join } from "node:path";
import { expect, test } from "vitest";
import { flowsLine, runLine } from "../../src/pi/flows.ts";
import { project } from "./pi-process.ts";

test.each([
	["", ["list"], { format: "flow" }],
	["--model m build don't  stop", ["run", "--model", "m", "build", "--", "don't  stop"]],
	["build resume it --timeout 5m", ["run", "build", "--timeout", "5m", "--", "resume it"]],
	["resume", ["resume", "last"], { resumable: true }],
	["--timeout 5m resume", ["resume", "--timeout", "5m", "last"], { resumable: true }],
	["resume --timeout 5m runs/a1/", ["resume", "--timeout", "5m", "runs/a1/"], { run: "a1", oldest: true }],
])("/run %s", (line, words, given?) => expect(runLine(line)).toEqual({ typed: `/run ${line}`, words, given }));

test("/flows lists, or shows the flow that it names", () => {
	expect([flowsLine("--json").words, flowsLine("build").words]).toEqual([
		["list", "--json"],
		["show", "build"],
	]);
});

const POLL = `---
name: poll
description: Asks three things
input: Question
nodes:
  - { id: own, ask-from: input, enough: Skip it, timeout: 1h }
  - { id: left, ask-from: input, enough: Skip it }
  - { id: more, ask: Anything else? }
---
`;

test("a flow's dialogs take a typed answer, an exit and a blank, and /run resume finds the run", async (t) => {
	const { rpc, write, mock, cli } = await project(t);
	write(join(mock.agentDir, "flows/poll.md"), POLL);
	const pi = rpc();
	const { text } = await pi.command("/flows");
	expect(text).toMatch(/^\d+ flows?\n.*^poll +user +≤ 1h \+ a person's answer/ms);
	expect(text).not.toContain("research-write-review");
	expect((await pi.command("/run resume")).text).toContain("no run that can be resumed");

	const card = { question: "Which?", options: [{ label: "A", description: "the first" }, { label: "B" }] };
	await pi.say(`/run poll --input ${JSON.stringify(card)}`);
	const { options, title } = await pi.dialog({ value: "Type an answer…" });
	expect(options).toEqual(["A: the first", "B", "Type an answer…", "Skip it"]);
	expect(title).toMatch(/until \d{4}-.*Escape chooses "Skip it"/);
	// Back to the options, and into the text box again.
	for (const reply of [{ cancelled: true }, { value: "Type an answer…" }, { value: "Neither" }]) await pi.dialog(reply);
	await pi.dialog({ cancelled: true });
	await pi.dialog({ cancelled: true });
	expect((await pi.outcome(1)).questions).toMatchObject([{ id: "more" }]);

	await pi.say("/run resume");
	await pi.dialog({ value: "" });
	expect((await pi.dialog({ value: "" })).title).toContain("Press Enter again");
	expect(await pi.outcome(2)).toMatchObject({ status: "completed", result: "" });
	expect((await cli("inspect", "last", "--full")).state).toMatchObject({
		own: { output: { answer: "Neither", custom: true } },
		left: { output: { answered: false } },
	});
});
