import { createHash } from "node:crypto";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isRefusal } from "../../src/plan/refusal.ts";
import { replay } from "../../src/runtime/replay.ts";
import { plans } from "../support/generated-plans.ts";
import { agent, edge, when } from "../support/graphs.ts";
import { Simulation } from "../support/simulation.ts";

/** The world answers the same attempt in the same way, whenever it is asked. */
function luck(...parts) {
	return createHash("sha256").update(parts.join()).digest().readUInt32BE();
}

/** All that could happen next. An agent takes two turns, and goes on from those that it finds recorded. */
function happenings(run, world) {
	const next = [...run.state.questions.keys()].map((id) => () => run.answer(`answer ${id}`, id));
	if (run.state.yielded) next.push(() => run.tell({ type: "run_continued" }));
	for (const { visit, work, timer } of run.effects) {
		if (timer) next.push(() => run.fire(visit));
		if (!work) continue;
		if (work.recorded?.length < 2) next.push(() => run.pay(visit, 0.25));
		else if (luck(world, visit, work.attempt) % 4 === 0) next.push(() => run.fail(visit));
		else next.push(() => run.finish(visit, `${visit} after ${work.history?.length ?? 0}`));
	}
	for (const { path } of run.state.inFlight) if (!run.working.includes(path)) next.push(() => run.interrupt(path));
	return next;
}

function playOut(run, world, order, meddle?) {
	while (run.state.status === "running" || run.state.status === "waiting") {
		const next = happenings(run, world);
		expect(next.length, "a run that has not ended has something to wait for").toBeGreaterThan(0);
		next[luck(order, run.state.seq) % next.length]();
		meddle?.();
	}
	return run;
}

/** With a nested graph, which branch meets the run-wide step limit first is a race, so only the ending is compared. */
function endingOf(run) {
	const { status, failure, result, usage } = run.outcome;
	if (failure?.limit) return { status, code: failure.code };
	const visits = run.events("visit_scheduled").map(({ visit }) => visit);
	return { status, failure, result, usage, values: run.values, visits: visits.sort() };
}

function recovered(records) {
	const run = Simulation.from(records).tell({ type: "owner_lost" });
	return run.state.status === "suspended" ? run.operate("run_resumed") : run;
}

test("after a crash at any record, and in any finishing order, a run ends as the uninterrupted one does", async () => {
	const endings = new Set();
	const property = fc.asyncProperty(plans, fc.nat(), async (plan, world) => {
		const whole = playOut(Simulation.of(plan), world, "first");
		endings.add(whole.outcome.failure?.code ?? "completed");
		for (let length = 1; length <= whole.records.length; length += 1) {
			const run = playOut(recovered(whole.records.slice(0, length)), world, length);
			expect(endingOf(run)).toEqual(endingOf(whole));
			const finished = new Set();
			for (const event of run.records.flatMap(({ events }) => events)) {
				if (event.type === "attempt_started") expect(finished).not.toContain(`${event.visit} ${event.attempt}`);
				if (event.type === "attempt_resumed") expect(finished).not.toContain(event.visit);
				if (event.type === "attempt_finished" && !event.interrupted) finished.add(`${event.visit} ${event.attempt}`);
				if (event.type === "visit_succeeded") finished.add(event.visit);
			}
			expect((await replay([run.records])).divergence).toBeNull();
		}
	});
	await fc.assert(property, { seed: 2, numRuns: 250 });
	expect([...endings]).toEqual(expect.arrayContaining(["completed", "AGENT_FAILED", "STALLED"]));
});

test("whatever an operator does, the run comes to rest, its log folds to its state, and it replays", async () => {
	const moves = [
		["pause_requested"],
		["pause_requested", { now: true }],
		["stop_requested"],
		["goto_requested", { node: "b" }],
		["goto_requested", { node: "a/c" }],
	];
	const property = fc.asyncProperty(plans, fc.nat(), async (plan, world) => {
		const run = Simulation.of(plan);
		const attempt = (type, fields?) => {
			const { seq } = run.state;
			try {
				run.operate(type, fields);
			} catch (error) {
				if (!isRefusal(error)) throw error;
				expect(run.state.seq).toBe(seq);
			}
		};
		const meddle = () => {
			const move = run.records.length < 60 && moves[luck(world, "move", run.state.seq) % 20];
			if (move) attempt(...move);
		};
		for (let life = 0; life < 6; life += 1) {
			playOut(run, world, "order", meddle);
			expect(run.state.inFlight.size).toBe(0);
			meddle();
			attempt("run_resumed");
		}
		const folded = Simulation.from(run.records);
		expect([folded.outcome, folded.values, folded.working]).toEqual([run.outcome, run.values, run.working]);
		expect((await replay([run.records])).divergence).toBeNull();
	});
	await fc.assert(property, { seed: 3, numRuns: 500 });
});

const review = () =>
	Simulation.of({
		nodes: { writer: agent({ output: "draft" }), reviewer: agent({ prompt: "Review:\n{{draft}}", output: "review" }) },
		edges: [edge("writer", "reviewer"), when("reviewer", ["review.ok", "eq", true], "__end__", "writer")],
	}).play({ writer: ["v1", "v2"], reviewer: [{ ok: false }, { ok: true }] });

function seqOf(records, type, visit) {
	const record = records.find(({ events }) => events.some((event) => event.type === type && event.visit === visit));
	return record.seq + record.events.findIndex((event) => event.type === type && event.visit === visit);
}

test("replay fails at the route that an altered output would have changed", async () => {
	const { records } = review();
	records[2].events[0].output.ok = true;
	const { identical, divergence } = await replay([records]);
	expect(identical).toBe(false);
	expect(divergence).toMatchObject({ seq: seqOf(records, "route_chosen", "reviewer#1"), node: "reviewer" });
});

test("replay fails at the first prompt that an altered output would have changed", async () => {
	const { records } = review();
	records[3].events[0].output = "v3";
	expect((await replay([records])).divergence).toEqual({
		seq: seqOf(records, "attempt_started", "reviewer#2"),
		node: "reviewer",
		message: 'Line 2 of the prompt of reviewer#2 was "v2", and on replay it is "v3".',
	});
});

test("replay fails where a decision is missing from the log", async () => {
	const { records } = review();
	records.at(-1).events.pop();
	const { seq, events } = records.at(-1);
	expect((await replay([records])).divergence).toMatchObject({
		seq: seq + events.length,
		message: expect.stringContaining("run_ended"),
	});
});
