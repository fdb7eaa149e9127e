import { resolve } from "node:path";
import type { AttemptResult, Exit } from "../engine/events.ts";
import type { Entry } from "./agent/entries.ts";
import type { CommandExecutor, RecordedAttempt } from "./attempt.ts";
import { BoundedOutput } from "./bounded-output.ts";
import { directoryFault, topOf } from "./directory.ts";
import { endLeftoversOf } from "./leftovers.ts";
import { type Ending, type GroupOptions, runInGroup } from "./process-group.ts";
import { retryable } from "./response/reply.ts";

const MAX_OUTPUT_BYTES = 256 * 1024;
const TAIL_BYTES = 4 * 1024;
/** From SIGTERM to SIGKILL. */
const GRACE_MS = 2000;

/** However the program ends, nothing of its process group is left when this returns. */
export const runCommand: CommandExecutor = async (attempt) => {
	const { task, argv, runId, signal } = attempt;
	const cannotStart = (reason: string): AttemptResult =>
		retryable(
			task.atRoot || task.tailBytes ? "COMMAND_UNAVAILABLE" : "EXECUTION_ERROR",
			`The program ${JSON.stringify(argv[0])} cannot be started. ${reason}`,
		);
	await endLeftoversOf(attempt.recorded, runId);
	if (signal.aborted) return { interrupted: true };
	const cwd = resolve(attempt.cwd, task.cwd ?? ".");
	const fault = directoryFault(cwd);
	if (fault) return cannotStart(fault);

	const output = commandOutput(task.tailBytes);
	const ending = await runRecorded(attempt, argv, {
		cwd: task.atRoot ? topOf(cwd) : cwd,
		env: { ...process.env, ...task.env },
		joinsStreams: task.tailBytes !== undefined,
		onData: (data, stream) => output[stream].add(data),
	});
	return "unstarted" in ending ? cannotStart(ending.unstarted) : commandResult(ending, output);
};

/** Runs a program in a group that the log knows of, and that ends with it or with the attempt. */
export function runRecorded(
	{ runId, signal, record }: RecordedAttempt,
	argv: string[],
	options: Pick<GroupOptions, "cwd" | "env" | "joinsStreams" | "onData">,
): ReturnType<typeof runInGroup> {
	const onGroup: GroupOptions["onGroup"] = (group) =>
		record({ role: "note", name: "process_group", body: { type: "process_group", runId, group } satisfies Entry });
	return runInGroup(argv, { ...options, signal, graceMs: GRACE_MS, onGroup });
}

type Output = { stdout: BoundedOutput; stderr: BoundedOutput; tailBytes?: number };

export function commandOutput(tailBytes?: number): Output {
	const stdout = new BoundedOutput(Math.max(MAX_OUTPUT_BYTES, 2 * (tailBytes ?? 0)));
	return { stdout, stderr: new BoundedOutput(2 * TAIL_BYTES), tailBytes };
}

/** Ends an attempt, real or scripted. */
export function commandResult({ cancelled, ...how }: Ending, { stdout, stderr, tailBytes }: Output): AttemptResult {
	const output = tailBytes === undefined ? stdout.text() : stdout.tail(tailBytes);
	if (!cancelled && how.code === 0) return { output, verdict: "pass" };
	const exit: Exit = { ...how, stdout: stdout.tail(TAIL_BYTES), stderr: stderr.tail(TAIL_BYTES) };
	return cancelled ? { interrupted: true, exit } : { output, verdict: "fail", exit };
}
