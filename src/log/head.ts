import { closeSync, openSync, readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { Refusal } from "../plan/refusal.ts";
import { digits } from "./entries.ts";

/** Raised with any change to the keys, the codec or its words. Every format keeps the head marker's first line. */
const STORAGE_FORMAT = 1;

export function headFile(dir: string): string {
	return join(dir, "head");
}

/**
 * The head marker names an event that the log has reached. LevelDB drops a cut tail without a word, so this is kept
 * outside it. It is written after the batch that it counts, which makes it a lower bound.
 */
export class HeadWriter {
	readonly #fd: number;

	constructor(dir: string, flags: "wx" | "r+") {
		this.#fd = openSync(headFile(dir), flags, 0o600);
	}

	/** One short write in place: a kill cannot split it, and it needs no new space on the disk. */
	write(seq: number): void {
		const text = `graphlog ${STORAGE_FORMAT} ${digits(seq)}`;
		writeSync(this.#fd, `${text} ${checksumOf(text)}\n`, 0);
	}

	close(): void {
		closeSync(this.#fd);
	}
}

/** `undefined` when the marker is missing or altered. */
export function readHead(dir: string): number | undefined {
	let line: string;
	try {
		line = readFileSync(headFile(dir), "latin1");
	} catch (error) {
		if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
		throw error;
	}
	const [, text, format, seq, checksum] = /^(graphlog (\d+) (\d+)) (\w+)\n/.exec(line) ?? [];
	if (text === undefined || checksum !== checksumOf(text)) return undefined;
	if (Number(format) <= STORAGE_FORMAT) return Number(seq);
	const message = `The log in ${dir} is in storage format ${format}, and this release reads up to ${STORAGE_FORMAT}.`;
	throw new Refusal("LOG_NEWER", `${message} Upgrade pi-graphlog.`);
}

function checksumOf(text: string): string {
	return crc32(text).toString(16).padStart(8, "0");
}
