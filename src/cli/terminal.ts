import { createInterface, type Interface, type Key } from "node:readline";
import type { Front, Question } from "../commands/command.ts";
import { blankHint, printable, questionText, type Reading, readAnswer } from "../commands/dialog.ts";

/** Lines that follow one another this closely were pasted, and are one reply. */
const PASTE_MS = 30;

/** Questions on the terminal. Progress goes through here too, so that it never lands in what is being typed. */
export class Terminal implements Required<Pick<Front, "confirm" | "ask" | "progress">> {
	#editor: Interface | undefined;

	progress(text: string): void {
		process.stderr.write(`${this.#editor ? "\r\x1b[K" : ""}${text}\n`);
		this.#editor?.prompt(true);
	}

	async confirm(question: string): Promise<boolean> {
		this.progress(question);
		return readAnswer({ form: "confirm" }, (await this.#reply("[y/N] ")) ?? "")?.value === true;
	}

	async ask(question: Question, signal: AbortSignal): Promise<Reading | undefined> {
		const comments = question.form === "input" ? "" : 'Add ": a comment" for the next agent. ';
		const { exit } = question;
		const escapes = exit === undefined ? "" : `Escape chooses "${exit}". `;
		this.progress(printable(`\n${questionText(question)}\n${comments}${escapes}Ctrl-D leaves the question open.`));
		const next = (): Promise<string | undefined> => this.#reply("> ", signal, exit);
		let wasBlank = false;
		for (let reply = await next(); reply !== undefined; reply = await next()) {
			const isBlank = reply.trim() === "";
			const reading = isBlank && !wasBlank ? undefined : readAnswer(question, reply);
			if (reading) return reading;
			this.progress(isBlank ? blankHint(question) : "That is not one of the answers.");
			wasBlank = isBlank;
		}
		this.progress(signal.aborted ? `\n${question.id} is no longer asked here.` : "");
		return undefined;
	}

	/** `undefined` when the person ends the input, or the signal takes the prompt down. Escape gives `exit`. */
	#reply(prompt: string, signal?: AbortSignal, exit?: string): Promise<string | undefined> {
		const editor = createInterface({ input: process.stdin, output: process.stderr, prompt, signal });
		const lines: string[] = [];
		let pause: NodeJS.Timeout | undefined;
		this.#editor = editor;
		// The line editor turns the terminal's own Ctrl-C off, and stops reading after a Ctrl-Z.
		editor.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
		editor.on("SIGCONT", () => editor.prompt(true));
		editor.on("line", (line) => {
			lines.push(line);
			clearTimeout(pause);
			// A paste that does not end in a line break still has its last line in the editor, and awaits Enter.
			pause = setTimeout(() => editor.line === "" && editor.close(), PASTE_MS);
		});
		const onKey = (_text: string, { name }: Key): void => {
			if (name !== "escape" || exit === undefined) return;
			lines.splice(0, lines.length, exit);
			process.stderr.write(`\r\x1b[K${prompt}${printable(exit)}\n`);
			editor.close();
		};
		process.stdin.on("keypress", onKey);
		editor.prompt();
		return new Promise((resolve) =>
			editor.once("close", () => {
				clearTimeout(pause);
				process.stdin.off("keypress", onKey);
				this.#editor = undefined;
				resolve(lines.length > 0 && !signal?.aborted ? lines.join("\n") : undefined);
			}),
		);
	}
}
