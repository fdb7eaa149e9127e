import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { Level } from "level";
import { messageOf, Refusal } from "../plan/refusal.ts";

export type Database = Level<string, Buffer>;

const OPTIONS = {
	keyEncoding: "utf8",
	valueEncoding: "buffer",
	// Half the default. This much is held in memory by a writer, and replayed by the next open.
	writeBufferSize: 2 * 1024 * 1024,
	blockSize: 16 * 1024,
	cacheSize: 1024 * 1024,
};

/** On `globalThis`, because Pi's `/reload` evaluates this module again while runs are open. */
const HELD = Symbol.for("pi-graphlog.held-logs");

/**
 * Keeps the rest of this process away from a log, and returns the way to let go. LevelDB cannot be left to refuse a
 * second open: in doing so it closes its `LOCK` file, which drops the lock of the first.
 */
export function claim(dir: string): () => void {
	const shared = globalThis as { [HELD]?: Set<string> };
	shared[HELD] ??= new Set();
	const held = shared[HELD];
	// The same under every path to the folder, and after it is renamed.
	const { dev, ino } = statSync(dir, { bigint: true });
	const identity = `${dev}:${ino}`;
	if (held.has(identity)) throw new Refusal("LOG_BUSY", `The log in ${dir} is already open in this process.`);
	held.add(identity);
	return () => held.delete(identity);
}

export function databaseDir(dir: string): string {
	return join(dir, "db");
}

/** The files that hold or index data. `LOCK` is not one: merely reading it drops this process's lock. */
export function dataFiles(dir: string): string[] {
	if (!statSync(databaseDir(dir), { throwIfNoEntry: false })) return [];
	return readdirSync(databaseDir(dir)).filter((name) => /^(\d+\.(log|ldb)|MANIFEST-\d+|CURRENT)$/.test(name));
}

/** An open holds one of Node's four I/O threads through several syncs. With three at most, live runs can still write. */
const lanes: Promise<unknown>[] = Array.from({ length: 3 }, () => Promise.resolve());

export function openDatabase(dir: string, { create }: { create?: true | "if missing" } = {}): Promise<Database> {
	const opened = (lanes.shift() as Promise<unknown>).then(() => openNow(dir, create));
	lanes.push(opened.catch(() => {}));
	return opened;
}

async function openNow(dir: string, create: true | "if missing" | undefined): Promise<Database> {
	const db: Database = new Level(databaseDir(dir), {
		...OPTIONS,
		createIfMissing: !!create,
		errorIfExists: create === true,
	});
	try {
		await db.open();
		return db;
	} catch (error) {
		const cause = (error as Error).cause ?? error;
		if ((cause as NodeJS.ErrnoException).code !== "LEVEL_LOCKED") throw cause;
		throw new Refusal("LOG_BUSY", `Another process holds the log in ${dir}.`);
	}
}

/**
 * Whether the files are at fault, and not a passing want of space, descriptors or permission. The errors of `getSync`
 * have no code. "Invalid argument" is what reading past the end of a cut table gives.
 */
export function isCorruption(error: unknown): error is Error {
	return /^Corruption: |^IO error: .*: (No such file or directory|Invalid argument)$/s.test(messageOf(error));
}
