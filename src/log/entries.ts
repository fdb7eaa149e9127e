import { hash } from "node:crypto";
import type { LogRecord, RunEvent } from "../engine/events.ts";
import type { Json } from "../plan/json.ts";
import { bytesOf, encode } from "./codec.ts";

/** `bodied` holds the places, in `events`, of those whose body is stored apart. */
export type StoredRecord = [seq: number, at: number, events: RunEvent[], ...bodied: number[]];
export type StoredBody = [seq: number, body: Json];

export type Put = { type: "put"; key: string; value: Buffer };

/** What one write stores. `blobs`, by address, may include some that the log already has. */
export type Entries = { puts: Put[]; blobs: Map<string, Buffer> };

/** Records sort after all else, so that a scan of them needs no end and passes over no transcript. */
export function recordKey(seq: number): string {
	return `r${digits(seq)}`;
}

export function bodyKey(seq: number): string {
	return `b${digits(seq)}`;
}

export function blobKey(address: string): string {
	return `a${address}`;
}

export function digits(seq: number): string {
	return String(seq).padStart(12, "0");
}

export function addressOf(blob: Buffer): string {
	return hash("sha256", blob, "base64url");
}

/** If this throws, no part of the record has been added to `puts`. */
export function addRecord({ puts, blobs }: Entries, { seq, at, events }: LogRecord): void {
	const keep = (text: string): string => {
		const blob = bytesOf(text);
		const address = addressOf(blob);
		blobs.set(address, blob);
		return address;
	};
	const bare = events.slice();
	const stored: StoredRecord = [seq, at, bare];
	const bodies: Put[] = [];
	for (let place = 0; place < events.length; place++) {
		const event = events[place] as RunEvent & { body?: Json };
		if (event.body === undefined) continue;
		const { body, ...rest } = event;
		bare[place] = rest;
		stored.push(place);
		bodies.push(put(bodyKey(seq + place), encode([seq + place, body] satisfies StoredBody, keep)));
	}
	puts.push(put(recordKey(seq), encode(stored, keep)));
	for (const body of bodies) puts.push(body);
}

export function put(key: string, value: Buffer): Put {
	return { type: "put", key, value };
}
