import { fold } from "../../projections/fold.ts";
import { route } from "../../projections/route.ts";
import type { Entry } from "../catalogue/graphs.ts";
import { graphlogHome, projectRoot } from "../catalogue/places.ts";
import type { Source } from "../formats/diagnostic.ts";
import type { Json } from "../plan/json.ts";
import { agentsOf } from "../plan/walk.ts";
import { placeOf } from "../runtime/runs.ts";
import { listRuns } from "../runtime/standing.ts";
import type { Front, Outcome } from "./command.ts";
import { survey } from "./survey.ts";

type Problem = { code: string; message: string };

/** What each node's latest visit came to, by address. `unfinished` are the agents with neither an output nor an error. */
export type NodeResults = Pick<Outcome, "runId" | "status"> & {
	costUsd: number;
	/** The graph's own file has changed since. */
	edited?: true;
	failure?: Problem;
	errors: Record<string, Problem>;
	unfinished: string[];
	outputs: Record<string, Json>;
};

/** By visit. */
const outputs = fold(
	() => new Map<string, Json>(),
	(view, { event }) => {
		if (event.type === "attempt_finished" && "output" in event) view.set(event.visit, event.output);
	},
);

/** The project's newest run of a graph: of the same file, or for a graph that has none, of the same text. */
export async function lastRunOf({ name, source, level }: Entry, { cwd }: Front): Promise<NodeResults | undefined> {
	for (const { runId, summary, problem } of await listRuns(graphlogHome(), projectRoot(cwd))) {
		if (problem || summary?.outcome.graph !== name) continue;
		const { ran, results } = await resultsOf(runId);
		if (ran?.path !== source.path) continue;
		if (ran.text === source.text) return results;
		if (level !== "inline") return { edited: true, ...results };
	}
	return undefined;
}

export async function resultsOf(runId: string): Promise<{ ran: Source | undefined; results: NodeResults }> {
	const views = await survey(placeOf(graphlogHome(), runId), { route, outputs });
	const { plan, sources } = views.state.launch;
	const { status, usage, failure } = views.outcome;
	const latest = new Map([...views.route.legs.values()].map((leg) => [leg.node, leg]));
	const results: NodeResults = {
		...{ runId, status, costUsd: usage.costUsd, failure: failure && problemOf(failure) },
		...{ errors: {}, unfinished: [], outputs: {} },
	};
	for (const { address } of agentsOf(plan)) {
		const leg = latest.get(address);
		if (leg?.outcome === "succeeded") results.outputs[address] = views.outputs.get(leg.visit) ?? null;
		else if (leg?.failure) results.errors[address] = problemOf(leg.failure);
		else results.unfinished.push(address);
	}
	return { ran: sources?.[0], results };
}

function problemOf({ code, message }: Problem): Problem {
	return { code, message };
}
