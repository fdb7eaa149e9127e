import { describe, expect, test } from "vitest";
import { agent, edge, human, set, when } from "../support/graphs.ts";
import { Simulation } from "../support/simulation.ts";

const chain = { nodes: { a: agent(), b: agent(), c: agent() }, edges: [edge("a", "b"), edge("b", "c")] };

describe("questions", () => {
	const asking = (kind, fields = {}) => Simulation.of({ nodes: { q: human(kind, { output: "x", ...fields }) } });

	test.each([
		["confirm", " Approved ", true],
		["confirm", "N", false],
		["confirm", "好", true],
		["confirm", false, false],
		["input", { any: [null] }, { any: [null] }],
		["select", "a: b", "a: b"],
		["select", "GO", "go"],
		["select", 2, "2"],
	])("%s takes %j as %j", (kind, reply, value) => {
		const options = kind === "select" ? ["go", "2", "a", "a: b"] : undefined;
		expect(asking(kind, { options }).answer(reply).values.x).toEqual(value);
	});

	test.each([
		["confirm", "no idea"],
		["confirm", { yes: true }],
		["select", "neither"],
		["input", JSON.parse('{"__proto__": 1}')],
	])("%s refuses %j, and nothing is recorded", (kind, reply) => {
		const run = asking(kind, kind === "select" ? { options: ["go"] } : {});
		expect(() => run.answer(reply)).toThrow(/stays open/);
		expect(() => run.operate("run_resumed", { answer: { value: reply } })).toThrow(/stays open/);
		expect([run.records.length, run.outcome.status]).toEqual([1, "waiting"]);
	});

	test("a question takes no slot, and can be answered while its siblings work", () => {
		const run = Simulation.of({
			entry: ["q", "a"],
			nodes: { q: human("input"), a: agent() },
			limits: { maxConcurrency: 1 },
		});
		expect(run.outcome).toMatchObject({ status: "running", questions: [{ id: "q#1" }] });
		expect(run.answer("hi").finish("a#1", "ok").outcome.status).toBe("completed");
	});

	test("a refusal's comment reaches the next agent on its branch, through a set node, and only once", () => {
		const run = Simulation.of({
			entry: ["q", "other"],
			nodes: {
				q: human("confirm"),
				count: set("n", 1),
				fix: agent(),
				later: agent(),
				other: set("m", 1),
				aside: agent(),
			},
			edges: [
				when("q", ["outputs.q", "eq", false], "count"),
				edge("count", "fix"),
				edge("fix", "later"),
				edge("other", "aside"),
			],
		});
		run.answer("no: use a map").play();
		expect(["fix#1", "later#1", "aside#1"].map((visit) => run.prompt(visit).includes("use a map"))).toEqual([
			true,
			false,
			false,
		]);
	});
});

describe("pause and stop", () => {
	test("a pause lets the node finish and commit, and starts nothing", () => {
		const run = Simulation.of(chain).operate("pause_requested");
		expect(run.outcome).toMatchObject({ status: "running", halting: "suspended" });
		run.finish("a#1", "kept");
		expect([run.outcome.status, run.working, run.values.outputs]).toEqual(["suspended", [], { a: "kept" }]);
		expect(run.operate("run_resumed").working).toEqual(["b#1"]);
	});

	test("a run is not stopped until its effects have ended, and a result that still came is kept", () => {
		const run = Simulation.of(chain).operate("stop_requested");
		expect([run.outcome.status, run.working]).toEqual(["running", []]);
		expect(run.finish("a#1", "just in time").outcome.status).toBe("stopped");
		expect(run.operate("run_resumed").working).toEqual(["b#1"]);
	});

	test("a failure that the stop itself caused uses no retry", () => {
		const run = Simulation.of(chain).operate("stop_requested").fail("a#1").operate("run_resumed");
		expect(run.effects.flatMap(({ work }) => work ?? [])).toMatchObject([{ visit: "a#1", attempt: 1 }]);
	});
});

describe("goto", () => {
	test("the target waits for the cancelled effect, whose late result routes nothing but is still paid for", () => {
		const run = Simulation.of(chain).operate("goto_requested", { node: "c" });
		expect(run.working).toEqual([]);
		expect(run.pay("a#1", 0.5).finish("a#1", "late").working).toEqual(["c#1"]);
		expect([run.play().route, run.values.outputs, run.outcome.usage.costUsd]).toEqual([["a", "c"], { c: "c" }, 0.5]);
	});

	test("questions and join tokens are dropped", () => {
		const run = Simulation.of({
			nodes: { a: set("x", 1), q: human("confirm"), b: set("y", 1), j: set("z", 1) },
			edges: [edge("a", "q"), edge("q", "b"), edge(["a", "b"], "j"), edge("b", "__end__")],
		}).operate("goto_requested", { node: "b" });
		expect([run.route, run.outcome.questions, run.outcome.status]).toEqual([["a", "q", "b"], [], "completed"]);
	});

	test("a failed run moves and awaits resume", () => {
		const run = Simulation.of(chain).fail("a#1").operate("goto_requested", { node: "c" });
		expect([run.outcome.status, run.outcome.failure, run.working]).toEqual(["suspended", undefined, []]);
		expect(run.operate("run_resumed").play().outcome.status).toBe("completed");
	});

	test("an unknown target, one that lacks its source, and a completed run are refused", () => {
		const run = Simulation.of({
			nodes: { first: agent(), copy: { type: "set", assign: [{ path: "x", from: "outputs.first" }] } },
		});
		expect(() => run.operate("goto_requested", { node: "frist" })).toThrow(/Did you mean "first"/);
		expect(() => run.operate("goto_requested", { node: "copy" })).toThrow(/needs outputs.first/);
		expect(() => run.play().operate("goto_requested", { node: "first" })).toThrow(/has completed/);
	});
});

test("a fact about a superseded attempt changes nothing", () => {
	const run = Simulation.of({ nodes: { a: agent({ retry: { maxAttempts: 2 } }) } })
		.fail("a#1")
		.fire("a#1");
	const records = run.records.length;
	run.tell({ type: "attempt_finished", visit: "a#1", attempt: 1, output: "stale" });
	run.tell({ type: "timer_fired", timer: "backoff", visit: "a#1", attempt: 2 });
	expect([run.records.length, run.working]).toEqual([records, ["a#1"]]);
});
