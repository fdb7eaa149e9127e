import type { LogRecord } from "../engine/events.ts";
import type { Json } from "../plan/json.ts";

/** `disk` survives a power cut. `process` survives a killed process, and is faster. */
export type Durability = "disk" | "process";

/** The log of one run. Whoever holds it open is the only one who can read or write it. */
export interface EventLog {
	/**
	 * Resolves once the record and all before it are stored. The record is encoded before the call returns, and
	 * records appended close together share one write. After one failure, every append fails.
	 */
	append(record: LogRecord): Promise<void>;
	/**
	 * The records that were stored when the call was made, in order and in batches, without transcript bodies unless
	 * asked. It yields everything before any damage, and then throws a `LOG_DAMAGED` refusal naming the sequence number.
	 * `after` is the last event of a record that the reader already has.
	 */
	read(options?: { after?: number; bodies?: boolean }): AsyncIterable<LogRecord[]>;
	/** The bodies of the events with these sequence numbers. One that is missing or altered is damage. */
	bodies(seqs: number[]): Promise<Json[]>;
	/** Waits for the appends in progress. Closing twice does no harm. */
	close(): Promise<void>;
}
