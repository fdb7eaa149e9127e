import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { graphlogHome, projectRoot } from "../catalogue/places.ts";
import { placeOf } from "../runtime/runs.ts";
import { listRuns } from "../runtime/standing.ts";
import { oneLine } from "./text/layout.ts";

/** Tells of the project's newest suspended run, once for each time that it is suspended. */
export async function remind(cwd: string, tell: (text: string) => void): Promise<void> {
	const home = graphlogHome();
	const runs = await listRuns(home, projectRoot(cwd));
	const outcome = runs.find(({ summary, problem }) => !problem && summary?.outcome.status === "suspended")?.summary
		?.outcome;
	if (!outcome) return;
	const { runId, graph, lastActivityAt } = outcome;
	const told = join(placeOf(home, runId).dir, `mentioned-${lastActivityAt}`);
	if (existsSync(told)) return;
	tell(`A run of ${oneLine(graph, 64)} is suspended. To go on with it: /graph resume ${runId}`);
	writeFileSync(told, "", { mode: 0o600 });
}
