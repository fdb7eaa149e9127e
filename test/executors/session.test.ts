import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { messagesIn } from "../../src/executors/agent/entries.ts";
import { sessionResult } from "../../src/executors/agent/session-task.ts";
import { literal } from "../../src/plan/expr.ts";
import { agent, attemptOf, NOTHING, passed, submitting, TEXT } from "./attempts.ts";
import { expectEveryCutToContinue, kinds, stage, textOf } from "./stage.ts";

const go = (to) => ({ name: "graph_transition", args: { to } });
const write = (path, content) => ({ name: "write", args: { path, content } });
const toolsOf = ({ tools = [] }) => tools.map((tool) => tool.function.name);

describe("a session task", () => {
	const task = agent({ session: {}, tools: ["write", "edit"] });
	const targets = ["b", "done"];

	test("goes where its last accepted transition says, wherever it is cut", async () => {
		const { run } = await stage([{ match: "^Go", tool: [go("done"), go("b"), go("c")] }, { text: "Chosen" }]);
		const whole = await run(task, { targets });
		expect(whole.result).toEqual({ output: "Chosen", verdict: "unchanged", next: "b" });
		expect(textOf(whole.sent[1].messages.at(-1))).toContain("The legal targets are b, done.");
		expect(sessionResult(messagesIn(whole.bodies), attemptOf(task, { targets }))).toEqual(whole.result);
		await expectEveryCutToContinue(run, task, whole, { targets });
	});

	test("has changed something only if a write or edit of its own succeeded", async () => {
		const { run } = await stage([
			{ match: "^Go", tool: write("a.txt", "a") },
			{ match: "^Edit", tool: { name: "edit", args: { path: "none.txt", edits: [{ oldText: "a", newText: "b" }] } } },
			{ text: " " },
		]);
		const silent = { ...task, response: { ...TEXT, optional: true } };
		const first = await run(silent, { targets: ["b"] });
		expect([first.result.verdict, toolsOf(first.sent[0])]).toEqual(["changed", ["write", "edit"]]);
		const second = await run(silent, { history: first.bodies, prompt: { prompt: "Edit" } });
		expect(second.result.verdict).toBe("unchanged");
	});

	test("collapses even a short conversation, and pays for that once", async () => {
		const { run } = await stage([
			{ system: "summariz", match: "Broken", error: { status: 400, message: "no" } },
			{ system: "summariz", text: "The gist" },
			{ text: "Noted" },
		]);
		const prompt = { prompt: "Again", collapse: true };
		expect((await run(task, { prompt })).sent).toHaveLength(1);
		const fields = { history: (await run(task, { prompt: { prompt: "Lap one" } })).bodies, prompt };
		const whole = await run(task, fields);
		const [summary, turn] = whole.sent.map((request) => JSON.stringify(request));
		expect([summary.includes("Lap one"), turn.includes("Lap one"), turn.includes("The gist")]).toEqual([
			true,
			false,
			true,
		]);
		expect(kinds(whole.messages.filter((message) => message.turn))).toEqual(["note compaction", "assistant"]);
		await expectEveryCutToContinue(run, task, whole, fields);
		const { result } = await run(task, { history: (await run(task, { prompt: { prompt: "Broken" } })).bodies, prompt });
		expect(result.failure).toMatchObject({ code: "AGENT_FAILED", unfinished: true });
	});

	test("goes to the live conversation unless it began in the run's own, which can take over", async () => {
		const host = { projectTrusted: false };
		const { run } = await stage([{ match: "^Go", tool: go("b") }, { text: "Own" }], { host });
		const { bodies } = await run(task, { targets });
		const begunLive = bodies.filter(({ type }) => type === "message").slice(0, 2);
		const takenOver = await run(task, { targets, recorded: begunLive });
		expect(takenOver.result).toMatchObject({ output: "Own", next: "b" });
		expect(takenOver.sent.map((request) => [request.messages[0].role, toolsOf(request).length])).toEqual([
			["system", 3],
		]);
		host.live = async () => passed("Live");
		expect((await run(task, { targets, recorded: begunLive })).result.output).toBe("Live");
		expect((await run(task, { targets, recorded: [...begunLive, takenOver.bodies[0]] })).result.output).toBe("Own");
		expect((await run(agent())).result.output).toBe("Own");
	});
});

test("a result file is adopted when the agent stops, and a bad one is named in the reminder", async () => {
	const file = "../run/results/a.1-1.json";
	const { run, mock } = await stage([
		{ match: "^Go", tool: write(file, '{"approved": "yes"}') },
		{ match: '"approved" must be boolean', tool: write(file, '\uFEFF{"approved": true}\r\n') },
		{ match: "^Call", tool: { name: "submit", args: { data: { approved: false } } } },
		{ text: "Written" },
	]);
	const task = agent({ tools: ["write"], response: { ...submitting(), file: true } });
	const whole = await run(task);
	expect([whole.result, whole.sent.length]).toEqual([passed({ approved: true }), 4]);
	expect(textOf(whole.sent[0].messages.at(-1))).toContain(`Your result file is ${join(mock.dir, "project", file)}`);
	expect(await run(task, { recorded: whole.bodies, attempt: 2 })).toMatchObject({ result: whole.result, sent: [] });
	expect((await run(task, { prompt: { prompt: "Call" } })).result).toEqual(passed({ approved: false }));
});

test("an agent can replace the system prompt, pick its skills and do without what Pi lacks", async () => {
	const { run, prepare, write } = await stage([{ text: "ok" }]);
	for (const name of ["alpha", "beta"]) {
		write(`agent/skills/${name}/SKILL.md`, `---\nname: ${name}\ndescription: About ${name}\n---\n`);
	}
	const picky = agent({ tools: ["read", "raed"], loads: { ...NOTHING, skills: true }, skills: ["beta", "alpah"] });
	await expect(prepare({ a: picky })).rejects.toThrow('There is no skill "alpah". Did you mean "alpha"?');
	const task = { ...picky, dropsUnknown: true, replacesSystem: true };
	const warnings = [];
	await prepare({ a: task, b: task }, { warn: (text) => warnings.push(text) });
	expect(warnings).toEqual([expect.stringMatching(/^a, b: .*"raed"/), expect.stringMatching(/^a, b: .*"alpah"/)]);
	const [request] = (await run(task, { prompt: { prompt: "Go", system: "You audit." } })).sent;
	const system = textOf(request.messages[0]);
	expect([system.match(/You audit/g).length, system.startsWith("You audit.")]).toEqual([1, true]);
	expect([system.match(/About \w+/g), toolsOf(request)]).toEqual([["About beta"], ["read"]]);
});

test("a computed folder is checked at the attempt", async () => {
	const { run, cwd } = await stage([{ text: "ok" }]);
	const { result } = await run(agent({ cwdFrom: literal("gone"), cwd: "gone" }));
	expect(result.failure.message).toContain(`${join(cwd, "gone")} does not exist`);
});

test("an agent's tools work in its worktree", async () => {
	const { run, cwd } = await stage([{ match: "^Go", tool: write("a.txt", "a") }, { text: "ok" }]);
	execFileSync("git", ["init", "-q"], { cwd });
	const { result } = await run(agent({ worktree: "keep", tools: ["write"] }));
	expect([result.kept.files, existsSync(join(cwd, "a.txt"))]).toEqual([1, false]);
});
