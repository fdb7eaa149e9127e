import { type Observable, Subject } from "rxjs";
import { type Outcome, outcomeOf } from "../../projections/outcome.ts";
import { type Decided, decide } from "../engine/decide.ts";
import { effectsOf, touchedBy } from "../engine/effects.ts";
import type { Fact, LogRecord } from "../engine/events.ts";
import type { RunState } from "../engine/state.ts";
import type { EventLog } from "../log/event-log.ts";
import { isRefusal, messageOf, Refusal } from "../plan/refusal.ts";
import { writeArtifacts } from "./artifacts.ts";
import { type Ask, Asker } from "./asker.ts";
import { type Executors, Performer } from "./performer.ts";
import { refreshSummary, summaryOf } from "./summary.ts";

export type Tenure = {
	dir: string;
	log: EventLog;
	state: RunState;
	by: string;
	executors: Executors;
	ask?: Ask;
	/** Is given each record of this tenure once it is stored, from the first. */
	onRecord?: (record: LogRecord, runId: string) => void;
	/** Called once no effect is left, while the log is still held. */
	onLeave?: (outcome: Outcome) => Promise<void>;
};

/** The one process that holds a run's log, and the loop that drives it: decide, append, and only then perform. */
export class Owner {
	readonly dir: string;
	readonly log: EventLog;
	/** Ahead of the log by the records that are being written. */
	readonly state: RunState;
	/** Resolves when the run has come to rest and its log is closed. It never rejects. */
	readonly done: Promise<Outcome>;
	readonly #finish: (outcome: Outcome) => void;
	readonly #records = new Subject<LogRecord>();
	readonly #performer: Performer;
	readonly #asker: Asker;
	readonly #onLeave: Tenure["onLeave"];
	#stored: Promise<void> = Promise.resolve();
	#leaving = false;

	constructor({ dir, log, state, by, executors, ask, onRecord, onLeave }: Tenure) {
		const { promise, resolve } = Promise.withResolvers<Outcome>();
		this.dir = dir;
		this.log = log;
		this.state = state;
		this.done = promise;
		this.#finish = resolve;
		this.#onLeave = onLeave;
		if (onRecord) this.#records.subscribe((record) => onRecord(record, state.launch.runId));
		this.#performer = new Performer({
			dir,
			log,
			executors,
			launch: state.launch,
			report: (fact) => this.submit(fact),
			giveUp: (error) => this.#giveUp(error),
		});
		this.#asker = new Asker({
			state,
			ask,
			answer: (who, answer) => this.submit({ type: "answer_given", by: who ?? by, answer }),
			idle: () => this.#leaveIfAtRest(),
		});
	}

	/** Each record, once it is stored. */
	get records(): Observable<LogRecord> {
		return this.#records;
	}

	get leaving(): boolean {
		return this.#leaving;
	}

	/** Resolves when the fact and its decisions are stored. A `Refusal` means that nothing changed. */
	submit(fact: Fact): Promise<void> {
		if (this.#leaving) return Promise.reject(new Refusal("OWNER_GONE", "The run's owner has let go of it."));
		let decided: Decided;
		try {
			decided = decide(this.state, fact, Date.now());
		} catch (error) {
			if (!isRefusal(error)) this.#giveUp(error);
			return Promise.reject(error);
		}
		return this.commit(decided.record);
	}

	/** Stores a record that has been applied to `state`, and sets off what it asks for. */
	commit(record: LogRecord): Promise<void> {
		if (record.events.length === 0) return this.#stored;
		const { state } = this;
		const stored = this.#store(record);
		this.#stored = stored;
		stored.then(
			() => this.#records.next(record),
			(error: unknown) => this.#giveUp(error),
		);
		if (this.#leaving) return stored;
		for (const visit of touchedBy(state, record)) this.#performer.reconcile(effectsOf(state, visit), stored);
		// Going on only after the write keeps a loop with no effects from running ahead of the disk.
		if (record.events.at(-1)?.type === "run_yielded")
			stored.then(() => this.submit({ type: "run_continued" })).catch(() => {});
		this.#offerQuestions(record, stored);
		this.#leaveIfAtRest();
		return stored;
	}

	#store(record: LogRecord): Promise<void> {
		try {
			writeArtifacts(this.dir, record);
		} catch (error) {
			// At once, so that no later record is appended over the gap.
			this.#giveUp(error);
			return Promise.reject(error);
		}
		return this.log.append(record);
	}

	/** Reports only what is stored. */
	async outcome(): Promise<Outcome> {
		if (this.#leaving) return this.done;
		const outcome = structuredClone(outcomeOf(this.state));
		await this.#stored;
		return outcome;
	}

	#offerQuestions({ events }: LogRecord, stored: Promise<void>): void {
		this.#asker.review();
		if (this.state.questions.size === 0) return;
		const asked =
			events[0]?.type === "run_resumed"
				? this.state.questions.values()
				: events.flatMap((event) => (event.type === "question_asked" ? [event.question] : []));
		for (const question of asked) this.#asker.offer(question, stored);
	}

	/** A waiting run is kept only for as long as someone is being asked, or a question has a timeout to run out. */
	#leaveIfAtRest(): void {
		const { status, launch, questions } = this.state;
		const isTimed = (): boolean => [...questions.values()].some(({ due }) => due !== undefined);
		if (status === "running" || (status === "waiting" && (this.#asker.busy || isTimed()))) return;
		this.#leave(async () => {
			await this.#stored;
			const outcome = outcomeOf(this.state);
			refreshSummary(this.dir, summaryOf(launch, outcome));
			return outcome;
		});
	}

	#giveUp(error: unknown): void {
		this.#leave(() => Promise.reject(error));
	}

	async #leave(conclude: () => Promise<Outcome>): Promise<void> {
		if (this.#leaving) return;
		this.#leaving = true;
		this.#asker.dismiss();
		await this.#performer.abortAll();
		const outcome = await conclude().catch((error: unknown) => this.#suspendedBy(error));
		await this.#onLeave?.(outcome).catch(() => {});
		await this.log.close().catch(() => {});
		this.#records.complete();
		this.#finish(outcome);
	}

	/** The log ends at its last acknowledged record, just as after a crash, and is resumed in the same way. */
	#suspendedBy(error: unknown): Outcome {
		const failure = { code: isRefusal(error) ? error.code : "INTERNAL_ERROR", message: messageOf(error) };
		return {
			...outcomeOf(this.state),
			status: "suspended",
			halting: undefined,
			result: undefined,
			questions: [],
			failure,
		};
	}
}
