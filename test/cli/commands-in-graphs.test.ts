import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { isRunning } from "../executors/processes.ts";
import { markdownFile, sh } from "../support/markdown.ts";
import { until, workspace } from "../support/workspace.ts";

function project() {
	const space = workspace();
	const read = (name) => (existsSync(join(space.cwd, name)) ? readFileSync(join(space.cwd, name), "utf8") : "");
	return { ...space, read, file: (nodes, top?) => space.write("graph.md", markdownFile(nodes, top)) };
}

test("a branch goes on while its sibling is held open", async () => {
	const { command, file } = project();
	const { data } = await command(
		"run",
		file({
			a: { command: ["true"], next: ["b", "c"] },
			b: { command: ["true"], next: "d" },
			c: { command: sh("until [ -e d-ran ]; do sleep 0.01; done"), timeoutMs: 20_000, next: "end" },
			d: { command: ["touch", "d-ran"], next: "end" },
			end: { join: "all", set: [{ path: "met", op: "set", value: true }], next: "done" },
		}),
	);
	expect(data.status).toBe("completed");
	expect((await command("replay", "last")).data.identical).toBe(true);
});

test("a value stays one argument, and explain shows what a failed command wrote", async () => {
	const { command, file, read } = project();
	const nodes = {
		test: {
			command: sh('printf %s "$1" > got; echo 2 failing; echo boom >&2; exit 3', "{input.task}"),
			output: "log",
			on: { pass: "done", fail: "test" },
			limit: 2,
			onLimit: "fail",
		},
	};
	const task = "a b; touch planted $(touch planted)";
	const { data, exitCode } = await command("run", file(nodes, { result: { paths: ["log"] } }), task);
	expect([exitCode, data.failure.code, data.result, read("got"), read("planted")]).toEqual([
		1,
		"RUN-NODE-FAILED",
		{ log: "2 failing\n" },
		task,
		"",
	]);
	const { text } = await command("explain", "last");
	expect(text).toMatch(
		/test#2 .* fail\n {4}test → test: verdict was "fail"\n {4}\$ sh -c .*\n {4}exited with 3\n {4}stdout:\n {6}│ 2 failing\n {4}stderr:\n {6}│ boom\n/,
	);
	expect(text).toContain('■ fail\n    test → test: verdict was "fail". But test had had its 2 visits, so → fail');
});

/** Leaves a writer behind that ignores SIGTERM. A second start first notes whether the last one's writer is still there. */
const leaky = (then) =>
	sh(`[ -s writer ] && {{ ps -o stat= -p "$(cat writer)" | grep -v Z > survived; exit 0; }}
	(trap "" TERM; while :; do echo >> noise; sleep 0.05; done) > /dev/null 2>&1 &
	echo $! > writer; until [ -s noise ]; do sleep 0.01; done; ${then}`);

test.for([
	["finishes", {}, "true"],
	["times out and is retried", { timeoutMs: 1000, retry: { attempts: 2, backoffMs: 0 } }, "sleep 600"],
	["is stopped", {}, "sleep 600"],
	["loses its owner", { idempotent: true }, "sleep 600"],
])("when a command %s, its whole group is gone and a bystander lives", async ([ending, fields, then]) => {
	const { command, file, read, start } = project();
	const bystander = spawn("sleep", ["600"]);
	onTestFinished(() => bystander.kill());
	const { child, done } = start("run", file({ work: { command: leaky(then), ...fields, next: "done" } }));
	const writer = await until(() => read("noise") && Number(read("writer")));
	if (ending === "loses its owner") child.kill("SIGKILL");
	if (ending !== "is stopped") await done;
	const { data } = await command({ "is stopped": "stop", "loses its owner": "resume" }[ending] ?? "status", "last");
	expect(data.status).toBe(ending === "is stopped" ? "stopped" : "completed");
	expect([isRunning(writer), read("survived"), isRunning(bystander.pid)]).toEqual([false, "", true]);
});

test("after a crash between a command's effect and its result, a person is asked and nothing runs twice", async () => {
	const { command, file, read, start } = project();
	const { child, done } = start(
		"run",
		file({ pay: { command: sh("echo paid >> ledger; sleep 600"), on: { pass: "done", fail: "fail" } } }),
	);
	await until(() => read("ledger"));
	child.kill("SIGKILL");
	await done;
	expect(await command("resume", "last")).toMatchObject({
		exitCode: 3,
		data: { questions: [{ id: "pay#1", options: ["rerun", "pass", "fail"] }] },
	});
	expect([(await command("resume", "last", "pass")).data.status, read("ledger")]).toEqual(["completed", "paid\n"]);
	expect((await command("replay", "last")).data.identical).toBe(true);
});
