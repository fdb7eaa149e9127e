import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { constants, homedir, tmpdir } from "node:os";
import { join } from "node:path";

/** Nothing else reaches a contender: no credential, and no switch that turns on a peer's tracing. */
const INHERITED = ["PATH", "TMPDIR", "LANG", "SystemRoot"];

/** A temporary folder that is removed when this process ends. */
export function scratchFolder() {
	const folder = realpathSync(mkdtempSync(join(tmpdir(), "graphlog-bench-")));
	process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
	for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(128 + constants.signals[signal]));
	return folder;
}

/**
 * Gives this process a new folder as its home. Within a whole benchmark the folders are removed together at the end:
 * ext4 without a journal creates files more slowly for a minute after others were deleted, which would charge each
 * sample for the one before it.
 */
export function moveIntoScratch() {
	const { BENCH_SCRATCH: shared } = process.env;
	const home = shared ? mkdtempSync(join(shared, "sample-")) : scratchFolder();
	// The compiled sources stay where a user has them, or every sample would pay for a first start.
	const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
	for (const name of Object.keys(process.env)) if (!INHERITED.includes(name)) delete process.env[name];
	Object.assign(process.env, {
		HOME: home,
		XDG_CACHE_HOME: cache,
		PI_OFFLINE: "1",
		PI_CODING_AGENT_DIR: join(home, "agent"),
	});
	return home;
}

/** `dir` is the working directory, and `store` holds all that the contender saves. */
export function jobIn(dir, size) {
	const store = join(dir, "store");
	mkdirSync(store, { recursive: true });
	return { size, dir, store };
}

export function bytesIn(folder) {
	const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
	return files.reduce((sum, file) => sum + statSync(join(file.parentPath, file.name)).size, 0);
}
