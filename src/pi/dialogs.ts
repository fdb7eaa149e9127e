import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { Question } from "../commands/command.ts";
import { blankHint, dueText, printable, type Reading, readAnswer } from "../commands/dialog.ts";
import { show } from "./output.ts";
import type { Seat } from "./seat.ts";
import { wrap } from "./views.ts";

type Dialog<T> = (ui: ExtensionUIContext, signal: AbortSignal) => Promise<T>;

/** A line of a dialog. It is an answer, or opens a text box headed by `asks`. */
type Choice = { label: string; value: Reading["value"] } | { label: string; asks: string };

const CONFIRMING: Choice[] = [
	{ label: "Yes", value: true },
	{ label: "No", value: false },
	{ label: "No, with a comment", asks: "No. Your comment for the next agent:" },
];
const OWN_WORDS: Choice = { label: "Type an answer…", asks: "Your answer:" };
const TYPING_POLL_MS = 100;
/** What a dialog's borders and hints, the widget and Pi's footer take. */
const FRAME_ROWS = 16;

export async function confirm(seat: Seat, question: string, signal: AbortSignal): Promise<boolean> {
	const [title = "", ...rest] = question.split("\n");
	return (await open(seat, signal, (ui, signal) => ui.confirm(title, rest.join("\n"), { signal }))) === true;
}

/** A dialog that is dismissed takes the question's exit. Without one it gives `undefined`, which leaves the question open. */
export function ask(seat: Seat, question: Question, signal: AbortSignal): Promise<Reading | undefined> {
	const { id, form, prompt, exit } = question;
	const choices = choicesOf(question);
	const labels = choices.map(({ label }) => label);
	return open(seat, signal, async (ui, signal) => {
		const asked = titleFor(seat, `${printable(id)} asks:`, prompt.trim(), labels.length);
		const notes = [dueText(question), exit !== undefined && `Escape chooses "${printable(exit)}".`].filter(Boolean);
		const title = notes.length > 0 ? `${asked}\n\n${notes.join(" ")}` : asked;
		if (form === "input") return typedAnswer(question, (hint) => ui.input(title + hint, undefined, { signal }));
		for (;;) {
			const chosen = await ui.select(title, labels, { signal });
			if (chosen === undefined) return exit === undefined || signal.aborted ? undefined : { value: null };
			const choice = choices[labels.indexOf(chosen)];
			if (!choice) return undefined;
			if ("value" in choice) return { value: choice.value };
			const words = (hint: string): Promise<string | undefined> =>
				ui.input(`${asked}\n\n${choice.asks}${hint}`, undefined, { signal });
			if (form === "confirm") {
				const comment = await words("");
				return comment === undefined ? undefined : { value: false, comment: comment.trim() || undefined };
			}
			// Escape in the text box goes back to the options.
			const reading = await typedAnswer(question, words);
			if (reading || signal.aborted) return reading;
		}
	});
}

async function typedAnswer(
	question: Question,
	input: (hint: string) => Promise<string | undefined>,
): Promise<Reading | undefined> {
	for (let hint = ""; ; hint = `\n\n${blankHint(question)}`) {
		const typed = await input(hint);
		if (typed === undefined) return undefined;
		const reading = typed.trim() === "" && hint === "" ? undefined : readAnswer(question, typed);
		if (reading) return reading;
	}
}

function choicesOf({ form, options = [], labels = [], open: isOpen, exit }: Question): Choice[] {
	if (form === "confirm") return CONFIRMING;
	const choices = options.map((option, at): Choice => {
		const label = labels[at] && labels[at] !== option ? `${option}: ${labels[at]}` : option;
		return { label: printable(label), value: exit !== undefined && at === options.length - 1 ? null : option };
	});
	return isOpen ? choices.toSpliced(exit === undefined ? choices.length : -1, 0, OWN_WORDS) : choices;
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
		const { ctx, ended } = await seat.session();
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
