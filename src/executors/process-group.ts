import { type ChildProcessWithoutNullStreams as Child, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../plan/refusal.ts";

/**
 * A process group outlives a killed owner, and its id may since have been given to a stranger. `started` tells its
 * leader from one; `mark`, which its members inherit, does so once the leader has exited.
 */
export type ProcessGroup = { id: number; started: string; mark: string };

export type GroupOptions = {
	cwd: string;
	env?: NodeJS.ProcessEnv;
	/** Ends the whole group. */
	signal: AbortSignal;
	/**
	 * With this, the group ends with its leader too, and gets this long between SIGTERM and SIGKILL. Without it, `signal`
	 * kills at once, and what a program that finishes leaves in the background lives on.
	 */
	graceMs?: number;
	/** Its stderr goes down the same pipe as its stdout, which keeps the two in order. */
	joinsStreams?: boolean;
	onData(data: Buffer, stream: "stdout" | "stderr"): void;
	/** The program starts only after this, so it can never be running unknown to the log. */
	onGroup(group: ProcessGroup): Promise<void>;
};

/** `cancelled` means that `signal` came before the program's own end. */
export type Ending = { code?: number; signal?: NodeJS.Signals; cancelled?: true };

const MARK = "GRAPHLOG_PROCESS_GROUP";
/** Waits for a line before it becomes the program. If the owner dies first, the pipe closes and nothing runs. */
const GATE = 'read -r _ && exec "$@" </dev/null';
/** The gate's `$0`. It heads the shell's own complaints, which tells a program that never ran from one that exits 127. */
const GATE_NAME = "graphlog-gate";
const UNSTARTED = new Map<number | undefined, string>([
	[126, "It is not an executable file."],
	[127, "It was not found, or the interpreter on its first line was not."],
]);
/** A background process may hold the pipes for ever, so after the exit they are read only until they fall silent. */
const SILENCE_MS = 100;
const KILL_WAIT_MS = 5000;

/** Runs a program in a group of its own, on POSIX systems. `unstarted` says why it could not be. */
export async function runInGroup(argv: string[], options: GroupOptions): Promise<Ending | { unstarted: string }> {
	const { signal, graceMs, onData, onGroup } = options;
	const mark = randomUUID();
	const child = await spawnGate(argv, options, mark);
	if (typeof child === "string") return { unstarted: child };
	const id = child.pid as number;
	const cancelled = once(child, "exit").then(() => signal.aborted);
	const closed = once(child, "close");
	let complaint = "";
	child.stdout.on("data", (data) => onData(data, "stdout"));
	child.stderr.on("data", (data) => onData(data, "stderr"));
	child[options.joinsStreams ? "stdout" : "stderr"].once("data", (data) => {
		complaint = data.toString("latin1", 0, GATE_NAME.length);
	});
	let ending: Promise<void> | undefined;
	const startEnding = (): void => {
		ending ??= endGroup(id, graceMs);
		// Its failure is reported where it is awaited, below.
		ending.catch(() => {});
	};
	signal.addEventListener("abort", startEnding);
	child.stdin.on("error", startEnding);
	try {
		await onGroup({ id, started: processAt(id)?.started ?? "", mark });
		if (!signal.aborted) child.stdin.write("\n");
	} finally {
		child.stdin.end();
		if ((await cancelled) || graceMs !== undefined) startEnding();
		await ending;
		await drain(child, closed, () => ending === undefined);
		signal.removeEventListener("abort", startEnding);
		await ending;
	}
	const how = child.signalCode ? { signal: child.signalCode } : { code: child.exitCode as number };
	if (await cancelled) return { ...how, cancelled: true };
	const unstarted = UNSTARTED.get(how.code);
	return unstarted && complaint === GATE_NAME ? { unstarted } : how;
}

/** The waiting gate, or why there is none. */
async function spawnGate(
	argv: string[],
	{ cwd, env = process.env, joinsStreams }: GroupOptions,
	mark: string,
): Promise<Child | string> {
	// Some shells would take it for an option of `exec`.
	if (argv[0]?.startsWith("-")) return 'Its name begins with "-".';
	try {
		const child = spawn("/bin/sh", ["-c", joinsStreams ? `${GATE} 2>&1` : GATE, GATE_NAME, ...argv], {
			cwd,
			env: { ...env, [MARK]: mark },
			detached: true,
		});
		await once(child, "spawn");
		return child;
	} catch (error) {
		const tooLong = (error as NodeJS.ErrnoException).code === "E2BIG";
		return tooLong ? "Its arguments are longer than the system allows." : messageOf(error);
	}
}

/** Reads what is left in the pipes. More output earns more time only while the group is left to live on. */
async function drain({ stdout, stderr }: Child, closed: Promise<unknown>, livesOn: () => boolean): Promise<void> {
	const pipes = [stdout, stderr];
	// A timer that fires late comes before the reads that were kept waiting with it.
	const silence = setTimeout(setImmediate, SILENCE_MS, () => pipes.map((pipe) => pipe.destroy()));
	for (const pipe of pipes) pipe.on("data", () => livesOn() && silence.refresh());
	await closed;
	clearTimeout(silence);
}

/** Ends what is left of a group that an earlier owner started, and resolves when it is gone. */
export async function endLeftovers({ id, started, mark }: ProcessGroup): Promise<void> {
	const isMarked = (pid: number): boolean => readProc(`${pid}/environ`).includes(`${MARK}=${mark}`);
	if (!membersOf(id).some((member) => (member.pid === id ? member.started === started : isMarked(member.pid)))) return;
	await endGroup(id);
}

async function endGroup(id: number, graceMs?: number): Promise<void> {
	if (graceMs !== undefined && (await endsOn(id, "SIGTERM", graceMs))) return;
	if (await endsOn(id, "SIGKILL", KILL_WAIT_MS)) return;
	throw new Error(`Process group ${id} is still running after SIGKILL.`);
}

/** Signals the group, and says whether it was gone in time. */
async function endsOn(id: number, signal: NodeJS.Signals, waitMs: number): Promise<boolean> {
	try {
		process.kill(-id, signal);
	} catch (error) {
		if ((error as NodeJS.ErrnoException).code === "ESRCH") return true;
	}
	for (const deadline = Date.now() + waitMs; membersOf(id).length > 0; await sleep(10)) {
		if (Date.now() > deadline) return false;
	}
	return true;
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

let bootId = "";

function processAt(pid: number): Process | undefined {
	if (process.platform !== "linux") return listed(`-p${pid}`)[0];
	// The fields follow the program's name, which may itself hold spaces and brackets.
	const stat = readProc(`${pid}/stat`);
	const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
	if (stat === "" || fields[0] === "Z") return undefined;
	bootId ||= readProc("sys/kernel/random/boot_id").trim();
	return { pid, group: Number(fields[2]), started: `${bootId}+${fields[19]}` };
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
