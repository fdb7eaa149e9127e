import { StringDecoder } from "node:string_decoder";

/** Keeps the start and the end of a stream of any length, in a fixed amount of memory. */
export class BoundedOutput {
	readonly #half: number;
	readonly #buffer: Buffer;
	#used = 0;
	#total = 0;

	constructor(maxBytes: number) {
		this.#half = maxBytes / 2;
		// The head, the tail, and as much again to fill before the tail has to move.
		this.#buffer = Buffer.allocUnsafe(3 * this.#half);
	}

	add(data: Buffer): void {
		this.#total += data.length;
		for (let from = 0; from < data.length; ) {
			if (this.#used === this.#buffer.length) {
				this.#buffer.copyWithin(this.#half, 2 * this.#half);
				this.#used = 2 * this.#half;
			}
			const copied = data.copy(this.#buffer, this.#used, from);
			this.#used += copied;
			from += copied;
		}
	}

	/** All of it, or its two ends round a line that says how much is missing. */
	text(): string {
		const missing = this.#total - 2 * this.#half;
		if (missing <= 0) return this.#buffer.toString("utf8", 0, this.#used);
		const head = new StringDecoder().write(this.#buffer.subarray(0, this.#half));
		return `${head}\n[${missing} bytes of output are left out here]\n${this.tail(this.#half)}`;
	}

	/** At most half of what is kept can be asked for. It never starts inside a character. */
	tail(maxBytes: number): string {
		const start = Math.max(0, this.#used - maxBytes);
		const text = this.#buffer.toString("utf8", start, this.#used);
		return start === 0 ? text : text.replace(/^\uFFFD{1,3}/, "");
	}
}
