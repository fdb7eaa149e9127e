import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeEntry } from "../../src/executors/agent/entries.ts";
import { agent, passed } from "./attempts.ts";
import { expectEveryCutToContinue, stage, textOf } from "./stage.ts";

const hand = (...tasks) => ({ name: "subagent", args: { tasks: tasks.map(([agent, task]) => ({ agent, task })) } });
const AGENTS = {
	lead: { description: "Leads", system: "You lead.", tools: ["subagent", "ls"], model: "mock/large" },
	scout: { description: "Looks", system: "You look.", tools: ["read", "subagent"] },
	coder: { description: "Writes", system: "You write.", tools: ["write"] },
};
const boss = (fields, agents = AGENTS) => agent({ tools: ["subagent"], delegates: { agents, depth: 2, ...fields } });
const toolsOf = ({ tools }) => tools.map((tool) => tool.function.name);

test("delegates work two levels deep within their caller's attempt, and no cut pays for a turn twice", async () => {
	const { run, write } = await stage([
		{ match: "^Go", tool: hand(["lead", "Organise"]) },
		{ match: "^Organise", tool: { name: "subagent", args: { agent: "scout", task: "Look" } } },
		{ match: "^Look", tool: { name: "read", args: { path: "a.txt" } } },
		{ match: "^first", text: "It says first" },
		{ match: "1. scout\\s+It says first", text: "Scouted" },
		{ match: "1. lead\\s+Scouted", text: "Done" },
	]);
	write("project/a.txt", "first");
	const whole = await run(boss());
	expect(whole.result).toEqual(passed("Done"));
	expect(whole.sent.map(({ model }) => model)).toEqual(["small", "large", "large", "large", "large", "small"]);
	expect([toolsOf(whole.sent[2]), textOf(whole.sent[2].messages[0])]).toEqual([
		["read"],
		expect.stringContaining("You look."),
	]);
	expect([whole.turns, whole.messages.filter(({ turn }) => turn).length]).toEqual([6, 6]);
	expect(whole.bodies.map((body) => describeEntry(body).text)).toContain("[lead] [scout] It says first");
	await expectEveryCutToContinue(run, boss(), whole);
});

test("delegates go `concurrency` at a time, and are cancelled and taken up with their caller", async () => {
	const { run, cwd } = await stage([
		{ match: "^Go", tool: hand(["coder", "Write"], ["scout", "Look"], ["scout", "Fail"]) },
		{ match: "^Write", tool: { name: "write", args: { path: "b.txt", content: "b" } } },
		{ match: "^Fail", text: " " },
		{ match: "1. coder\\s+Fine\\s+## 2. scout\\s+Fine\\s+## 3. scout\\s+It failed", text: "Done" },
		{ text: "Fine" },
	]);
	const widest = ({ bodies }) => {
		const keys = bodies.flatMap(({ key }) => key ?? []);
		const openAt = (at) => [...new Set(keys)].filter((key) => keys.indexOf(key) <= at && at <= keys.lastIndexOf(key));
		return Math.max(...keys.map((_, at) => openAt(at).length));
	};
	expect([widest(await run(boss())), widest(await run(boss({ concurrency: 2 })))]).toEqual([1, 2]);
	expect(existsSync(join(cwd, "b.txt"))).toBe(true);

	const cut = await run(boss(), { onTurn: (turn, cancel) => turn === 3 && cancel() });
	expect([cut.result, cut.sent.length]).toEqual([{ interrupted: true }, 2]);
	const rest = await run(boss(), { recorded: cut.bodies });
	expect([rest.result, rest.sent.length]).toEqual([passed("Done"), 4]);
	const retried = await run(boss(), { history: cut.bodies, prompt: { prompt: "Again" } });
	expect(JSON.stringify(retried.sent[0])).toContain("its outcome is unknown");
});

test("the check before spending covers the delegates, and a launch's model replaces theirs", async () => {
	const { prepare } = await stage([]);
	const broken = { ...AGENTS, coder: { ...AGENTS.coder, tools: ["wrte"], model: "mock/huge" } };
	await expect(prepare({ a: boss({}, broken) })).rejects.toThrow(
		/delegate coder: Pi knows no model.*delegate coder: There is no tool "wrte"/s,
	);
	const recorded = await prepare({ a: boss() });
	expect(recorded.a.delegates).toEqual({ lead: { model: "mock/large", thinking: expect.any(String) } });
	expect(await prepare({ a: boss() }, { recorded })).toEqual(recorded);
	const replaced = await prepare({ a: boss() }, { recorded, model: "mock/small" });
	expect((await prepare({ a: boss() }, { recorded: replaced })).a.delegates).toBeUndefined();
});
