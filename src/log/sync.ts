import { closeSync, fsync, openSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { databaseDir } from "./database.ts";
import { headFile } from "./head.ts";

/** Makes a log findable after a power cut. LevelDB syncs neither the rename of `CURRENT` nor anything outside itself. */
export async function syncPlace(dir: string): Promise<void> {
	const parent = dirname(dir);
	await Promise.all([...[headFile(dir), databaseDir(dir), dir, parent].map(syncPath), syncAbove(parent)]);
}

export async function syncPath(path: string): Promise<void> {
	const fd = openSync(path, "r");
	await promisify(fsync)(fd).finally(() => closeSync(fd));
}

/** By folder, so that runs which start together share the work. */
const inProgress = new Map<string, Promise<void>>();

/** Any of the folders on the way may have been made for this run. One that cannot be synced was not. */
function syncAbove(dir: string): Promise<void> {
	const parent = dirname(dir);
	if (parent === dir) return Promise.resolve();
	const synced =
		inProgress.get(dir) ??
		Promise.allSettled([syncPath(parent), syncAbove(parent)]).then(() => void inProgress.delete(dir));
	inProgress.set(dir, synced);
	return synced;
}
