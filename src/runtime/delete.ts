import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Kept } from "../engine/events.ts";
import { rescueWorktrees } from "../executors/git/worktree.ts";
import { hasCode } from "../plan/refusal.ts";
import { endLeftovers, ownedElsewhere } from "./control.ts";
import { reach } from "./reach.ts";
import { recover } from "./recover.ts";
import { type RunPlace, runsDir } from "./runs.ts";

/** A run whose log is damaged can be deleted; a live one cannot. Work in its worktrees is first put on refs. */
export async function deleteRun(place: RunPlace): Promise<Kept[]> {
	const unlessUnreadable = (error: unknown): undefined => {
		if (!["LOG_DAMAGED", "LOG_MISSING", "LOG_WRITE_FAILED"].some((code) => hasCode(error, code))) throw error;
	};
	const found = await reach(place).catch(unlessUnreadable);
	if (found && "owner" in found) throw ownedElsewhere(place, found);
	// Moved aside while the log is still held, so that nobody takes over, or lists, half a run.
	let kept: Kept[];
	const doomed = join(runsDir(place.home), `.deleted-${place.runId}`);
	try {
		// Nothing is appended, since deleting runs is how a full disk gets mended.
		await (found &&
			recover(found.log)
				.then((state) => endLeftovers(state, found.log))
				.catch(unlessUnreadable));
		kept = await rescueWorktrees(place.dir, place.runId);
		renameSync(place.dir, doomed);
	} finally {
		await found?.log.close().catch(() => {});
	}
	rmSync(doomed, { recursive: true, force: true });
	return kept;
}
