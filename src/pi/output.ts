import { Writable } from "node:stream";
import { byteLength, cutToBytes } from "../plan/text.ts";
import type { Seat } from "./seat.ts";
import { GRAPH, type Note } from "./views.ts";

/** As much as Pi's own tools hand to a model. */
const MODEL_BYTES = 50_000;

export function forModel(text: string, maxBytes = MODEL_BYTES): string {
	const kept = cutToBytes(text, maxBytes);
	if (kept === text) return text;
	// The end stays too, because that is where an outcome gives the run's id and what to do next.
	const end = text.slice(kept.length).slice(-600).toWellFormed();
	const lost = byteLength(text) - byteLength(kept) - byteLength(end);
	return lost > 0 ? `${kept}\n… ${lost} bytes left out …\n${end}` : text;
}

/** Shows a note to the person and keeps it from the model. Print mode shows nothing of the conversation. */
export function show(seat: Seat, note: Note): void {
	seat.use(({ pi, ctx }) => {
		if (seat.mode === "print") {
			// Pi ends by printing the last message if that is the model's, as it is in a continued session.
			const last = ctx.sessionManager.getBranch().findLast(({ type }) => type.endsWith("message"));
			if (last?.type === "message") pi.sendMessage({ customType: GRAPH, content: [], display: false });
			return;
		}
		pi.appendEntry(GRAPH, stored(seat, note));
		// Few RPC clients draw an entry that they do not know, and all draw this.
		if (seat.mode === "rpc") ctx.ui.notify(note.text, note.exitCode === 2 ? "error" : "info");
	});
}

/** Puts a run's outcome in the conversation, where the model finds it on its next turn. It starts none. */
export function post(seat: Seat, note: Note): void {
	const content = `${note.command}\n\n${forModel(note.text)}`;
	const message = { customType: GRAPH, content, display: true, details: stored(seat, note) };
	seat.use(({ pi }) => pi.sendMessage(message, { triggerTurn: false }));
}

/** Only programs read `data`, so the sessions of people are spared its size. */
function stored({ mode }: Seat, note: Note): Note {
	return mode === "json" || mode === "rpc" ? note : { ...note, data: undefined };
}

/** Without a terminal UI, Pi replaces `process.stdout.write` with a function that writes to stderr. */
export function writeLine(stream: NodeJS.WriteStream, text: string): Promise<void> {
	// A reader that has gone, as `head` does, must not take a run down with it.
	if (!stream.listeners("error").includes(ignore)) stream.on("error", ignore);
	return new Promise((written) => Writable.prototype.write.call(stream, `${text}\n`, "utf8", () => written()));
}

function ignore(): void {}
