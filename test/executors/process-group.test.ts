import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { endLeftovers, runInGroup } from "../../src/executors/process-group.ts";
import { isRunning } from "./processes.ts";

/** Resolves once the script has printed the id of a process that it started. */
function start(script) {
	return new Promise((resolve) => {
		let group: object;
		const exited = runInGroup(["sh", "-c", script], {
			cwd: tmpdir(),
			signal: new AbortController().signal,
			onGroup: async (given) => {
				group = given;
				onTestFinished(() => endLeftovers(given));
			},
			onData: (data) => resolve({ group, pid: Number(data), exited }),
		});
	});
}

test("a group is ended whole, even if it ignores SIGTERM, and a stranger with its id is left alone", async () => {
	const { group, pid, exited } = await start("trap '' TERM; sleep 60 & echo $!; wait");
	await endLeftovers({ ...group, started: "earlier", mark: "another" });
	expect(isRunning(pid)).toBe(true);
	await endLeftovers(group);
	expect([isRunning(pid), await exited]).toEqual([false, { signal: "SIGKILL" }]);
});

test.runIf(process.platform === "linux")("a group whose leader has exited is known by its mark", async () => {
	const { group, pid, exited } = await start("sleep 60 & echo $!");
	expect(await exited).toEqual({ code: 0 });
	await endLeftovers({ ...group, mark: "another" });
	expect(isRunning(pid)).toBe(true);
	await endLeftovers(group);
	expect(isRunning(pid)).toBe(false);
});

test("a program whose group cannot be recorded never starts", async () => {
	const output = [];
	const running = runInGroup(["echo", "ran"], {
		cwd: tmpdir(),
		signal: new AbortController().signal,
		onGroup: () => Promise.reject(new Error("disk full")),
		onData: (data) => output.push(data),
	});
	await expect(running).rejects.toThrow("disk full");
	expect(output).toEqual([]);
});
