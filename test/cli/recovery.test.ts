import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agent, edge, human } from "../support/graphs.ts";
import { mockedWorkspace, until } from "../support/workspace.ts";

const HANG = { times: 1, delayMs: 600_000 };
const lastText = ({ body }) => JSON.stringify(body.messages.at(-1).content);

function isAlive(pid) {
	return existsSync(`/proc/${pid}`) && !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
}

test("killed inside a tool, an agent goes on in the same conversation, and repeats no turn and no tool", async () => {
	const { cli, command, start, graph, mock, cwd } = await mockedWorkspace([
		{
			role: "user",
			text: "The word is QUINCE.",
			tool: { name: "bash", args: { command: "echo line >> notes; echo appended" } },
		},
		{ match: "appended", tool: { name: "bash", args: { command: "echo $$ > blocker; exec sleep 600" } } },
		{ text: "Finished." },
	]);
	const { child, done } = start(
		"run",
		graph({ nodes: { coder: agent({ tools: ["bash"], output: "result" }) } }),
		"--yes",
	);
	const blocker = await until(
		() => existsSync(join(cwd, "blocker")) && Number(readFileSync(join(cwd, "blocker"), "utf8")),
	);
	child.kill("SIGKILL");
	await done;

	const { text, data } = await command("status", "last");
	expect(data).toMatchObject({ status: "suspended", usage: { turns: 2 } });
	expect(text).toMatch(new RegExp(`owner is gone; last activity \\d{4}.*graphlog resume ${data.runId}`, "s"));

	const resumed = await cli("resume", "last", "--json");
	expect(resumed).toMatchObject({ code: 0, json: { result: { result: "Finished." }, usage: { turns: 3 } } });
	const requests = mock.requests();
	expect(requests.map(({ rule }) => rule)).toEqual([0, 1, 2]);
	expect(requests[2].body.messages.slice(0, requests[1].body.messages.length)).toEqual(requests[1].body.messages);
	expect(lastText(requests[2])).toMatch(/interrupted/i);
	expect([readFileSync(join(cwd, "notes"), "utf8"), isAlive(blocker)]).toEqual(["line\n", false]);
	expect((await command("explain", "last")).text).toMatch(
		/in flight when the run's owner died.*found crashed.*resumed by/s,
	);
	expect((await command("replay", "last")).data.identical).toBe(true);
});

test("killed with nine of ten branches finished, a run pays for one", async () => {
	const { cli, command, start, graph, mock } = await mockedWorkspace([
		{ match: "Branch 4", ...HANG },
		{ text: "done" },
	]);
	const ids = Array.from({ length: 10 }, (_, index) => `b${index}`);
	const nodes = Object.fromEntries(ids.map((id, index) => [id, agent({ prompt: `Branch ${index}` })]));
	const { child, done } = start("run", graph({ entry: ids, nodes }));
	await mock.request(10);
	await until(async () => (await command("status", "last")).text.includes("9/10"));
	child.kill("SIGKILL");
	await done;
	expect((await command("runs")).text).toMatch(/suspended.*9\/10/);
	expect((await cli("resume", "last", "--json", "--model", "mock/large")).json).toMatchObject({
		status: "completed",
		usage: { turns: 10 },
	});
	expect(mock.requests().slice(10)).toMatchObject([{ body: { model: "large" } }]);
	expect(lastText(mock.requests()[10])).toContain("Branch 4");
});

test("killed again and again along a thread, a run never asks for a turn that it has", async () => {
	const { command, start, graph, mock } = await mockedWorkspace([
		{ role: "user", delayMs: 20, tool: { name: "ls", args: {} } },
		{ delayMs: 20, text: "listed" },
	]);
	const lap = agent({ tools: ["ls"], context: { mode: "thread" } });
	let args = ["run", graph({ nodes: { lap }, edges: [edge("lap", "lap")], limits: { maxSteps: 12 } })];
	for (const afterMs of [0, 22, 31, undefined]) {
		const [before, had] = [mock.requests().length, (await command("status", "last")).data.usage?.turns ?? 0];
		const { child, done } = start(...args);
		const { body } = await mock.request(before + 1);
		expect(body.messages.filter(({ role }) => role === "assistant")).toHaveLength(had);
		if (afterMs !== undefined)
			await mock.request(before + 2).then(() => setTimeout(() => child.kill("SIGKILL"), afterMs));
		await done;
		args = ["resume", "last"];
	}
	expect((await command("status", "last")).data).toMatchObject({
		failure: { code: "MAX_STEPS" },
		usage: { turns: 24 },
	});
	expect(mock.requests().length).toBeLessThanOrEqual(24 + 3);
	expect((await command("replay", "last")).data.identical).toBe(true);
});

test("another process reads, answers and stops a live run, and cannot take it", async () => {
	const { command, start, graph, mock } = await mockedWorkspace([HANG]);
	const owner = start("run", graph({ entry: ["slow", "q"], nodes: { slow: agent(), q: human("confirm") } }), "--json");
	await mock.request(1);
	const follower = start("events", "last", "--follow", "--json");
	await until(() => follower.output.stdout.includes("turn_requested"));

	expect((await command("status", "last")).data).toMatchObject({ status: "running", owner: { pid: owner.child.pid } });
	expect((await command("explain", "last")).text).toMatch(/▸ slow#1.*running.*\? q#1/s);
	for (const name of ["resume", "delete"]) {
		expect(await command(name, "last")).toMatchObject({
			exitCode: 2,
			text: expect.stringContaining(`process ${owner.child.pid}`),
		});
	}
	expect(await command("resume", "last", "yes")).toMatchObject({
		exitCode: 0,
		data: { status: "running", questions: [] },
	});
	expect(await command("stop", "last")).toMatchObject({ exitCode: 0, data: { status: "stopped" } });
	expect(await owner.done).toMatchObject({ code: 1, json: { status: "stopped" } });

	const { stdout, code } = await follower.done;
	expect([code, stdout]).toEqual([0, `${(await command("events", "last", "--json")).printed}\n`]);
	expect(JSON.parse(stdout.trim().split("\n").at(-1))).toMatchObject({ type: "run_ended", status: "stopped" });
});

test("Ctrl-C suspends, and --timeout bounds each attempt", async () => {
	const { cli, start, graph, mock } = await mockedWorkspace([{ ...HANG, times: 2 }, { text: "In time." }]);
	const { child, done } = start("run", graph({ nodes: { slow: agent() } }), "--json", "--timeout", "1.5s");
	await mock.request(1);
	child.kill("SIGINT");
	expect(await done).toMatchObject({ code: 3, json: { status: "suspended" } });
	expect(await cli("resume", "last", "--json")).toMatchObject({ code: 1, json: { failure: { code: "NODE_TIMEOUT" } } });
	expect((await cli("resume", "last", "--timeout", "1m")).code).toBe(0);
});
