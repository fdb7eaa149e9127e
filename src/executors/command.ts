import { resolve } from "node:path";
import type { AttemptResult, Exit } from "../engine/events.ts";
import type { Entry } from "./agent/entries.ts";
import type { CommandExecutor } from "./attempt.ts";
import { BoundedOutput } from "./bounded-output.ts";
import { directoryFault } from "./directory.ts";
import { endLeftoversOf } from "./leftovers.ts";
import { type Ending, runInGroup } from "./process-group.ts";
import { retryable } from "./response/reply.ts";

const MAX_OUTPUT_BYTES = 256 * 1024;
const TAIL_BYTES = 4 * 1024;
/** From SIGTERM to SIGKILL. */
const GRACE_MS = 2000;

/** However the program ends, nothing of its process group is left when this returns. */
export const runCommand: CommandExecutor = async (attempt) => {
	const { task, argv, runId, signal } = attempt;
	const cannotStart = (reason: string): AttemptResult =>
		retryable("EXECUTION_ERROR", `The program ${JSON.stringify(argv[0])} cannot be started. ${reason}`);
	await endLeftoversOf(attempt.recorded, runId);
	if (signal.aborted) return { interrupted: true };
	const cwd = resolve(attempt.cwd, task.cwd ?? ".");
	const fault = directoryFault(cwd);
	if (fault) return cannotStart(fault);

	const output = commandOutput();
	const ending = await runInGroup(argv, {
		cwd,
		env: { ...process.env, ...task.env },
		signal,
		graceMs: GRACE_MS,
		onData: (data, stream) => output[stream].add(data),
		onGroup: (group) =>
			attempt.record({
				role: "note",
				name: "process_group",
				body: { type: "process_group", runId, group } satisfies Entry,
			}),
	});
	return "unstarted" in ending ? cannotStart(ending.unstarted) : commandResult(ending, output);
};

type Output = { stdout: BoundedOutput; stderr: BoundedOutput };

export function commandOutput(): Output {
	return { stdout: new BoundedOutput(MAX_OUTPUT_BYTES), stderr: new BoundedOutput(2 * TAIL_BYTES) };
}

/** Ends an attempt, real or scripted. */
export function commandResult({ cancelled, ...how }: Ending, { stdout, stderr }: Output): AttemptResult {
	if (!cancelled && how.code === 0) return { output: stdout.text(), verdict: "pass" };
	const exit: Exit = { ...how, stdout: stdout.tail(TAIL_BYTES), stderr: stderr.tail(TAIL_BYTES) };
	return cancelled ? { interrupted: true, exit } : { output: stdout.text(), verdict: "fail", exit };
}
