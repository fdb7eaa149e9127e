import { existsSync, readdirSync } from "node:fs";
import { sep } from "node:path";

/** A run's folder. It holds the log, the summary and the artifacts, and nothing about a run is kept anywhere else. */
export type RunPlace = { home: string; runId: string; dir: string };

export function runsDir(home: string): string {
	return `${home}${sep}runs`;
}

/** Not `join`, whose normalising is a quarter of the cost of listing a thousand runs. */
export function placeOf(home: string, runId: string): RunPlace {
	return { home, runId, dir: `${runsDir(home)}${sep}${runId}` };
}

export function runIds(home: string): string[] {
	const dir = runsDir(home);
	return existsSync(dir) ? readdirSync(dir).filter((name) => !name.startsWith(".")) : [];
}
