import type { InputEvent } from "@earendil-works/pi-coding-agent";
import type { Outcome, Question } from "../commands/command.ts";
import { printable, readAnswer } from "../commands/dialog.ts";
import type { Line } from "./slash.ts";
import type { Widget } from "./widget.ts";

/** `undefined` for a run that is gone. */
type Lookup = (runId: string) => Promise<Outcome | undefined>;

type Awaited = { runId: string; question: Question };

/** Lets a chat message answer the run that last came to rest with a question. */
export class Capture {
	readonly #widget: Widget;
	readonly #lookup: Lookup;
	#awaited: Awaited[] = [];

	constructor(widget: Widget, lookup: Lookup) {
		this.#widget = widget;
		this.#lookup = lookup;
	}

	watch({ runId, status, questions: [question] }: Outcome): void {
		const others = this.#awaited.filter((each) => each.runId !== runId);
		this.#keep(status === "waiting" && question ? [{ runId, question }, ...others] : others);
	}

	/** Forgets the questions that were answered in some other way, or whose runs were stopped or deleted. */
	async review(): Promise<void> {
		for (const each of this.#awaited) {
			const outcome = await this.#lookup(each.runId);
			const isOpen = outcome?.status === "waiting" && outcome.questions.some(({ id }) => id === each.question.id);
			if (!isOpen) this.#keep(this.#awaited.filter((other) => other !== each));
		}
	}

	/** Gives the ids of the runs that were listened for. */
	end(): string[] {
		const runIds = this.#awaited.map(({ runId }) => runId);
		this.#keep([]);
		return runIds;
	}

	/** The command that this message stands for, or `undefined` when the message is Pi's. */
	async take({ text, source, images }: InputEvent): Promise<Line | undefined> {
		const [reply, [first]] = [text.trim(), this.#awaited];
		if (!first || source === "extension" || images?.length || reply === "" || reply.startsWith("/")) return undefined;
		const { runId, question } = first;
		if (!readAnswer(question, reply)) return undefined;
		await this.review();
		if (this.#awaited[0] !== first) return undefined;
		this.#keep(this.#awaited.slice(1));
		return {
			typed: `/graph resume ${runId} ${reply}`,
			words: ["resume", runId, "--question", question.id],
			given: { value: reply },
		};
	}

	#keep(awaited: Awaited[]): void {
		this.#awaited = awaited;
		const [first] = awaited;
		if (first) this.#widget.set(this, hint(first));
		else this.#widget.clear(this);
	}
}

function hint({ runId, question: { id, form, options = [], open } }: Awaited): string[] {
	const fits = { input: "Your next message", confirm: "A message of yes or no", select: "A message naming an option" };
	const lines = [`Run ${runId} awaits ${id}${form === "select" ? `: ${options.join(" | ")}` : ""}`];
	return [...lines, `  ${fits[open ? "input" : form]} answers it · /pig skip to chat instead`].map((line) =>
		printable(line).replaceAll("\n", " "),
	);
}
