import { existsSync, readFileSync, unlinkSync, writeFileSync } from "node:fs";
import type { Outcome } from "../../projections/outcome.ts";
import type { RunStarted } from "../engine/events.ts";
import { isObject } from "../plan/json.ts";
import { jsonBytes } from "../plan/size.ts";
import { cutToBytes } from "../plan/text.ts";

/** Where the process that owns a run can be reached. */
export type OwnerAddress = { pid: number; by: string; address: string };

/**
 * What `status` and `runs` read instead of the log. It is only a cache: one that is missing, unreadable or of another
 * version is rebuilt from the log, and so is one whose owner does not answer. Only the holder of the log writes it.
 */
export type Summary = {
	version: number;
	project: string;
	input: string;
	outcome: Outcome;
	owner?: OwnerAddress;
	lacksResult?: true;
};

const VERSION = 1;
const UTF8 = { encoding: "utf8" } as const;
const INPUT_BYTES = 200;
/** A larger result is left to the log, so that it is stored once and listing runs stays quick. */
const RESULT_BYTES = 4096;

export function summaryOf(launch: RunStarted, outcome: Outcome, owner?: OwnerAddress): Summary {
	const { input, project } = launch;
	const text = isObject(input) && typeof input.task === "string" ? input.task : JSON.stringify(input);
	return { version: VERSION, project, input: cutToBytes(text, INPUT_BYTES), outcome, owner };
}

export function writeSummary(dir: string, summary: Summary): void {
	const fits = jsonBytes(summary.outcome.result ?? null) <= RESULT_BYTES;
	const kept = fits ? summary : { ...summary, outcome: { ...summary.outcome, result: undefined }, lacksResult: true };
	// A reader that comes in between finds no summary, and so waits for the log. Replacing the file in one step would
	// make ext4 flush it.
	dropSummary(dir);
	writeFileSync(fileOf(dir), JSON.stringify(kept), { mode: 0o600 });
}

/** For a run at rest. If this fails, the file is absent or names an owner that is gone, so the next reader rebuilds it. */
export function refreshSummary(dir: string, summary: Summary): void {
	try {
		writeSummary(dir, summary);
	} catch {}
}

/** Before a change to the log by someone who does not announce themselves as its owner. */
export function dropSummary(dir: string): void {
	if (existsSync(fileOf(dir))) unlinkSync(fileOf(dir));
}

export function readSummary(dir: string): Summary | undefined {
	try {
		const summary: Summary = JSON.parse(readFileSync(fileOf(dir), UTF8));
		return summary.version === VERSION ? summary : undefined;
	} catch {
		return undefined;
	}
}

function fileOf(dir: string): string {
	return `${dir}/summary.json`;
}
