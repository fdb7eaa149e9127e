import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { describe, expect, test, vi } from "vitest";
import { describeEntry } from "../../src/executors/agent/entries.ts";
import { endLeftoversOf } from "../../src/executors/leftovers.ts";
import { agent, passed, submitting } from "./attempts.ts";
import { isRunning } from "./processes.ts";
import { expectEveryCutToContinue, kinds, stage, textOf } from "./stage.ts";

const bash = (command) => ({ name: "bash", args: { command } });
const read = (path) => ({ name: "read", args: { path } });
const toolTexts = ({ messages }) => messages.filter(({ role }) => role === "tool").map(textOf);

describe("an attempt cut after any record", () => {
	test("goes on as if nothing had happened, through tools, a reminder and a repair", async () => {
		const { run, write } = await stage([
			{ match: "^Go", tool: [read("a.txt"), read("b.txt")] },
			{ match: "^second", text: "I approve" },
			{ match: "not submitted", tool: { name: "submit", args: { data: {} } } },
			{ match: "is missing", tool: [{ name: "submit", args: { data: { approved: true } } }, read("a.txt")] },
		]);
		write("project/a.txt", "first");
		write("project/b.txt", "second");
		const task = agent({ tools: ["read"], response: submitting(), channel: { capture: { of: "everything" } } });
		const fields = { prompt: { prompt: "Go", system: "Be brief." } };
		const whole = await run(task, fields);
		expect([whole.result.output, whole.sent.length]).toEqual([{ approved: true }, 4]);
		await expectEveryCutToContinue(run, task, whole, fields);
	});

	test("pays for a compaction once, and keeps it", async () => {
		const { run, write } = await stage(
			[
				{ system: "summariz", text: "The summary" },
				{ match: "^Before", text: "Noted" },
				{ match: "^Go", tool: read("a.txt") },
				{ match: "^first", tool: read("b.txt"), usage: { input: 111_000, output: 10 } },
				{ text: "Done", usage: { input: 120_000, output: 10 } },
			],
			{ settings: { compaction: { keepRecentTokens: 100 } } },
		);
		write("project/a.txt", "first");
		// Only with this result does the context pass the threshold.
		write("project/b.txt", "second ".repeat(1000));
		const task = agent({ tools: ["read"], thread: "t" });
		const { bodies: history } = await run(task, { prompt: { prompt: "Before" } });
		const whole = await run(task, { history });
		expect(whole.result).toEqual(passed("Done"));
		// The last reply fills the context again, but no one is going to read a summary of it.
		expect(kinds(whole.messages).slice(-4)).toEqual([
			"note compaction",
			"note compaction",
			"note compacted",
			"assistant",
		]);
		expect(textOf(whole.sent.at(-1).messages[1])).toContain("The summary");
		await expectEveryCutToContinue(run, task, whole, { history });
	});

	test("runs a changing call that never started, and never repeats one that did", async () => {
		const { run, cwd } = await stage([
			{ role: "user", tool: [bash("echo 1 >>f"), bash("echo 2 >>f")] },
			{ text: "ok" },
		]);
		const task = agent({ tools: ["bash"] });
		const whole = await run(task);
		const seen = [];
		for (let cut = 3; cut < whole.bodies.length; cut++) {
			rmSync(join(cwd, "f"), { force: true });
			const { sent } = await run(task, { recorded: whole.bodies.slice(0, cut) });
			const ran = existsSync(join(cwd, "f")) ? readFileSync(join(cwd, "f"), "utf8").replaceAll("\n", "") : "";
			const doubted = toolTexts(sent[0]).findIndex((text) => text.includes("outcome is unknown")) + 1;
			seen.push([kinds(whole.messages)[cut - 1], ran, doubted, sent.length]);
		}
		expect(seen).toEqual([
			["assistant", "12", 0, 1],
			["note call_started", "2", 1, 1],
			["note process_group", "2", 1, 1],
			["tool bash", "2", 0, 1],
			["note call_started", "", 2, 1],
			["note process_group", "", 2, 1],
			["tool bash", "", 0, 1],
		]);
	});
});

describe("an attempt that is stopped in a tool", () => {
	const rules = [
		{ match: "^Go", text: "The word is heron", tool: [bash("echo once >>f"), bash("sleep 60 & echo $! >pid; wait")] },
		{ text: "ok" },
	];
	const task = agent({ tools: ["bash"] });
	const sleeper = (cwd) =>
		vi.waitFor(() => Number(readFileSync(join(cwd, "pid"), "utf8").match(/\d+\n/)[0]), {
			timeout: 30_000,
			interval: 10,
		});

	test("by SIGKILL has its leftover processes ended, and goes on in the same conversation", async () => {
		const { run, cwd, mock } = await stage(rules);
		const program = fileURLToPath(new URL("killed-agent.ts", import.meta.url));
		const owner = spawn(process.execPath, [program], { cwd, env: mock.env, stdio: ["ignore", "pipe", "inherit"] });
		const log = readAll(owner.stdout);
		const pid = await sleeper(cwd);
		owner.kill("SIGKILL");
		await once(owner, "exit");
		const recorded = (await log).trim().split("\n").map(JSON.parse);

		await endLeftoversOf(recorded, "a fork");
		expect(isRunning(pid)).toBe(true);
		await endLeftoversOf(recorded, recorded.findLast(({ runId }) => runId).runId);
		expect(isRunning(pid)).toBe(false);
		const { result, sent } = await run(task, { recorded });
		expect([result, sent.length]).toEqual([passed("ok"), 1]);
		expect(textOf(sent[0].messages[2])).toBe("The word is heron");
		expect(toolTexts(sent[0])).toEqual(["(no output)", expect.stringContaining("outcome is unknown")]);
		expect(readFileSync(join(cwd, "f"), "utf8")).toBe("once\n");
	});

	test("by a cancellation returns when the tool is gone, and leaves the call in doubt", async () => {
		const { run, cwd } = await stage(rules);
		const control = new AbortController();
		const running = run(task, { signal: control.signal });
		const pid = await sleeper(cwd);
		control.abort();
		const { result, bodies, sent } = await running;
		expect([result, sent.length, isRunning(pid)]).toEqual([{ interrupted: true }, 1, false]);
		expect(toolTexts((await run(task, { recorded: bodies })).sent[0])[1]).toContain("outcome is unknown");
	});

	test("before the tool began keeps the paid turn, and a later prompt on its thread runs none of its calls", async () => {
		const { run, cwd } = await stage(rules);
		const stopped = await run(task, { onRecord: ({ turn }, cancel) => turn && cancel() });
		expect([stopped.result, kinds(stopped.messages)]).toEqual([{ interrupted: true }, ["system", "user", "assistant"]]);
		const fields = { history: stopped.bodies, prompt: { prompt: "Next" } };
		const next = await run(task, fields);
		expect(next.bodies.map((body) => describeEntry(body).text.slice(0, 22))).toEqual([
			"This call was not run.",
			"This call was not run.",
			"Next",
			"ok",
		]);
		await expectEveryCutToContinue(run, task, next, fields);
		expect(existsSync(join(cwd, "f"))).toBe(false);
	});
});

test("a request in flight is abandoned at once, and its prompt stays in the thread", async () => {
	const { run, mock } = await stage([{ match: "^Go", delayMs: 50_000 }, { text: "ok" }]);
	const control = new AbortController();
	const running = run(agent(), { signal: control.signal });
	await mock.request(1);
	control.abort();
	const { result, bodies: history } = await running;
	expect(result).toEqual({ interrupted: true });
	const next = await run(agent(), { history, prompt: { prompt: "Next", system: "Be brief." } });
	expect(next.result).toEqual(passed("ok"));
	expect(next.sent[0].messages.filter(({ role }) => role === "user").map(textOf)).toEqual(["Go", "Next"]);
	expect(JSON.stringify(next.sent[0].messages)).toContain("Be brief.");
});
