import { closeSync, fsyncSync, mkdirSync, openSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { LogRecord } from "../engine/events.ts";
import { messageOf, Refusal } from "../plan/refusal.ts";

/** Called before the record is appended, so that no state ever points at a file that a power cut could lose. */
export function writeArtifacts(dir: string, { events }: LogRecord): void {
	for (const event of events) {
		if (event.type !== "artifact_stored") continue;
		const path = join(dir, event.file);
		try {
			const created = mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
			writeFileSync(`${path}.tmp`, event.body as string, { mode: 0o600, flush: true });
			renameSync(`${path}.tmp`, path);
			for (const folder of created ? [created, dir] : [dirname(path)]) syncFolder(folder);
		} catch (error) {
			throw new Refusal("LOG_WRITE_FAILED", `The artifact ${path} cannot be written: ${messageOf(error)}.`);
		}
	}
}

function syncFolder(path: string): void {
	if (process.platform === "win32") return;
	const handle = openSync(path, "r");
	try {
		fsyncSync(handle);
	} finally {
		closeSync(handle);
	}
}
