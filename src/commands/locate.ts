import { graphlogHome, projectRoot } from "../catalogue/places.ts";
import { Refusal } from "../plan/refusal.ts";
import type { RunPlace } from "../runtime/runs.ts";
import { findRun, listRuns } from "../runtime/standing.ts";
import type { Front } from "./command.ts";

export function locate(run: string, { cwd }: Front): Promise<RunPlace> {
	return findRun(graphlogHome(), run, projectRoot(cwd));
}

/** The id of the project's newest run that has no owner, has not completed, and would not just fail the same way. */
export async function newestResumable({ cwd }: Front): Promise<string> {
	const found = (await listRuns(graphlogHome(), projectRoot(cwd))).find(({ summary, problem }) => {
		if (problem || !summary || summary.owner) return false;
		return summary.outcome.status !== "completed" && !summary.outcome.failure?.repeats;
	});
	if (found) return found.runId;
	throw new Refusal("UNKNOWN_RUN", "This project has no run that can be resumed.", ["runs"]);
}
