import { createHash } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { createLog, openLog } from "../../src/log/level-log.ts";

/** Text that no store can compress, and that is the same for the same seed. */
export function noise(seed, length) {
	return createHash("shake128", { outputLength: length }).update(`${seed}`).digest("base64").slice(0, length);
}

export const STEP_EVENTS = 6;

/** What one turn of a loop stores. The first is step 0. */
export function step(n) {
	const [visit, next] = [`work#${n}`, `work#${n + 1}`];
	const writes = [
		{ path: ["text"], from: { of: "output", path: [] } },
		{ path: ["n"], how: "sum", value: 1 },
	];
	const tests = [{ case: 0, path: "n", op: "lt", wanted: 10_000, was: n }];
	const events = [
		{ type: "attempt_finished", visit, attempt: 1, output: noise(n, 1024) },
		{ type: "visit_succeeded", visit, writes },
		{ type: "step_committed", block: "" },
		{ type: "route_chosen", visit, case: 0, to: ["work"], tests },
		{ type: "visit_scheduled", visit: next, node: "work", causes: [{ via: "route", from: visit }] },
		{ type: "attempt_started", visit: next, attempt: 1 },
	];
	return { seq: 1 + n * STEP_EVENTS, at: 1_800_000_000_000 + n, events };
}

export function steps(count) {
	return Array.from({ length: count }, (_, n) => step(n));
}

export function message(seq, body) {
	return { seq, at: seq, events: [{ type: "message_recorded", visit: "a", attempt: 1, role: "assistant", body }] };
}

export function finished(seq, output) {
	return { seq, at: seq, events: [{ type: "attempt_finished", visit: "a", attempt: 1, output }] };
}

/** Creates a log with a write for each record. */
export async function store(dir, records) {
	const log = await createLog(dir, "process");
	for (const record of records) await log.append(record);
	await log.close();
	return dir;
}

/** What a read gives, and the error that ends it, if one does. */
export async function gather(batches) {
	const records = [];
	try {
		for await (const batch of batches) records.push(...batch);
		return { records };
	} catch (error) {
		return { records, error };
	}
}

export async function withLog(dir, use) {
	const log = await openLog(dir, "process");
	try {
		return await use(log);
	} finally {
		await log.close();
	}
}

export function reopen(dir, options) {
	return withLog(dir, (log) => gather(log.read(options))).catch((error) => ({ records: [], error }));
}

export function filesIn(dir, pattern = /./) {
	const paths = readdirSync(dir, { recursive: true }).filter((name) => pattern.test(name));
	return paths.map((name) => join(dir, name)).filter((path) => statSync(path).isFile());
}

export function bytesIn(dir) {
	return filesIn(dir).reduce((sum, path) => sum + statSync(path).size, 0);
}
