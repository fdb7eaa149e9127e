import { describe, expect, test } from "vitest";
import { apply, literal, outputAt, stateAt } from "../../src/index.ts";
import { verdictOf } from "../../src/plan/expr.ts";
import { graphOf } from "../support/function-plans.ts";
import { Simulation } from "../support/simulation.ts";

const [DONE, FAIL] = [{ end: "done" }, { end: "fail" }];
const AGENT = { kind: "agent", prompt: literal("Work."), loads: {}, response: { as: "text", maxBytes: 99 }, caps: {} };
const COMMAND = { kind: "command", argv: [literal("deploy"), stateAt(["input", "to"])] };
const ending = { drained: "fail", failure: "settle", code: "RUN-NODE-FAILED" };
const on = (verdict, to) => ({ when: apply("eq", verdictOf(), literal(verdict)), to: [to] });

/** Each node is an agent that writes under its id, unless it says otherwise. The first is the entry. */
function eagerBlock(specs, fields = {}) {
	const entries = Object.entries(specs);
	const nodes = entries.map(([id, { next, cases, otherwise, join, ...node }]) => ({
		id,
		body: AGENT,
		writes: [{ path: [id], mode: "merge", value: outputAt() }],
		...node,
	}));
	const edges = entries.flatMap(([from, { next }]) => (next ? { from, to: [next].flat() } : []));
	const routes = entries.flatMap(([from, { cases, otherwise }]) => (cases ? { from, cases, otherwise } : []));
	const joins = entries.flatMap(([id, { join }]) => {
		const from = edges.filter(({ to }) => to.includes(id)).map((edge) => edge.from);
		return join ? { from, to: [id], quorum: join === "all" ? undefined : join } : [];
	});
	return graphOf(nodes, { pace: "eager", ending, edges, routes, joins, ...fields });
}

function eager(specs, { width, launch, ...fields } = {}) {
	const limits = [{ name: "maxConcurrency", of: "concurrency", max: width, code: "" }];
	return Simulation.of({ name: "example", root: { id: "example", body: eagerBlock(specs, fields) }, limits }, launch);
}

const finishing = (run, ...visits) => visits.reduce((each, visit) => each.finish(visit, visit), run);

describe("scheduling", () => {
	test("a branch goes on while its sibling is held open, and reads what has been written", () => {
		const d = { body: { ...AGENT, prompt: stateAt(["b"]) } };
		const run = finishing(eager({ a: { next: ["b", "c"] }, b: { next: "d" }, c: {}, d }), "a#1", "b#1");
		expect([run.working, run.prompt("d#1")]).toEqual([["c#1", "d#1"], "b#1"]);
	});

	test("nodes start first in, first out, and one that is reached twice runs twice", () => {
		const run = eager({ a: { next: ["b", "c"] }, b: { next: "d" }, c: { next: "d" }, d: {} }, { width: 1 }).play();
		expect(run.route).toEqual(["a", "b", "c", "d", "d"]);
		expect(run.outcome.failure).toMatchObject({
			code: "RUN-NODE-FAILED",
			message: expect.stringContaining("no branch reached done"),
		});
	});

	test("a backoff gives up its slot", () => {
		const run = eager(
			{ a: { next: ["b", "c"] }, b: { retry: { attempts: 2, backoffMs: 99, multiplier: 1 } }, c: {} },
			{ width: 1 },
		);
		expect(run.finish("a#1", "").fail("b#1").working).toEqual(["c#1"]);
		expect(run.fire("b#1").working).toEqual(["c#1"]);
		expect(run.finish("c#1", "").working).toEqual(["b#1"]);
	});

	test("session tasks go one at a time on one conversation, can pick the way, and collapse when a loop comes round", () => {
		const body = { ...AGENT, session: { collapse: true } };
		const run = eager({
			a: { next: ["b", "c"] },
			b: { body, cases: [on("changed", "b")], otherwise: [DONE] },
			c: { body },
		});
		expect(run.finish("a#1", "").working).toEqual(["b#1"]);
		expect(run.effects.flatMap(({ work }) => work?.targets ?? [])).toEqual(["b", "done"]);
		run.pay("b#1", 0).finish("b#1", "", { verdict: "unchanged", next: "b" });
		expect(run.effects.flatMap(({ work }) => work ?? [])).toMatchObject([
			{ visit: "c#1", history: [expect.any(Number)] },
		]);
		run.finish("c#1", "");
		expect(run.events("attempt_started").map(({ body }) => body.collapse)).toEqual([
			undefined,
			undefined,
			undefined,
			true,
		]);
	});

	test("writes apply in order, through anything in their way, and a bad addition writes nothing", () => {
		const add = (path) => ({ path, mode: "add", value: literal(2) });
		const writes = [{ path: ["n"], mode: "overwrite", value: literal(1) }, add(["n"]), add(["text", "count"])];
		const state = { initial: { n: "old", text: "flat" }, reducers: {} };
		const set = (list) => eager({ s: { body: { kind: "set" }, writes: list, next: DONE } }, { state });
		expect(set(writes).values).toMatchObject({ n: 3, text: { count: 2 } });
		const failed = set([...writes, add(["text"])]);
		expect([failed.values.n, failed.outcome.failure.message]).toEqual([
			"old",
			expect.stringContaining("text is an object"),
		]);
	});

	test("a node out of visits sends the branch to its stand-in, which must have some left", () => {
		const specs = (max) => ({
			a: { next: "a", visits: { max: 2, to: "b" } },
			b: { next: "a", visits: { max, to: DONE } },
		});
		const run = eager(specs(1)).play();
		expect([run.route, run.outcome.failure.code]).toEqual([["a", "a", "b"], "RUN-LIMIT-UNRESOLVABLE"]);
	});
});

describe("joins", () => {
	test("an outer join waits for a whole inner fan-out, on every lap", () => {
		const run = eager({
			top: { next: ["inner", "side"] },
			inner: { next: ["x", "y"] },
			x: { next: "meet" },
			y: { next: "meet" },
			meet: { join: "all", next: "end" },
			side: { next: "end" },
			end: { join: "all", next: "top", visits: { max: 2, to: DONE } },
		}).play();
		const lap = ["top", "inner", "side", "x", "y", "meet"];
		expect([run.route, run.outcome.status]).toEqual([[...lap, "end", ...lap, "end", ...lap], "completed"]);
	});

	const race = (join) =>
		eager({
			top: { next: ["a", "b", "c"] },
			a: { next: "j" },
			b: { next: "j" },
			c: { next: "j" },
			j: { join, next: "top" },
		});
	const firings = (run) => run.events("join_fired").map(({ tokens }) => tokens.map(({ visit }) => visit).join());

	test("a straggler from one lap never makes up the quorum of the next", () => {
		const run = finishing(race(2), "top#1", "a#1", "b#1", "j#1", "top#2", "c#1", "a#2");
		expect(firings(run)).toEqual(["a#1,b#1"]);
		expect(firings(finishing(run, "c#2"))).toEqual(["a#1,b#1", "a#2,c#2"]);
	});

	test("a quorum of one fires on every token", () => {
		expect(firings(finishing(race(1), "top#1", "c#1", "a#1"))).toEqual(["c#1", "a#1"]);
	});

	test("running dry at a join is STALLED", () => {
		const run = eager({
			top: { next: ["a", "b"] },
			a: { next: "j" },
			b: {},
			c: { next: "j" },
			j: { join: "all" },
		}).play();
		expect(run.outcome.failure).toMatchObject({ code: "STALLED", message: expect.stringContaining("waits for c") });
	});
});

describe("endings", () => {
	const question = { body: { kind: "question", form: "confirm", prompt: literal("Well?") } };

	test.each([
		[DONE, "completed"],
		[FAIL, "failed"],
	])("%j withdraws questions and cancels agents, and lets a command finish", (end, status) => {
		const run = eager({
			top: { next: ["quick", "slow", "ask", "cmd"] },
			quick: { next: end },
			slow: {},
			ask: question,
			cmd: { body: COMMAND, next: "top" },
		});
		finishing(run, "top#1", "quick#1");
		expect([run.working, run.outcome.questions]).toEqual([["cmd#1"], []]);
		run.interrupt("slow#1").finish("cmd#1", "out", { verdict: "pass" });
		expect([run.outcome.status, run.values.cmd, run.route.length]).toEqual([status, "out", 5]);
	});

	test("a node that failed before a sibling reached done still fails the graph, and resume runs it again", () => {
		const run = finishing(
			eager({ top: { next: ["bad", "good"] }, bad: { next: "top" }, good: { next: DONE } }),
			"top#1",
		);
		expect(run.fail("bad#1").finish("good#1", "kept").outcome).toMatchObject({
			status: "failed",
			failure: { visit: "bad#1" },
		});
		expect(run.operate("run_resumed").working).toEqual(["bad#1"]);
		expect([run.finish("bad#1", "mended").outcome.status, run.route.length]).toEqual(["completed", 3]);
	});

	test("after a failure a fan beside it starts no more items, and resume goes on with them", () => {
		const each = {
			body: { kind: "fan", items: literal([1, 2, 3]), max: 3, width: 1, body: { id: "", body: AGENT } },
			next: DONE,
		};
		const run = finishing(eager({ top: { next: ["bad", "each"] }, bad: {}, each }), "top#1");
		expect([run.fail("bad#1").finish("each#1[1]", 1).outcome.status, run.working]).toEqual(["failed", []]);
		expect(run.operate("run_resumed").working.sort()).toEqual(["bad#1", "each#1[2]"]);
	});

	const forked = {
		top: { next: ["bad", "good"] },
		bad: { next: "after" },
		good: { next: "more" },
		after: {},
		more: {},
	};

	test("after a failure running nodes finish and nothing starts; resume goes on with both", () => {
		const run = finishing(eager(forked), "top#1").fail("bad#1").finish("good#1", "kept");
		expect(run.outcome.failure).toMatchObject({
			code: "RUN-NODE-FAILED",
			visit: "bad#1",
			message: "It broke. (AGENT_FAILED)",
		});
		expect([run.values.good, run.operate("run_resumed").working.sort()]).toEqual(["kept", ["bad#1", "more#1"]]);
	});

	test("a graph that skips dependants runs everything else first", () => {
		const run = eager(forked, { ending: { drained: "complete", failure: "skipDependants" } });
		finishing(run, "top#1").fail("bad#1").play();
		expect([run.route, run.outcome.failure.code]).toEqual([["top", "bad", "good", "more"], "AGENT_FAILED"]);
		expect(run.operate("run_resumed").play().outcome.status).toBe("completed");
	});
});

describe("a command that a crash cut short", () => {
	const crashed = (body, { launched = true } = {}) => {
		const run = eager(
			{ cmd: { body, cases: [on("pass", DONE), on("fail", FAIL)] } },
			{ launch: { input: { to: "my host" } } },
		);
		if (launched) run.about("cmd#1", { type: "message_recorded", role: "note", body: "its group" });
		return run.tell({ type: "owner_lost" }).operate("run_resumed");
	};

	test("is asked about, and goes on as the answer says", () => {
		expect(crashed(COMMAND).outcome).toMatchObject({
			status: "waiting",
			questions: [{ options: ["rerun", "pass", "fail"], prompt: expect.stringContaining('deploy "my host"') }],
		});
		expect(["pass", "fail"].map((answer) => crashed(COMMAND).answer(answer).outcome.status)).toEqual([
			"completed",
			"failed",
		]);
		expect(crashed(COMMAND).answer("rerun").working).toEqual(["cmd#1"]);
	});

	test("simply runs when it is idempotent, or had not begun", () => {
		expect(crashed({ ...COMMAND, idempotent: true }).working).toEqual(["cmd#1"]);
		expect(crashed(COMMAND, { launched: false }).working).toEqual(["cmd#1"]);
	});
});

describe("fans and nested graphs", () => {
	const item = { id: "", body: { ...AGENT, prompt: { ref: { of: "item", path: [] } } } };
	const over = (list) =>
		eager({ each: { body: { kind: "fan", items: literal(list), max: 3, width: 2, body: item }, next: DONE } });

	test("items run within the width and give a list in item order; resume runs only those that failed", () => {
		const run = over(["x", null, "z"]);
		expect([run.working, run.prompt("each#1[2]")]).toEqual([["each#1[1]", "each#1[2]"], "null"]);
		run.fail("each#1[1]").finish("each#1[3]", 3);
		expect(run.outcome.progress).toMatchObject({ ended: 2, total: 3, failed: 1 });
		expect(run.finish("each#1[2]", 2).outcome.failure.visit).toBe("each#1[1]");
		expect(run.operate("run_resumed").finish("each#1[1]", 1).outcome.result.each).toEqual([1, 2, 3]);
	});

	test("an empty list gives an empty list, and one that is too long or no list starts nothing", () => {
		expect(over([]).outcome.result.each).toEqual([]);
		expect([over([1, 2, 3, 4]), over("text")].map(({ outcome }) => outcome.failure.message)).toEqual([
			expect.stringMatching(/4 items.*allows 3.*TOO_MANY_ITEMS/),
			expect.stringContaining("NOT_A_LIST"),
		]);
	});

	test("a block that could not begin stays failed when the run is resumed for another failure", () => {
		const call = {
			body: eagerBlock({ a: { next: DONE } }),
			input: { ref: { of: "state", path: ["gone"], required: true } },
		};
		const fan = { body: { kind: "fan", items: literal("text"), max: 3, body: item } };
		for (const [block, cause] of [
			[call, "gone is missing"],
			[fan, "not a list"],
		]) {
			const run = eager(
				{ a: { next: DONE }, block: { ...block, next: DONE } },
				{ entry: ["a", "block"], ending: { ...ending, failure: "skipDependants" } },
			);
			run.fail("a#1").operate("run_resumed").fail("a#1");
			expect(run.events("visit_succeeded")).toEqual([]);
			expect(run.events("visit_failed")[0].failure.message).toContain(cause);
		}
	});

	test("a nested graph's limits measure each visit of it, and are raised under its name", () => {
		const limits = [{ name: "budget", of: "attempts", max: 2, code: "OVER" }];
		const body = eagerBlock({ a: { next: "a", visits: { max: 3, to: DONE } } }, { limits });
		const run = eager({ first: { next: "inner" }, inner: { body, next: DONE } }).play();
		expect(run.outcome.failure).toMatchObject({ code: "OVER", limit: "inner/budget" });
		expect(run.operate("run_resumed", { limits: { "inner/budget": 3 } }).play().outcome.status).toBe("completed");
	});
});
