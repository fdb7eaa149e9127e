import type { Json } from "../plan/json.ts";
import type { Entry } from "./agent/entries.ts";
import { endLeftovers } from "./process-group.ts";

/**
 * Ends the processes of the command or tool call that was running when its owner died. What a finished call left in the
 * background is the agent's to rely on, and a run that was copied from another owns none of its processes.
 */
export async function endLeftoversOf(bodies: Json[], runId: string): Promise<void> {
	const entries = bodies as unknown as Entry[];
	const groups = entries
		.slice(entries.findLastIndex(({ type }) => type === "message") + 1)
		.flatMap((entry) => (entry.type === "process_group" && entry.runId === runId ? [entry.group] : []));
	await Promise.all(groups.map(endLeftovers));
}
