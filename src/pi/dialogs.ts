import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { Question } from "../commands/command.ts";
import { printable, type Reading, readAnswer } from "../commands/dialog.ts";
import { show } from "./output.ts";
import type { Seat, Session } from "./seat.ts";
import { wrap } from "./views.ts";

type Dialog<T> = (ui: ExtensionUIContext, signal: AbortSignal) => Promise<T>;

const [YES, NO, NO_WITH_COMMENT] = ["Yes", "No", "No, with a comment"];
const TYPING_POLL_MS = 100;
/** What a dialog's borders and hints, the widget and Pi's footer take. */
const FRAME_ROWS = 16;

export async function confirm(seat: Seat, question: string, signal: AbortSignal): Promise<boolean> {
	const [title = "", ...rest] = question.split("\n");
	return (await open(seat, signal, (ui, signal) => ui.confirm(title, rest.join("\n"), { signal }))) === true;
}

/** `undefined`, which leaves the question open, when the dialog is dismissed. */
export function ask(seat: Seat, question: Question, signal: AbortSignal): Promise<Reading | undefined> {
	const { id, form, prompt, options = [] } = question;
	const labels = form === "confirm" ? [YES, NO, NO_WITH_COMMENT] : optionLines(question).map(printable);
	return open(seat, signal, async (ui, signal) => {
		const title = titleFor(seat, `${printable(id)} asks:`, prompt.trim(), labels.length);
		if (form === "input") {
			for (let hint = ""; ; hint = "\n\nThe answer cannot be blank.") {
				const typed = await ui.input(title + hint, undefined, { signal });
				if (typed === undefined) return undefined;
				const reading = typed.trim() === "" ? undefined : readAnswer(question, typed);
				if (reading) return reading;
			}
		}
		const chosen = await ui.select(title, labels, { signal });
		if (chosen === undefined || !labels.includes(chosen)) return undefined;
		if (form !== "confirm") return { value: options[labels.indexOf(chosen)] as string };
		if (chosen !== NO_WITH_COMMENT) return { value: chosen === YES };
		const comment = await ui.input(`${title}\n\nNo. Your comment for the next agent:`, undefined, { signal });
		return comment === undefined ? undefined : { value: false, comment: comment.trim() || undefined };
	});
}

function optionLines({ options = [], labels = [] }: Question): string[] {
	return options.map((option, at) => (labels[at] && labels[at] !== option ? `${option}: ${labels[at]}` : option));
}

/** The terminal's dialog does not scroll, and a tall one loses its choices. So a long prompt goes in the conversation. */
function titleFor(seat: Seat, heading: string, prompt: string, choices: number): string {
	const { columns, rows } = process.stdout;
	const lines = seat.mode === "tui" ? wrap(prompt, columns - 2) : [];
	if (lines.length <= 5 || lines.length + choices + FRAME_ROWS <= rows) return `${heading}\n${prompt}`;
	show(seat, { command: heading, text: prompt });
	return [heading, ...lines.slice(0, 2), "… the whole text is above; scroll up to read it …", ...lines.slice(-2)].join(
		"\n",
	);
}

/** A dialog that went down with its session is opened again in the next. */
async function open<T>(seat: Seat, signal: AbortSignal, dialog: Dialog<T>): Promise<T | undefined> {
	for (let polls = 0; !signal.aborted; ) {
		const { ctx, ended } = await new Promise<Session>((resolve) => seat.use(resolve));
		if (ended.aborted) continue;
		if (ctx.ui.getEditorText() !== "") {
			// The dialog would take the keys, and the Enter that was meant for a message would choose "Yes".
			if (polls++ === 0) ctx.ui.notify("A graph has a question for you. It opens once the editor is empty.");
			await sleep(TYPING_POLL_MS);
			continue;
		}
		const reply = await dialog(ctx.ui, AbortSignal.any([signal, ended]));
		if (!ended.aborted) return reply;
	}
	return undefined;
}
