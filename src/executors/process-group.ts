import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * A process group outlives a killed owner, and its id may since have been given to a stranger. `started` tells its
 * leader from one; `mark`, which its members inherit, does so once the leader has exited.
 */
export type ProcessGroup = { id: number; started: string; mark: string };

export type GroupOptions = {
	cwd: string;
	env?: NodeJS.ProcessEnv;
	/** Kills the whole group. */
	signal: AbortSignal;
	onData(data: Buffer): void;
	/** The program starts only after this, so it can never be running unknown to the log. */
	onGroup(group: ProcessGroup): Promise<void>;
};

const MARK = "GRAPHLOG_PROCESS_GROUP";
/** Waits for a line before it becomes the program. If the owner dies first, the pipe closes and nothing runs. */
const GATE = 'read -r _ && exec "$@" </dev/null';
/** A background process may hold the pipes for ever, so after the exit they are read only until they fall silent. */
const SILENCE_MS = 100;
const KILL_WAIT_MS = 5000;

/** Runs a program in a group of its own, on POSIX systems, and gives its exit code as a shell would. */
export async function runInGroup(argv: string[], { cwd, env, signal, onData, onGroup }: GroupOptions): Promise<number> {
	const mark = randomUUID();
	const child = spawn("/bin/sh", ["-c", GATE, "sh", ...argv], {
		cwd,
		env: { ...(env ?? process.env), [MARK]: mark },
		detached: true,
	});
	await once(child, "spawn");
	const id = child.pid as number;
	const ended = outputEnded(child, onData);
	const kill = (): void => killGroup(id);
	signal.addEventListener("abort", kill);
	child.stdin.on("error", kill);
	try {
		await onGroup({ id, started: processAt(id)?.started ?? "", mark });
		if (!signal.aborted) child.stdin.write("\n");
	} finally {
		child.stdin.end();
		await ended;
		signal.removeEventListener("abort", kill);
	}
	if (signal.aborted) await untilGone(id);
	return child.exitCode ?? 128 + constants.signals[child.signalCode ?? "SIGKILL"];
}

function outputEnded(child: ChildProcess, onData: (data: Buffer) => void): Promise<void> {
	const pipes = [child.stdout, child.stderr];
	let silence: NodeJS.Timeout | undefined;
	for (const pipe of pipes) pipe?.on("data", onData).on("data", () => silence?.refresh());
	child.once("exit", () => {
		silence = setTimeout(() => {
			for (const pipe of pipes) pipe?.destroy();
		}, SILENCE_MS);
	});
	return new Promise((resolve) => child.once("close", () => resolve(clearTimeout(silence))));
}

/** Ends what is left of a group that an earlier owner started, and resolves when it is gone. */
export async function endLeftovers({ id, started, mark }: ProcessGroup): Promise<void> {
	const isMarked = (pid: number): boolean => readProc(`${pid}/environ`).includes(`${MARK}=${mark}`);
	if (!membersOf(id).some((member) => (member.pid === id ? member.started === started : isMarked(member.pid)))) return;
	killGroup(id);
	await untilGone(id);
}

function killGroup(id: number): void {
	try {
		process.kill(-id, "SIGKILL");
	} catch {
		// It has ended by itself, or it may not be signalled, which `untilGone` reports.
	}
}

async function untilGone(id: number): Promise<void> {
	const deadline = Date.now() + KILL_WAIT_MS;
	while (membersOf(id).length > 0) {
		if (Date.now() > deadline) throw new Error(`Process group ${id} is still running after SIGKILL.`);
		await sleep(10);
	}
}

/** A zombie runs nothing and may never be reaped, so it counts as gone. */
type Process = { pid: number; group: number; started: string };

function membersOf(id: number): Process[] {
	const all =
		process.platform === "linux"
			? readdirSync("/proc").map((name) => (/^\d+$/.test(name) ? processAt(Number(name)) : undefined))
			: listed("-A");
	return all.filter((each): each is Process => each?.group === id);
}

function processAt(pid: number): Process | undefined {
	if (process.platform !== "linux") return listed(`-p${pid}`)[0];
	// The fields follow the program's name, which may itself hold spaces and brackets.
	const stat = readProc(`${pid}/stat`);
	const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
	if (stat === "" || fields[0] === "Z") return undefined;
	return { pid, group: Number(fields[2]), started: `${readProc("sys/kernel/random/boot_id").trim()}+${fields[19]}` };
}

function listed(which: string): Process[] {
	const env = { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" };
	const table = execFileSync("ps", [which, "-o", "pid=,pgid=,stat=,lstart="], { encoding: "utf8", env });
	return [...table.matchAll(/^ *(\d+) +(\d+) +[^Z\s]\S* +(.+?) *$/gm)].map(([, pid, group, started = ""]) => ({
		pid: Number(pid),
		group: Number(group),
		started,
	}));
}

/** Empty when the process has just ended or belongs to another user. */
function readProc(path: string): string {
	try {
		return readFileSync(`/proc/${path}`, "latin1");
	} catch {
		return "";
	}
}
