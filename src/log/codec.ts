import { createRequire } from "node:module";
import { crc32 } from "node:zlib";
import { WORDS } from "./words.ts";

// This build loads several times faster than the default one, whose streams and native addon are of no use here.
const msgpackr: typeof import("msgpackr") = createRequire(import.meta.url)("msgpackr/index-no-eval");

/**
 * A value is stored as a CRC-32 and a flat MessagePack list of tokens. msgpackr never sees what it would alter: an
 * object, -0, half a surrogate pair or a leading byte order mark. A number in the list is a mark (below 0) or the place
 * of a known string (from 0), and the value's own numbers follow a mark, so no data can be taken for either.
 */
type Token = null | undefined | boolean | number | string | Uint8Array;

const END = -1;
const OBJECT = -2;
const LIST = -3;
const NUMBER = -4;
const NEGATIVE_ZERO = -5;
/** The address of a blob follows. */
const BLOB = -6;

/** A string of this many characters is stored apart, as a blob. */
const LARGE = 2048;
const CHECKSUM_BYTES = 4;
/** No UTF-8 holds this byte. It announces UTF-16, which can hold half a surrogate pair. */
const UTF16 = 0xff;

const PLACES = new Map(WORDS.map((word, place) => [word, place]));
const packr = new msgpackr.Packr({ useRecords: false });

/** `keep` stores a large string and gives its address. */
export function encode(value: unknown, keep: (text: string) => string): Buffer {
	const flat: Flat = { tokens: [], places: new Map(), keep };
	addValue(flat, value);
	const bytes = packr.pack(flat.tokens, msgpackr.RESERVE_START_SPACE | CHECKSUM_BYTES);
	bytes.writeUInt32LE(crc32(bytes.subarray(CHECKSUM_BYTES)));
	return bytes;
}

type Flat = { tokens: Token[]; places: Map<string, number>; keep: (text: string) => string };

function addValue(flat: Flat, value: unknown): void {
	const { tokens } = flat;
	if (typeof value === "string") addString(flat, value);
	else if (typeof value === "number") {
		if (Object.is(value, -0)) tokens.push(NEGATIVE_ZERO);
		else tokens.push(NUMBER, value);
	} else if (value === null || value === undefined || typeof value === "boolean") tokens.push(value);
	else if (Array.isArray(value)) {
		tokens.push(LIST);
		for (let index = 0; index < value.length; index++) addValue(flat, value[index]);
		tokens.push(END);
	} else if (typeof value === "object") {
		tokens.push(OBJECT);
		for (const key in value) {
			const member = (value as Record<string, unknown>)[key];
			if (member === undefined) continue;
			addString(flat, key);
			addValue(flat, member);
		}
		tokens.push(END);
	} else throw new TypeError(`a ${typeof value} is not JSON`);
}

function addString({ tokens, places, keep }: Flat, text: string): void {
	if (text.length >= LARGE) {
		tokens.push(BLOB, keep(text));
		return;
	}
	const place = PLACES.get(text) ?? places.get(text);
	if (place !== undefined) tokens.push(place);
	else if (!text.isWellFormed() || text.startsWith("\ufeff")) tokens.push(bytesOf(text));
	else {
		places.set(text, WORDS.length + places.size);
		tokens.push(text);
	}
}

/** `undefined` when the bytes are not as they were written. `fetch` gives the large string at an address. */
export function decode(bytes: Buffer, fetch: (address: string) => string): unknown {
	if (bytes.length <= CHECKSUM_BYTES) return undefined;
	const packed = bytes.subarray(CHECKSUM_BYTES);
	return crc32(packed) === bytes.readUInt32LE() ? build(packr.unpack(packed), fetch) : undefined;
}

type Container = unknown[] | Record<string, unknown>;

/** It does not recurse, so whatever depth could be written can be read. */
function build(tokens: Token[], fetch: (address: string) => string): unknown {
	const seen: string[] = [];
	const outer: Container[] = [];
	const root: unknown[] = [];
	let open: Container = root;
	let key: string | undefined;
	for (let index = 0; index < tokens.length; index++) {
		const token = tokens[index];
		let value: unknown = token;
		if (typeof token === "number") {
			if (token >= 0) value = token < WORDS.length ? WORDS[token] : seen[token - WORDS.length];
			else if (token === END) {
				open = outer.pop() as Container;
				continue;
			} else if (token === OBJECT) value = {};
			else if (token === LIST) value = [];
			else if (token === NUMBER) value = tokens[++index];
			else value = token === BLOB ? fetch(tokens[++index] as string) : -0;
		} else if (typeof token === "string") seen.push(token);
		else if (token instanceof Uint8Array) value = textOf(token as Buffer);

		if (Array.isArray(open)) open.push(value);
		else if (key === undefined) key = value as string;
		else {
			if (key === "__proto__") Object.defineProperty(open, key, { ...OWN, value });
			else open[key] = value;
			key = undefined;
		}
		if (token === OBJECT || token === LIST) {
			outer.push(open);
			open = value as Container;
		}
	}
	return root[0];
}

const OWN = { enumerable: true, writable: true, configurable: true };

export function bytesOf(text: string): Buffer {
	return text.isWellFormed() ? Buffer.from(text) : Buffer.concat([Buffer.of(UTF16), Buffer.from(text, "utf16le")]);
}

export function textOf(bytes: Buffer): string {
	return bytes[0] === UTF16 ? bytes.toString("utf16le", 1) : bytes.toString();
}
