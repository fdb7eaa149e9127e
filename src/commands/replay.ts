import { plural } from "../plan/text.ts";
import { readRecords } from "../runtime/reach.ts";
import { replay as replayRecords } from "../runtime/replay.ts";
import type { Front, Report } from "./command.ts";
import { locate } from "./locate.ts";

export async function replay({ run }: { run: string }, front: Front): Promise<Report> {
	const place = await locate(run, front);
	const result = await replayRecords(readRecords(place, { bodies: true }));
	const { divergence: found, events } = result;
	const text = found
		? `Run ${place.runId} diverges at event ${found.seq}${found.node ? `, in ${found.node}` : ""}. ${found.message}`
		: `Run ${place.runId} replays identically: ${plural(events, "event")}, and no model was called.`;
	return { data: { runId: place.runId, ...result }, text: () => text, exitCode: found ? 1 : 0 };
}
