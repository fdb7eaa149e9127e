import { outcomeOf } from "../../projections/outcome.ts";
import { eachEvent } from "../../projections/project.ts";
import { decide } from "../../src/engine/decide.ts";
import { effectsOf } from "../../src/engine/effects.ts";
import { LOG_FORMAT } from "../../src/engine/events.ts";
import { evolve } from "../../src/engine/evolve.ts";
import { planOf } from "./graphs.ts";

/** The engine by itself, with the test as its world: the test says what happens, and when. */
export class Simulation {
	state;
	records = [];
	now = 1_700_000_000_000;

	static of(graph, launch = {}) {
		const run = new Simulation();
		const plan = graph.root ? graph : planOf(graph);
		const started = { format: LOG_FORMAT, runId: "r1", by: "a test", cwd: "/", project: "/", dir: "/run", input: {} };
		return run.tell({ type: "run_started", ...started, plan, ...launch });
	}

	/** What another process knows after reading these records. */
	static from(records) {
		const run = new Simulation();
		run.records = [...records];
		run.now = records.at(-1).at;
		for (const record of records) eachEvent(record, (logged) => (run.state = evolve(run.state, logged)));
		return run;
	}

	tell(fact) {
		const { state, record } = decide(this.state, fact, ++this.now);
		this.state = state;
		if (record.events.length > 0) this.records.push(JSON.parse(JSON.stringify(record)));
		return this;
	}

	get effects() {
		return [...this.state.visits.keys()].map((path) => effectsOf(this.state, path));
	}

	get working() {
		return this.effects.filter(({ work }) => work).map(({ visit }) => visit);
	}

	about(visit, fact) {
		return this.tell({ visit, attempt: this.state.visits.get(visit).attempt.number, ...fact });
	}

	finish(visit, output, rest = {}) {
		return this.about(visit, { type: "attempt_finished", output, ...rest });
	}

	fail(visit, failure = {}) {
		const base = { code: "AGENT_FAILED", message: "It broke.", retryable: true };
		return this.about(visit, { type: "attempt_finished", failure: { ...base, ...failure } });
	}

	interrupt(visit) {
		return this.about(visit, { type: "attempt_finished", interrupted: true });
	}

	pay(visit, costUsd, tokens = 10) {
		const turn = { model: "mock/small", inputTokens: tokens, outputTokens: 0, costUsd };
		return this.about(visit, { type: "message_recorded", role: "assistant", turn, body: "…" });
	}

	fire(visit) {
		const { due, fact } = effectsOf(this.state, visit).timer;
		this.now = Math.max(this.now, due - 1);
		return this.tell(fact);
	}

	answer(value, question?) {
		return this.tell({ type: "answer_given", by: "a test", answer: { value, question } });
	}

	operate(type, fields = {}) {
		return this.tell({ type, by: "a test", ...fields });
	}

	/** Finishes agents with what `answers` gives for their node, a list being used up in turn, until none is working. */
	play(answers = {}) {
		while (this.state.yielded || this.working.length > 0) {
			const work = this.effects.find((each) => each.work)?.work;
			if (!work) this.tell({ type: "run_continued" });
			else {
				const answer = answers[work.node] ?? work.node;
				this.finish(work.visit, Array.isArray(answer) ? answer[work.ordinal - 1] : answer);
			}
		}
		return this;
	}

	events(type) {
		return this.records.flatMap(({ events }) => events).filter((event) => event.type === type);
	}

	get route() {
		return this.events("visit_scheduled").map(({ node }) => node);
	}

	prompt(visit) {
		return this.events("attempt_started").findLast((event) => event.visit === visit).body.prompt;
	}

	get values() {
		const { graph, frame } = this.state.root;
		return graph ? graph.store.peek([]) : Object.fromEntries(frame.records);
	}

	get outcome() {
		return outcomeOf(this.state);
	}
}
