import { graphlogHome, projectRoot } from "../catalogue/places.ts";
import type { RunPlace } from "../runtime/runs.ts";
import { findRun } from "../runtime/standing.ts";
import type { Front } from "./command.ts";

export function locate(run: string, { cwd }: Front): Promise<RunPlace> {
	return findRun(graphlogHome(), run, projectRoot(cwd));
}
