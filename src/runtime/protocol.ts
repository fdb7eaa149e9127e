import type { Fact, LogRecord } from "../engine/events.ts";

/** What a person can tell a run from another process. */
export type OperatorFact = Extract<
	Fact,
	{ type: "pause_requested" | "stop_requested" | "goto_requested" | "answer_given" }
>;

/** What the owner of a run is asked over its socket. */
export type Request = { runId: string } & (
	| { op: "outcome" }
	/** Replies with the outcome once the fact is stored, and the run has come to rest or been given its time to. */
	| { op: "submit"; fact: OperatorFact }
	/** Replies with batches of the records after event `after`; with `follow`, until the owner lets go. */
	| ({ op: "read"; after: number } & ReadOptions)
);

export type ReadOptions = { bodies?: boolean; follow?: boolean };

export function lastSeq(records: LogRecord[]): number | undefined {
	const last = records.at(-1);
	return last && last.seq + last.events.length - 1;
}
