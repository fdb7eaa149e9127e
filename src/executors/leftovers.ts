import type { Json } from "../plan/json.ts";
import { delegatedIn, type Entry } from "./agent/entries.ts";
import { endLeftovers, type ProcessGroup } from "./process-group.ts";

/**
 * Ends the processes of the command or tool call that was running when its owner died. What a finished call left in the
 * background is the agent's to rely on, and a run that was copied from another owns none of its processes.
 */
export async function endLeftoversOf(bodies: Json[], runId: string): Promise<void> {
	await Promise.all(groupsAtWork(bodies as unknown as Entry[], runId).map(endLeftovers));
}

function groupsAtWork(entries: Entry[], runId: string): ProcessGroup[] {
	const open = entries.slice(entries.findLastIndex(({ type }) => type === "message") + 1);
	return [
		...open.flatMap((entry) => (entry.type === "process_group" && entry.runId === runId ? [entry.group] : [])),
		...[...delegatedIn(open).values()].flatMap((each) => groupsAtWork(each, runId)),
	];
}
