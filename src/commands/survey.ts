import type { Projection } from "../../projections/fold.ts";
import { type Outcome, outcomeOf, withoutOwner } from "../../projections/outcome.ts";
import { eventsOf, project } from "../../projections/project.ts";
import { state } from "../../projections/state.ts";
import type { RunState } from "../engine/state.ts";
import { readRecords } from "../runtime/reach.ts";
import type { RunPlace } from "../runtime/runs.ts";

export type Survey = { state: RunState; outcome: Outcome };

/** A run's state and outcome, with any other views of it, from one reading of its log. */
export async function survey<Views extends object>(
	place: RunPlace,
	projections: { [Name in keyof Views]: Projection<Views[Name]> },
): Promise<Views & Survey> {
	let isLive = false;
	const read = () => readRecords(place, {}, (live) => (isLive = live));
	const views = await project<Views & { state: RunState }>(eventsOf(read), { ...projections, state } as never);
	const outcome = outcomeOf(views.state);
	return { ...views, outcome: isLive ? outcome : withoutOwner(outcome) };
}
