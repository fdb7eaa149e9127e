import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { runCommand } from "../../src/executors/command.ts";
import { attemptOf, passed } from "./attempts.ts";
import { isRunning } from "./processes.ts";
import { scratch } from "./scratch.ts";

const commandOf = (argv, task, fields) => attemptOf({ kind: "command", ...task }, { argv, cwd: scratch(), ...fields });
const run = (...args) => runCommand(commandOf(...args));
const sh = (script) => ["sh", "-c", script];

test("a command gets its arguments as they are, its folder and environment, and no input", async () => {
	expect(await run(["printf", "%s|", "$HOME; `id` *", "", "a\nb"])).toEqual(passed("$HOME; `id` *||a\nb|"));
	const cwd = scratch();
	mkdirSync(join(cwd, "sub"));
	const result = await run(sh('cat; echo "$WHO"; pwd; echo noise >&2'), { cwd: "sub", env: { WHO: "me" } }, { cwd });
	expect(result).toEqual(passed(`me\n${cwd}/sub\n`));
});

test("a check runs at the top of its repository, and gives the end of both streams in order", async () => {
	const top = scratch();
	for (const folder of [".git", "sub"]) mkdirSync(join(top, folder));
	const check = (argv) => run(argv, { tailBytes: 15, atRoot: true }, { cwd: join(top, "sub") });
	expect(await check(sh("seq 1 99; echo a >&2; ls; echo b >&2; exit 1"))).toMatchObject({
		output: "\n98\n99\na\nsub\nb\n",
		verdict: "fail",
	});
	expect(await check(["no-such-shell"])).toMatchObject({ failure: { code: "COMMAND_UNAVAILABLE" } });
});

test("its group is stored before it starts", async () => {
	const cwd = scratch();
	const attempt = commandOf(["touch", "ran"], {}, { cwd, onRecord: (_, cancel) => cancel() });
	expect(await runCommand(attempt)).toMatchObject({ interrupted: true });
	expect(attempt.messages).toMatchObject([{ role: "note", body: { type: "process_group", runId: "run" } }]);
	expect(existsSync(join(cwd, "ran"))).toBe(false);
});

test("an exit code or a signal from outside is the verdict fail", async () => {
	expect(await run(sh("echo out; no-such-program"))).toEqual({
		output: "out\n",
		verdict: "fail",
		exit: { code: 127, stdout: "out\n", stderr: expect.stringContaining("no-such-program") },
	});
	expect(await run(sh("kill -TERM $$"))).toMatchObject({ verdict: "fail", exit: { signal: "SIGTERM" } });
});

test.each([
	[["no-such-program"], {}, "not found"],
	[["cd"], { env: { PATH: "/nowhere" } }, "not found"],
	[["./plain"], {}, "not an executable"],
	[["./orphan"], {}, "interpreter"],
	[["-c"], {}, "begins with"],
	[["echo", "a\0b"], {}, "null bytes"],
	[["echo", "x".repeat(4_000_000)], {}, "longer than"],
	[["true"], { cwd: "gone" }, "gone does not exist"],
])("a program that cannot be started is a failure that names it (%#)", async (argv, task, reason) => {
	const cwd = scratch();
	writeFileSync(join(cwd, "plain"), "");
	writeFileSync(join(cwd, "orphan"), "#!/nowhere/sh\n", { mode: 0o755 });
	const { failure } = await run(argv, task, { cwd });
	expect(failure).toMatchObject({ code: "EXECUTION_ERROR", retryable: true });
	expect(failure.message).toContain(`"${argv[0]}" cannot be started`);
	expect(failure.message).toContain(reason);
});

test("long output keeps both its ends, in whole characters", async () => {
	const flood = "printf 'first:'; yes €€€€€€€€€€ | tr -d '\\n' | head -c 3000000; printf last";
	const { output, exit } = await run(sh(`${flood}; (${flood}) >&2; exit 1`));
	const missing = 3_000_010 - 256 * 1024;
	expect(output.replace(/€+/g, "€")).toBe(`first:€\n[${missing} bytes of output are left out here]\n€last`);
	expect(Buffer.byteLength(output)).toBeLessThan(257 * 1024);
	expect([exit.stdout, exit.stderr]).toEqual(Array(2).fill(`${"€".repeat(1364)}last`));
	expect((await run(sh("yes | head -c 262144"))).output).toBe("y\n".repeat(131072));
});

test("a writer that ignores SIGTERM is gone once its command has finished or been cancelled", async () => {
	const writer = `sh -c 'trap "" TERM; echo $$ > pid; while :; do echo more >&2; sleep 0.02; done' &`;
	const started = `${writer} until [ -s pid ]; do sleep 0.01; done; echo started`;
	const finishing = commandOf(sh(started));
	const cancelled = commandOf(sh(`trap 'echo tidied; exit 0' TERM; ${started}; touch ready; wait`));
	const results = Promise.all([finishing, cancelled].map(runCommand));
	await vi.waitUntil(() => existsSync(join(cancelled.cwd, "ready")), { timeout: 10_000 });
	cancelled.cancel();
	expect(await results).toMatchObject([
		passed("started\n"),
		{ interrupted: true, exit: { stdout: "started\ntidied\n", stderr: expect.stringContaining("more") } },
	]);
	const pids = [finishing, cancelled].map(({ cwd }) => Number(readFileSync(join(cwd, "pid"))));
	expect(pids.map(isRunning)).toEqual([false, false]);
});
