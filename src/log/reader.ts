import type { LogRecord, RunEvent } from "../engine/events.ts";
import type { Json } from "../plan/json.ts";
import { decode, textOf } from "./codec.ts";
import { type Database, isCorruption } from "./database.ts";
import { addressOf, blobKey, bodyKey, recordKey, type StoredBody, type StoredRecord } from "./entries.ts";
import type { Evidence } from "./evidence.ts";

/** `head` is undefined when the marker is lost. `blobs` has the address of each blob that is known to be sound. */
export type Store = { db: Database; evidence: Evidence; head: number | undefined; blobs: Set<string> };

type Pass = { after: number; head: number | undefined; withBodies: boolean };

const SCAN = { records: 1000, bytes: 128 * 1024 };
/** A batch ends once this much of bodies and blobs has been loaded for it. */
const BATCH_BYTES = 1024 * 1024;
const CACHE_BYTES = 4 * 1024 * 1024;

/** One pass over a log, which verifies all that it gives out. */
export class Reader {
	/** The first event that has not been read. */
	next = 1;
	readonly #store: Store;
	/** So that a prompt which is in every body is loaded once, and is one string in memory. */
	readonly #cache = new Map<string, string>();
	#cachedBytes = 0;
	#loadedBytes = 0;

	constructor(store: Store) {
		this.#store = store;
	}

	/** The log as it is at this call, though nothing is read before the first batch is asked for. */
	records(after: number, withBodies: boolean): AsyncGenerator<LogRecord[]> {
		const { db, head } = this.#store;
		// Only a pass from the start can tell a lost record from an `after` that is in the middle of one.
		const start = after === 0 || after === head || this.#hasRecord(after + 1) ? after : 0;
		this.next = start + 1;
		const options = { gt: recordKey(start), highWaterMarkBytes: SCAN.bytes };
		return this.#batches(this.#scan(db.values(options)), { after, head, withBodies });
	}

	#hasRecord(seq: number): boolean {
		try {
			return this.#store.db.getSync(recordKey(seq)) !== undefined;
		} catch {
			return false;
		}
	}

	async *#batches(scan: AsyncIterable<Buffer[]>, { after, head, withBodies }: Pass): AsyncGenerator<LogRecord[]> {
		for await (const values of scan) {
			for (let taken = 0; taken < values.length; ) {
				const batch: LogRecord[] = [];
				this.#loadedBytes = 0;
				try {
					while (taken < values.length && this.#loadedBytes < BATCH_BYTES) {
						const record = this.#record(values[taken++] as Buffer, withBodies);
						if (record.seq > after) batch.push(record);
					}
				} catch (error) {
					if (batch.length > 0) yield batch;
					throw error;
				}
				if (batch.length > 0) yield batch;
			}
		}
		this.#stopAtKnownDamage(this.next);
		if (head === undefined) throw this.#damage(this.next, "the head marker is lost, so the log may have been cut here");
		if (this.next <= head) throw this.#damage(this.next, `the log ends here, and it had reached event ${head}`);
	}

	async *#scan(values: ReturnType<Database["values"]>): AsyncGenerator<Buffer[]> {
		const take = (): Promise<Buffer[]> => values.nextv(SCAN.records) as Promise<Buffer[]>;
		try {
			for (let chunk = await take(); chunk.length > 0; ) {
				// LevelDB reads on while these are decoded.
				const ahead = take();
				ahead.catch(() => {});
				yield chunk;
				chunk = await ahead;
			}
		} catch (error) {
			if (!isCorruption(error)) throw error;
			// A scan that fails withholds the sound records that it had gathered, so those are fetched one by one.
			for (let value = this.#get(recordKey(this.next), this.next); value; ) {
				yield [value];
				value = this.#get(recordKey(this.next), this.next);
			}
			throw this.#damage(this.next, error.message);
		} finally {
			await values.close();
		}
	}

	#record(bytes: Buffer, withBodies: boolean): LogRecord {
		const seq = this.next;
		this.#stopAtKnownDamage(seq);
		const stored = this.#decode<StoredRecord>(bytes, seq, "record");
		const events = stored[2];
		this.#stopAtKnownDamage(seq + events.length - 1);
		for (let index = 3; withBodies && index < stored.length; index++) {
			const place = stored[index] as number;
			const body = this.body(seq + place);
			if (body === undefined) throw this.#damage(seq + place, "its body is missing");
			(events[place] as RunEvent & { body?: Json }).body = body;
		}
		this.next += events.length;
		return { seq, at: stored[1], events };
	}

	body(seq: number): Json | undefined {
		this.#stopAtKnownDamage(seq);
		const bytes = this.#get(bodyKey(seq), seq);
		this.#loadedBytes += bytes?.length ?? 0;
		return bytes && this.#decode<StoredBody>(bytes, seq, "body")[1];
	}

	#decode<Stored extends StoredRecord | StoredBody>(bytes: Buffer, seq: number, part: string): Stored {
		const stored = decode(bytes, (address) => this.#blob(address, seq)) as Stored | undefined;
		if (!stored) throw this.#damage(seq, `its ${part} fails its checksum`);
		if (stored[0] !== seq) throw this.#damage(seq, `its ${part} is missing, and that of event ${stored[0]} follows`);
		return stored;
	}

	#blob(address: string, seq: number): string {
		const text = this.#cache.get(address) ?? this.#load(address, seq);
		this.#loadedBytes += text.length;
		return text;
	}

	#load(address: string, seq: number): string {
		const blob = this.#get(blobKey(address), seq);
		if (!blob) throw this.#damage(seq, "a large value of it is missing");
		if (addressOf(blob) !== address) throw this.#damage(seq, "a large value of it has been altered");
		this.#store.blobs.add(address);
		if (this.#cachedBytes > CACHE_BYTES) {
			this.#cache.clear();
			this.#cachedBytes = 0;
		}
		const text = textOf(blob);
		this.#cache.set(address, text);
		this.#cachedBytes += blob.length;
		return text;
	}

	/** Synchronous, because a trip to the thread pool costs more than the look-up. */
	#get(key: string, seq: number): Buffer | undefined {
		try {
			return this.#store.db.getSync(key);
		} catch (error) {
			throw isCorruption(error) ? this.#damage(seq, error.message) : error;
		}
	}

	#stopAtKnownDamage(seq: number): void {
		const { evidence } = this.#store;
		if (evidence.damage && evidence.damage.seq <= seq) throw evidence.refusal(evidence.damage);
	}

	#damage(seq: number, cause: string): Error {
		return this.#store.evidence.report({ seq, cause });
	}
}
