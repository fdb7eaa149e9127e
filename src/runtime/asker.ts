import type { Answer, Question } from "../engine/events.ts";
import { placeOf, scriptedAnswer } from "../engine/script.ts";
import { type RunState, visitAt } from "../engine/state.ts";

/** Puts a question to a person. `undefined` leaves it open. `signal` aborts when it no longer needs an answer. */
export type Ask = (question: Question, signal: AbortSignal) => Promise<Pick<Answer, "value" | "comment"> | undefined>;

type Desk = {
	state: RunState;
	ask: Ask | undefined;
	answer(by: string | undefined, answer: Answer): Promise<void>;
	/** Called when no question is left to put. */
	idle(): void;
};

/** Puts each open question once, one at a time: to the run's script if that names it, and otherwise to a person. */
export class Asker {
	readonly #desk: Desk;
	readonly #queue: { question: Question; stored: Promise<void> }[] = [];
	#current: { question: Question; control: AbortController } | undefined;
	#busy = false;

	constructor(desk: Desk) {
		this.#desk = desk;
	}

	get busy(): boolean {
		return this.#busy;
	}

	/** `stored` is the write that holds the question. Nobody sees it before that. */
	offer(question: Question, stored: Promise<void>): void {
		this.#queue.push({ question, stored });
		if (!this.#busy) void this.#work();
	}

	/** Takes down a dialog whose question was answered elsewhere or withdrawn, or whose run is ending. */
	review(): void {
		if (this.#current && !this.#isOpen(this.#current.question)) this.#current.control.abort();
	}

	dismiss(): void {
		this.#queue.length = 0;
		this.#current?.control.abort();
	}

	#isOpen(question: Question): boolean {
		const { questions, status, halting } = this.#desk.state;
		return questions.has(question.id) && !halting && (status === "running" || status === "waiting");
	}

	async #work(): Promise<void> {
		this.#busy = true;
		for (const { question, stored } of this.#queue) {
			const control = new AbortController();
			this.#current = { question, control };
			// A dialog that breaks, like an answer that does not fit, leaves the question open for `resume`.
			await stored.then(() => this.#put(question, control.signal)).catch(() => {});
		}
		this.#queue.length = 0;
		this.#current = undefined;
		this.#busy = false;
		this.#desk.idle();
	}

	async #put(question: Question, signal: AbortSignal): Promise<void> {
		if (signal.aborted || !this.#isOpen(question)) return;
		const { state, ask, answer } = this.#desk;
		const visit = visitAt(state, question.id);
		// What a script says of a command is its result, and no answer to a doubt about it.
		const script = visit.node.body.kind === "question" ? state.launch.script : undefined;
		const place = placeOf(visit);
		const value = script && scriptedAnswer(script, place);
		if (value !== undefined) return answer("the script", { question: question.id, value, direct: true });
		if (state.launch.dryRun) {
			const { madeUpAnswer } = await import("../executors/dry-run.ts");
			const made = madeUpAnswer(state.launch.plan, place, question);
			return answer("the dry run", { question: question.id, value: made, direct: true });
		}
		if (!ask || question.deferred) return;
		const withdrawn = new Promise<undefined>((resolve) => signal.addEventListener("abort", () => resolve(undefined)));
		const reply = await Promise.race([ask(question, signal), withdrawn]);
		if (reply && !signal.aborted) await answer(undefined, { question: question.id, ...reply, direct: true });
	}
}
