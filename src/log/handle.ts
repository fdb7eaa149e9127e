import type { LogRecord } from "../engine/events.ts";
import type { Json } from "../plan/json.ts";
import { isRefusal, messageOf, Refusal } from "../plan/refusal.ts";
import { addRecord, blobKey, type Entries, type Put, put } from "./entries.ts";
import type { Durability, EventLog } from "./event-log.ts";
import { HeadWriter, headFile } from "./head.ts";
import { Reader, type Store } from "./reader.ts";
import { syncPath, syncPlace } from "./sync.ts";

/** `marker` is given for a log that has just been created. `release` lets this process open the log again. */
export type Opened = { dir: string; durability: Durability; store: Store; marker?: HeadWriter; release: () => void };

/** The events from `first` to `last`, on their way to one write. */
type Batch = Entries & { first: number; last: number; stored: PromiseWithResolvers<void> };

/** An open log. One write is in flight at a time, and what is appended meanwhile forms the next. */
export class LogHandle implements EventLog {
	readonly #dir: string;
	readonly #store: Store;
	readonly #release: () => void;
	/** With the encodings named, `level` uses it without making a copy for each write. */
	readonly #writeOptions: { sync: boolean; keyEncoding: string; valueEncoding: string };
	#marker: HeadWriter | undefined;
	/** The last event stored. It is unknown until the log has been made ready for its first write. */
	#end: number | undefined;
	#gathering: Batch | undefined;
	#writing: Promise<void> | undefined;
	#failure: Refusal | undefined;
	#closing: Promise<void> | undefined;

	constructor({ dir, durability, store, marker, release }: Opened) {
		this.#dir = dir;
		this.#store = store;
		this.#marker = marker;
		this.#release = release;
		this.#writeOptions = { sync: durability === "disk", keyEncoding: "utf8", valueEncoding: "buffer" };
	}

	append(record: LogRecord): Promise<void> {
		if (this.#closing) return this.#fail("it has been closed");
		const { seq, events } = record;
		const batch = this.#gathering ?? emptyBatch(seq);
		try {
			if (events.length === 0) throw new Error(`the record at ${seq} has no event`);
			mustFollow(batch.last, seq);
			addRecord(batch, record);
		} catch (error) {
			return this.#fail(error);
		}
		batch.last += events.length;
		this.#gathering = batch;
		this.#writing ??= this.#drain();
		return batch.stored.promise;
	}

	async #drain(): Promise<void> {
		while (this.#gathering) {
			// Past all the promise callbacks that are due, any of which may append.
			await new Promise(process.nextTick);
			const batch = this.#gathering;
			this.#gathering = undefined;
			try {
				this.#end ??= await this.#prepare();
				await this.#write(batch, this.#end);
				(this.#marker as HeadWriter).write(batch.last);
			} catch (error) {
				return this.#abandon(batch, error);
			}
			this.#end = this.#store.head = batch.last;
			batch.stored.resolve();
		}
		this.#writing = undefined;
	}

	/** Nothing is written on top of a log until all of it has been verified, which also finds its end and its blobs. */
	async #prepare(): Promise<number> {
		const end = this.#marker ? 0 : await this.#verify();
		this.#marker ??= new HeadWriter(this.#dir, "r+");
		if (this.#writeOptions.sync) await syncPlace(this.#dir);
		return end;
	}

	async #verify(): Promise<number> {
		const reader = new Reader(this.#store);
		for await (const _ of reader.records(0, true));
		this.#store.evidence.dismiss();
		return reader.next - 1;
	}

	#write({ first, puts, blobs }: Batch, end: number): Promise<void> {
		const { db, evidence, blobs: known } = this.#store;
		if (evidence.damage) throw evidence.refusal(evidence.damage);
		mustFollow(end, first);
		for (const [address, blob] of blobs) {
			if (!known.has(address)) puts.push(put(blobKey(address), blob));
			known.add(address);
		}
		if (puts.length > 1) return db.batch(puts, this.#writeOptions);
		const { key, value } = puts[0] as Put;
		return db.put(key, value, this.#writeOptions);
	}

	/** After a failed write, LevelDB acknowledges later ones that it will never read back. */
	#abandon(batch: Batch, cause: unknown): void {
		const failed = this.#fail(cause);
		batch.stored.resolve(failed);
		this.#gathering?.stored.resolve(failed);
		this.#gathering = undefined;
	}

	/** Rejects only once the log is closed, so that whoever hears of the failure can open it again. */
	async #fail(cause: unknown): Promise<never> {
		this.#failure ??= isRefusal(cause) ? cause : writeFailed(this.#dir, cause);
		await this.close().catch(() => {});
		throw this.#failure;
	}

	read({ after = 0, bodies = false } = {}): AsyncIterable<LogRecord[]> {
		const isOpen = this.#store.db.status === "open";
		return this.#follow(isOpen ? new Reader(this.#store).records(after, bodies) : undefined, after === 0);
	}

	async *#follow(batches: AsyncIterable<LogRecord[]> | undefined, isWhole: boolean): AsyncGenerator<LogRecord[]> {
		if (!batches) throw this.#closed();
		try {
			yield* batches;
		} catch (error) {
			throw isRefusal(error) || !this.#closing ? error : this.#closed();
		}
		// LevelDB keeps or drops a batch whole, so where the records are complete, opening has lost no body either.
		if (isWhole) this.#store.evidence.dismiss();
	}

	async bodies(seqs: number[]): Promise<Json[]> {
		if (this.#store.db.status !== "open") throw this.#closed();
		const reader = new Reader(this.#store);
		const bodies = seqs.map((seq) => reader.body(seq));
		const absent = seqs[bodies.indexOf(undefined)];
		if (absent === undefined) return bodies as Json[];
		// The event may never have had one, and a caller's mistake must not mark a sound log as damaged for good.
		await this.#verify();
		throw this.#store.evidence.refusal({ seq: absent, cause: "it has no body" });
	}

	#closed(): Error {
		return this.#failure ?? new Error(`The log in ${this.#dir} has been closed.`);
	}

	close(): Promise<void> {
		this.#closing ??= this.#close();
		return this.#closing;
	}

	async #close(): Promise<void> {
		await this.#writing;
		this.#marker?.close();
		// The marker is a lower bound, so nothing is lost if it cannot be synced.
		if (this.#end && this.#writeOptions.sync) await syncPath(headFile(this.#dir)).catch(() => {});
		await this.#store.db.close();
		this.#release();
	}
}

function emptyBatch(first: number): Batch {
	return { puts: [], blobs: new Map(), first, last: first - 1, stored: Promise.withResolvers() };
}

function mustFollow(last: number, seq: number): void {
	if (seq !== last + 1) throw new Error(`event ${seq} does not follow event ${last}`);
}

export function writeFailed(dir: string, cause: unknown): Refusal {
	return new Refusal("LOG_WRITE_FAILED", `The log in ${dir} cannot be written: ${messageOf(cause)}.`);
}
