import { setTimeout as sleep } from "node:timers/promises";
import type { Outcome } from "../../projections/outcome.ts";
import type { LogRecord } from "../engine/events.ts";
import type { Durability, EventLog } from "../log/event-log.ts";
import { hasCode, Refusal } from "../plan/refusal.ts";
import { lastSeq, type ReadOptions, type Request } from "./protocol.ts";
import type { RunPlace } from "./runs.ts";
import { request } from "./socket.ts";
import { type OwnerAddress, readSummary, type Summary } from "./summary.ts";

/** How long a reader or a new owner may hold the log, with no socket, before a contender gives up. */
const CONTENTION_MS = 30_000;

export type Live = Summary & { owner: OwnerAddress };

/** A run is either live, with an owner that answers, or it is ours to open. The caller then closes the log. */
export async function reach(place: RunPlace, durability: Durability = "disk"): Promise<Live | { log: EventLog }> {
	const deadline = Date.now() + CONTENTION_MS;
	for (;;) {
		const summary = readSummary(place.dir);
		const owner = summary?.owner;
		const outcome = owner && (await askOwner(owner, { op: "outcome", runId: place.runId }));
		if (outcome) return { ...summary, owner, outcome };
		const { openLog } = await import("../log/level-log.ts");
		try {
			return { log: await openLog(place.dir, durability) };
		} catch (error) {
			if (!hasCode(error, "LOG_BUSY")) throw error;
		}
		if (Date.now() > deadline) {
			throw new Refusal("LOG_BUSY", `Another process holds the log of run ${place.runId} and does not answer.`);
		}
		await sleep(5 + Math.random() * 25);
	}
}

/** `undefined` when that process no longer owns the run. */
export async function askOwner(owner: OwnerAddress, message: Request): Promise<Outcome | undefined> {
	try {
		for await (const outcome of request(owner.address, message)) return outcome as Outcome;
	} catch (error) {
		if (hasCode(error, "OWNER_UNRESPONSIVE")) {
			throw new Refusal(error.code, `Run ${message.runId} is owned by ${describeOwner(owner)}, which does not answer.`);
		}
		if (!hasCode(error, "OWNER_GONE")) throw error;
	}
	return undefined;
}

/**
 * A run's records in batches, from whoever has them. A change of owner along the way loses and repeats nothing.
 * `onReach` is told, each time, whether the run has an owner.
 */
export async function* readRecords(
	place: RunPlace,
	options: ReadOptions = {},
	onReach?: (isLive: boolean) => void,
): AsyncGenerator<LogRecord[]> {
	let after = 0;
	for (;;) {
		const found = await reach(place);
		onReach?.("owner" in found);
		try {
			const batches =
				"log" in found
					? found.log.read({ after, bodies: options.bodies })
					: request(found.owner.address, { op: "read", runId: place.runId, after, ...options } satisfies Request);
			for await (const records of batches as AsyncIterable<LogRecord[]>) {
				after = lastSeq(records) ?? after;
				yield records;
			}
			return;
		} catch (error) {
			if (!hasCode(error, "OWNER_GONE")) throw error;
		} finally {
			if ("log" in found) await found.log.close();
		}
	}
}

export function describeOwner({ by, pid }: OwnerAddress): string {
	return `process ${pid} (${by})`;
}
