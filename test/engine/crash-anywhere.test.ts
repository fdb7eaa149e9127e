import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isRefusal } from "../../src/plan/refusal.ts";
import { replay } from "../../src/runtime/replay.ts";
import { plans } from "../support/generated-plans.ts";
import { agent, edge, when } from "../support/graphs.ts";
import { Simulation } from "../support/simulation.ts";
import { luck, playOut, shuffled } from "../support/world.ts";

/** Which branch meets a run-wide limit first is a race, so there only the ending is compared. */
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

// A lockstep graph must end the same in any finishing order. The others act on results as they come, so there the
// recovered run is given the same order as the whole one.
test.for(["lockstep", "eager", "nested"])(
	"after a crash at any record, the %s run ends as the uninterrupted one does",
	async (pace) => {
		const endings = new Set();
		const property = fc.asyncProperty(plans(pace), fc.nat(), async (plan, world) => {
			const orderOf = (seed) => (pace !== "lockstep" ? (name) => luck(world, name) : shuffled(seed));
			const whole = playOut(Simulation.of(plan), world, orderOf(0));
			endings.add(whole.outcome.failure?.code ?? "completed");
			for (let length = 1; length <= whole.records.length; length += 1) {
				const run = playOut(recovered(whole.records.slice(0, length)), world, orderOf(length));
				// A question frees its slot, which in an eager graph lets the next node overtake a command in doubt.
				const wasInDoubt = run.events("question_asked").some(({ question }) => question.form === "select");
				if (pace === "lockstep" || !wasInDoubt) expect(endingOf(run)).toEqual(endingOf(whole));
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
		await fc.assert(property, { seed: 2, numRuns: 150 });
		expect([...endings]).toEqual(
			expect.arrayContaining(
				pace === "nested" ? ["completed", "provider", "unconverged"] : ["completed", "AGENT_FAILED", "STALLED"],
			),
		);
	},
);

test.for(["lockstep", "eager", "nested"])(
	"whatever an operator does, the %s run comes to rest, its log folds to its state, and it replays",
	async (pace) => {
		const moves = [
			["pause_requested"],
			["pause_requested", { now: true }],
			["stop_requested"],
			["goto_requested", { node: "b" }],
			["goto_requested", { node: "a/c" }],
		];
		const property = fc.asyncProperty(plans(pace), fc.nat(), async (plan, world) => {
			const run = Object.assign(Simulation.of(plan), { lingers: true });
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
				playOut(run, world, shuffled(life), meddle);
				expect(run.state.inFlight.size).toBe(0);
				meddle();
				attempt("run_resumed");
			}
			const folded = Simulation.from(run.records);
			expect([folded.outcome, folded.values, folded.working]).toEqual([run.outcome, run.values, run.working]);
			expect((await replay([run.records])).divergence).toBeNull();
		});
		await fc.assert(property, { seed: 3, numRuns: 300 });
	},
);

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
