import type { Front } from "../commands/command.ts";
import { printable } from "../commands/dialog.ts";
import { type Executed, executeLine } from "../commands/execute.ts";
import type { Args } from "../commands/parse.ts";
import { ask, confirm } from "./dialogs.ts";
import type { Conversation, Speaker } from "./live/conversation.ts";
import { post, show } from "./output.ts";
import { attendedReporter, headlessReporter } from "./reporters.ts";
import type { Seat } from "./seat.ts";
import type { Widget } from "./widget.ts";

/** What a person typed, and the words for the command table that it stands for. `given` adds to their arguments. */
export type Line = { typed: string; words: string[]; given?: Args };

export type Desk = {
	seat: Seat;
	widget: Widget;
	conversation: Conversation;
	/** Told of each command's end, just before its output appears. */
	ended(executed: Executed, ownedRun: boolean): Promise<void>;
};

export const PERSON = `${process.env.USER ?? "a person"} in Pi`;

/**
 * Performs a person's command. Where Pi goes on taking input, it resolves as soon as the command proves to be a long
 * one, by starting a run or streaming, and the output follows.
 */
export async function perform({ typed, words, given }: Line, desk: Desk): Promise<void> {
	const { seat, widget, conversation, ended } = desk;
	const command = printable(typed.trim());
	const interrupt = new AbortController();
	const signal = AbortSignal.any([seat.quitting, interrupt.signal]);
	const reporter = seat.hasUI
		? attendedReporter(seat, command, widget)
		: headlessReporter(seat, command, words.includes("--json"), () => interrupt.abort());
	const underway = Promise.withResolvers<void>();
	let ownsRun = false;
	const speaker: Speaker = {
		suspend: () => interrupt.abort(),
		progress: reporter.progress,
		tell: (text) => (seat.hasUI ? show(seat, { command: "", text }) : reporter.progress(text)),
	};

	const front: Front = {
		...(await seat.surroundings(conversation.executorFor(speaker))),
		by: PERSON,
		driver: "person",
		signal,
		progress: reporter.progress,
		print(text) {
			underway.resolve();
			return reporter.print(text);
		},
		attending(pause) {
			speaker.pause = () => pause(`a message from ${PERSON}`);
		},
		started(runId) {
			ownsRun = true;
			seat.hold(done);
			reporter.started(runId);
			underway.resolve();
		},
	};
	if (seat.hasUI) {
		front.confirm = (question) => confirm(seat, question, signal);
		front.ask = (question, withdrawn) => ask(seat, question, withdrawn);
	}

	const done = executeLine(words, front, given).then(async (executed) => {
		const { text, exitCode, data } = executed;
		conversation.leave(speaker);
		await ended(executed, ownsRun);
		await reporter.end(executed);
		// The demo is a tour for the person, and nothing for the model to act on.
		if (ownsRun && words[0] !== "demo") post(seat, { command, text, exitCode, data });
		else if (text) show(seat, { command, text, exitCode, data });
		// The terminal UI has closed by now, and the person must still learn how to go on.
		if (ownsRun && seat.quitting.aborted && seat.mode === "tui") console.error(text);
	});
	await (seat.hasUI ? Promise.race([done, underway.promise]) : done);
}
