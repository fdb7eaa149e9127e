import { eventsOf, project } from "../../projections/project.ts";
import { state } from "../../projections/state.ts";
import type { RunState } from "../engine/state.ts";
import type { EventLog } from "../log/event-log.ts";

/** The state of a run, folded from its log. */
export async function recover(log: EventLog): Promise<RunState> {
	const events = eventsOf(() => log.read());
	return (await project(events, { state })).state;
}
