import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { mutates } from "../agent-tools.ts";
import type { RunStarted } from "../engine/events.ts";
import { topOf } from "../executors/directory.ts";
import { claim, databaseDir, dataFiles, openDatabase } from "../log/database.ts";
import { hasCode, Refusal } from "../plan/refusal.ts";
import { realNodesOf } from "./git-needs.ts";

export type Release = () => Promise<void>;

/** A holder signs just after it has the lock, and strikes its name just before it lets go. */
const SIGNING = { tries: 50, waitMs: 20 };

/** Keeps other writing runs out of the run's tree, until the release or the death of this process. */
export async function lockTree(home: string, launch: RunStarted): Promise<Release | undefined> {
	if (!writesToTree(launch) || !existsSync(launch.cwd)) return undefined;
	const tree = topOf(launch.cwd);
	const dir = join(home, "trees", createHash("sha256").update(tree).digest("hex").slice(0, 32));
	const signature = join(dir, "holder");
	mkdirSync(dir, { recursive: true, mode: 0o700 });
	for (let tries = 1; ; tries++) {
		const unlock = await tryLock(dir);
		if (unlock) return signed(signature, launch.runId, unlock);
		const holder = holderIn(signature);
		if (holder || tries === SIGNING.tries) throw busy(tree, holder);
		await sleep(SIGNING.waitMs);
	}
}

function writesToTree(launch: RunStarted): boolean {
	if (launch.dryRun || launch.worktree) return false;
	return realNodesOf(launch).some(({ node: { body } }) =>
		body.kind === "agent" ? !body.worktree && mutates(body) : body.kind === "command" || body.kind === "commit",
	);
}

/** The lock is that of an empty database. */
async function tryLock(dir: string): Promise<Release | undefined> {
	let disclaim: (() => void) | undefined;
	try {
		disclaim = claim(dir);
		const db = await openDatabase(dir, { create: "if missing" }).catch((error: unknown) => {
			if (hasCode(error, "LOG_BUSY")) throw error;
			// It holds nothing, so one that a power cut has damaged is made again. Its `LOCK` file stays.
			for (const file of dataFiles(dir)) rmSync(join(databaseDir(dir), file), { force: true });
			return openDatabase(dir, { create: "if missing" });
		});
		return () => db.close().finally(disclaim);
	} catch (error) {
		disclaim?.();
		if (hasCode(error, "LOG_BUSY")) return undefined;
		throw error;
	}
}

async function signed(signature: string, runId: string, unlock: Release): Promise<Release> {
	const release = async (): Promise<void> => {
		try {
			rmSync(signature, { force: true });
		} finally {
			await unlock();
		}
	};
	try {
		writeFileSync(signature, JSON.stringify({ runId, pid: process.pid }));
		return release;
	} catch (error) {
		await release();
		throw error;
	}
}

/** A name that is half written, or that a killed process left, is nobody's. */
function holderIn(signature: string): string | undefined {
	try {
		const { runId, pid } = JSON.parse(readFileSync(signature, "utf8"));
		process.kill(pid, 0);
		return runId;
	} catch {
		return undefined;
	}
}

function busy(tree: string, holder: string | undefined): Refusal {
	const problem = `${holder ? `Run ${holder}` : "Another run"} is live and can change the files in ${tree}, as this one would.`;
	const cure = "Wait for it, pause it, or start a run in a copy of its own with --worktree.";
	return new Refusal("TREE_BUSY", `${problem} ${cure}`, holder ? [`status ${holder}`, `pause ${holder}`] : ["runs"]);
}
