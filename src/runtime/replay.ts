import { decide } from "../engine/decide.ts";
import type { Fact, LogRecord, RunEvent } from "../engine/events.ts";
import { checkFormat } from "../engine/evolve.ts";
import type { RunState } from "../engine/state.ts";
import { equal, type Json } from "../plan/json.ts";
import { isRefusal } from "../plan/refusal.ts";
import { cutToBytes } from "../plan/text.ts";
import { addressOfVisit } from "../plan/walk.ts";

/** `node` is the address of the node that the event is about, where it is about one. */
export type Divergence = { seq: number; node: string | null; message: string };
export type Replay = { identical: boolean; events: number; divergence: Divergence | null };

/**
 * Feeds a log's facts to `decide` again and compares every decision, each agent's prompt among them, with what was
 * recorded. It performs no effect. The records must have been read with their bodies.
 */
export async function replay(batches: AsyncIterable<LogRecord[]> | Iterable<LogRecord[]>): Promise<Replay> {
	let state: RunState | undefined;
	let events = 0;
	for await (const records of batches) {
		for (const record of records) {
			const fact = record.events[0] as Fact;
			if (fact.type === "run_started") checkFormat(fact);
			let made: RunEvent[] = [];
			try {
				const decided = decide(state, fact, record.at);
				state = decided.state;
				made = decided.record.events;
			} catch (error) {
				// A fact that is now refused gives no events, which is the divergence.
				if (!isRefusal(error)) throw error;
			}
			const divergence = compare(record, made);
			if (divergence) return { identical: false, events: divergence.seq - 1, divergence };
			events += made.length;
		}
	}
	return { identical: true, events, divergence: null };
}

function compare(record: LogRecord, made: RunEvent[]): Divergence | undefined {
	for (let index = 0; index < Math.max(record.events.length, made.length); index += 1) {
		const [logged, replayed] = [record.events[index], made[index]];
		if (logged === replayed || equal(logged as Json, replayed as Json)) continue;
		const event = (logged ?? replayed) as RunEvent;
		const node = "visit" in event ? addressOfVisit(event.visit) : "";
		return { seq: record.seq + index, node: node || null, message: difference(logged, replayed) };
	}
	return undefined;
}

function difference(logged: RunEvent | undefined, replayed: RunEvent | undefined): string {
	if (logged?.type === "attempt_started" && replayed?.type === "attempt_started" && logged.body && replayed.body) {
		for (const part of ["prompt", "system"] as const) {
			const [was, is] = [(logged.body[part] ?? "").split("\n"), (replayed.body[part] ?? "").split("\n")];
			const line = (was.length > is.length ? was : is).findIndex((_, index) => was[index] !== is[index]);
			if (line < 0) continue;
			const name = part === "prompt" ? "prompt" : "system prompt";
			return `Line ${line + 1} of the ${name} of ${logged.visit} was ${brief(was[line])}, and on replay it is ${brief(is[line])}.`;
		}
	}
	return `The log has ${brief(logged)}, and replay gives ${brief(replayed)}.`;
}

function brief(value: unknown): string {
	if (value === undefined) return "nothing";
	const text = JSON.stringify(value);
	const cut = cutToBytes(text, 300);
	return cut === text ? text : `${cut}…`;
}
