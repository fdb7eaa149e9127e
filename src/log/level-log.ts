import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { isRefusal, Refusal } from "../plan/refusal.ts";
import { claim, type Database, databaseDir, dataFiles, isCorruption, openDatabase } from "./database.ts";
import type { Durability, EventLog } from "./event-log.ts";
import { Evidence } from "./evidence.ts";
import { LogHandle, type Opened, writeFailed } from "./handle.ts";
import { HeadWriter, readHead } from "./head.ts";

/** Starts a log in a run's folder, which must exist and hold none yet. */
export function createLog(dir: string, durability: Durability): Promise<EventLog> {
	return hold(dir, durability, create);
}

/**
 * Fails at once with `LOG_BUSY` if the log is held. Damage that leaves any event readable is not reported here, but by
 * the read that reaches it and by the first append.
 */
export async function openLog(dir: string, durability: Durability): Promise<EventLog> {
	if (!existsSync(dir)) throw missing(dir);
	return hold(dir, durability, open);
}

type Contents = Pick<Opened, "store" | "marker">;

async function hold(path: string, durability: Durability, take: (dir: string) => Promise<Contents>): Promise<EventLog> {
	let release: (() => void) | undefined;
	try {
		const dir = realpathSync.native(path);
		release = claim(dir);
		return new LogHandle({ dir, durability, release, ...(await take(dir)) });
	} catch (error) {
		release?.();
		if (isRefusal(error)) throw error;
		// Opening writes too, so on a full disk it fails as an append would.
		throw existsSync(path) ? writeFailed(path, error) : missing(path);
	}
}

async function create(dir: string): Promise<Contents> {
	const marker = new HeadWriter(dir, "wx");
	try {
		marker.write(0);
		const db = await openDatabase(dir, { create: true });
		return { store: { db, evidence: new Evidence(dir), head: 0, blobs: new Set() }, marker };
	} catch (error) {
		marker.close();
		throw error;
	}
}

async function open(dir: string): Promise<Contents> {
	// First of all, because a later format is refused with its files untouched.
	const reached = readHead(dir);
	const files = dataFiles(dir);
	// Whoever is creating the log has no `.log` file until it has the lock, so this never takes the lock from them.
	if (!reached && !files.some((name) => /\.(log|ldb)$/.test(name))) throw missing(dir);
	const evidence = new Evidence(dir);
	evidence.recall();
	const db = await openKeeping(dir, files, evidence);
	try {
		// Again, since the last holder may have moved the marker, or found damage, before it let go.
		const head = readHead(dir);
		evidence.recall();
		if (!head && !evidence.damage && (await isEmpty(db))) throw missing(dir);
		return { store: { db, evidence, head, blobs: new Set() } };
	} catch (error) {
		await db.close();
		throw error;
	}
}

async function openKeeping(dir: string, files: string[], evidence: Evidence): Promise<Database> {
	// Not looked for in `files`: a listing can miss a name that the holder of the lock is replacing.
	if (!existsSync(join(databaseDir(dir), "CURRENT"))) {
		throw evidence.report({ seq: 1, cause: "the database has lost its CURRENT file" });
	}
	try {
		evidence.setAside(files);
		return await openDatabase(dir);
	} catch (error) {
		if (isCorruption(error)) throw evidence.report({ seq: 1, cause: error.message });
		evidence.withdraw();
		throw error;
	}
}

/** A database that cannot be read is not empty. */
function isEmpty(db: Database): Promise<boolean> {
	const first = db.keys({ limit: 1 }).all();
	return first.then((keys) => keys.length === 0).catch(() => false);
}

function missing(dir: string): Refusal {
	return new Refusal("LOG_MISSING", `There is no log in ${dir}: the run has been deleted, or recorded nothing.`);
}
