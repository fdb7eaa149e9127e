import { Refusal } from "../plan/refusal.ts";
import { ownedElsewhere } from "../runtime/control.ts";
import { deleteRun } from "../runtime/delete.ts";
import { standingOf } from "../runtime/standing.ts";
import type { Front, Report } from "./command.ts";
import { locate } from "./locate.ts";
import { statusLine } from "./text/outcome.ts";

export async function remove({ run, yes }: { run: string; yes?: boolean }, front: Front): Promise<Report> {
	const place = await locate(run, front);
	const { runId } = place;
	if (front.confirm && !yes) {
		// A run that cannot be read can still be deleted.
		const summary = await standingOf(place).catch(() => undefined);
		if (summary?.owner) throw ownedElsewhere(place, { owner: summary.owner });
		const question = `Delete this run, with its transcripts and artifacts?\n${summary ? statusLine(summary.outcome) : runId}`;
		if (!(await front.confirm(question))) throw new Refusal("DECLINED", `Run ${runId} was kept.`);
	}
	const kept = await deleteRun(place);
	const lines = kept.map(({ ref }) => `The work in its worktree is kept on ${ref}.`);
	return { data: { runId, deleted: true, kept }, text: () => [`Deleted run ${runId}.`, ...lines].join("\n") };
}
