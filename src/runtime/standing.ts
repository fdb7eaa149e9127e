import { Refusal } from "../plan/refusal.ts";
import { placeOf, type RunPlace, runIds } from "./runs.ts";
import { readSummary, refreshSummary, type Summary, summaryOf } from "./summary.ts";

/** How a run stands now. For a run at rest this reads one small file, and loads neither the log nor the engine. */
export async function standingOf(place: RunPlace, { withResult = false } = {}): Promise<Summary> {
	const summary = readSummary(place.dir);
	if (summary && !summary.owner && !(withResult && summary.lacksResult)) return summary;
	const found = await (await import("./reach.ts")).reach(place);
	if ("owner" in found) return found;
	try {
		const state = await (await import("./recover.ts")).recover(found.log);
		const { outcomeOf, withoutOwner } = await import("../../projections/outcome.ts");
		const rebuilt = summaryOf(state.launch, withoutOwner(outcomeOf(state)));
		refreshSummary(place.dir, rebuilt);
		return rebuilt;
	} finally {
		await found.log.close();
	}
}

/** `summary` is the last one known, where there is a `problem`. */
export type Listed = { runId: string; summary?: Summary; problem?: Refusal };

/** Newest first. A run that cannot be read is listed with the reason; one that never began is not a run. */
export async function listRuns(home: string, project?: string): Promise<Listed[]> {
	const listed: Listed[] = [];
	const isOurs = ({ summary }: Listed): boolean => project === undefined || !summary || summary.project === project;
	for (const runId of runIds(home)) {
		const place = placeOf(home, runId);
		let run: Listed = { runId, summary: readSummary(place.dir) };
		if (isOurs(run) && (!run.summary || run.summary.owner)) run = await refreshed(place, run);
		if (isOurs(run) && run.problem?.code !== "LOG_MISSING") listed.push(run);
	}
	const startOf = ({ summary }: Listed): number => summary?.outcome.startedAt ?? 0;
	return listed.sort((left, right) => startOf(right) - startOf(left));
}

async function refreshed(place: RunPlace, run: Listed): Promise<Listed> {
	try {
		return { ...run, summary: await standingOf(place) };
	} catch (error) {
		if (error instanceof Refusal) return { ...run, problem: error };
		throw error;
	}
}

/** `name` is a run's id, a unique start of one, or `last` for the project's newest. */
export async function findRun(home: string, name: string, project?: string): Promise<RunPlace> {
	if (name === "last") {
		const [last] = await listRuns(home, project);
		if (!last) throw new Refusal("NO_RUNS", "This project has no runs yet.", ["runs --all", "demo"]);
		return placeOf(home, last.runId);
	}
	const [runId, ...others] = name === "" ? [] : runIds(home).filter((id) => id.startsWith(name));
	if (runId === undefined) throw new Refusal("UNKNOWN_RUN", `There is no run "${name}".`, ["runs --all"]);
	if (others.length > 0) {
		throw new Refusal("AMBIGUOUS_RUN", `"${name}" could be any of ${[runId, ...others].slice(0, 5).join(", ")}.`);
	}
	return placeOf(home, runId);
}
