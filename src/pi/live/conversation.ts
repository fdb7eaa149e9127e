import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { LiveExecutor } from "../../commands/speaking.ts";
import type { Seat } from "../seat.ts";

/** A run that a person has started or resumed here, for as long as that command lasts. */
export type Speaker = {
	/** Has the run start nothing new. */
	pause?(): void;
	suspend(): void;
	/** A line that passes, and one that stays in view. */
	progress(text: string): void;
	tell(text: string): void;
	/** Set from a person's message, which Pi has yet to take up, until a node that was about to speak has given way. */
	givesWay?: boolean;
};

/** Pi's live conversation, which runs take turns to speak in. */
export class Conversation {
	readonly #seat: Seat;
	/** Those that have come to a node that speaks here. */
	readonly #speakers = new Set<Speaker>();
	#queue: Promise<unknown> = Promise.resolve();
	/** Only a command is given the means to move in the session's tree. They last as long as its session. */
	commandContext: ExtensionCommandContext | undefined;

	constructor(seat: Seat) {
		this.#seat = seat;
	}

	executorFor(speaker: Speaker): LiveExecutor {
		let hasMovedOut = false;
		return async (attempt) => {
			if (hasMovedOut) return undefined;
			this.#speakers.add(speaker);
			const { speak } = await import("./speak.ts");
			const result = await this.#inTurn(attempt.signal, async () => {
				const session = await this.#seat.session();
				return speak(attempt, session, speaker, this.commandContext);
			});
			if (result) return result;
			hasMovedOut = true;
			this.leave(speaker);
			speaker.tell(`This conversation cannot take up ${attempt.visit}, so the run goes on in one of its own.`);
			return undefined;
		};
	}

	leave(speaker: Speaker): void {
		this.#speakers.delete(speaker);
	}

	/** A person has sent a message. */
	giveWay(): void {
		for (const speaker of this.#speakers) {
			speaker.progress("… pausing for your message");
			speaker.pause?.();
			speaker.givesWay = true;
		}
	}

	/** The session is ending. Leaves its seat once no run has anything more to do with it. */
	async close(): Promise<void> {
		for (const speaker of this.#speakers) speaker.suspend();
		this.#queue = this.#queue.then(() => {
			this.commandContext = undefined;
			this.#seat.detach();
		});
		await this.#queue;
	}

	/** First come, first served. One that is cancelled while it waits does not wait on. */
	#inTurn<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T | { interrupted: true }> {
		return new Promise((resolve, reject) => {
			const giveUp = (): void => resolve({ interrupted: true });
			signal.addEventListener("abort", giveUp);
			this.#queue = this.#queue.then(() => {
				signal.removeEventListener("abort", giveUp);
				return signal.aborted ? giveUp() : work().then(resolve, reject);
			});
		});
	}
}
