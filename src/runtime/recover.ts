import { EmptyError } from "rxjs";
import { eventsOf, project } from "../../projections/project.ts";
import { state } from "../../projections/state.ts";
import type { LogRecord } from "../engine/events.ts";
import type { RunState } from "../engine/state.ts";
import { Refusal } from "../plan/refusal.ts";
import type { RunPlace } from "./runs.ts";

/** The state of a run, folded from its records. */
export async function recover({ runId }: RunPlace, read: () => AsyncIterable<LogRecord[]>): Promise<RunState> {
	try {
		return (await project(eventsOf(read), { state })).state;
	} catch (error) {
		if (error instanceof EmptyError)
			throw new Refusal("LOG_MISSING", `Run ${runId} ended before it recorded anything.`);
		throw error;
	}
}
