import { describe, expect, test } from "vitest";
import { agent, edge, set, when } from "../support/graphs.ts";
import { Simulation } from "../support/simulation.ts";

const agents = (...ids) => Object.fromEntries(ids.map((id) => [id, agent()]));

describe("steps", () => {
	test("a rejected draft goes back to the writer", () => {
		const run = Simulation.of({
			nodes: { writer: agent({ output: "draft" }), reviewer: agent({ output: "review" }) },
			edges: [edge("writer", "reviewer"), when("reviewer", ["review.ok", "eq", true], "__end__", "writer")],
			result: { paths: ["draft"] },
		}).play({ writer: ["v1", "v2"], reviewer: [{ ok: false }, { ok: true }] });
		expect(run.route).toEqual(["writer", "reviewer", "writer", "reviewer"]);
		expect(run.outcome).toMatchObject({ status: "completed", result: { draft: "v2" } });
	});

	test("the nodes of a step start in order, within the concurrency, and all read the starting state", () => {
		const reader = agent({ prompt: "x={{x}}", output: "x" });
		const run = Simulation.of({
			entry: ["a", "b", "c"],
			initialState: { x: "old" },
			reducers: { x: "replace" },
			nodes: { a: reader, b: reader, c: reader },
			limits: { maxConcurrency: 2 },
		});
		expect(run.working).toEqual(["a#1", "b#1"]);
		expect(run.finish("b#1", "from b").working).toEqual(["a#1", "c#1"]);
		expect(run.prompt("c#1")).toBe("x=old");
		expect(run.finish("c#1", "from c").finish("a#1", "from a").values.x).toBe("from c");
	});

	test("a node's case comes before its edges, and a node named twice runs once", () => {
		const run = Simulation.of({
			nodes: agents("a", "b", "c", "d"),
			edges: [edge("a", ["b", "d"]), when("a", ["outputs.a", "exists"], ["d", "c"])],
		}).play();
		expect(run.route).toEqual(["a", "d", "c", "b"]);
	});

	test("separate edges into a node run it once for each step that they arrive in", () => {
		const edges = [edge("a", "c"), edge("b", "c")];
		const nodes = agents("a", "b", "c");
		expect(Simulation.of({ entry: ["a", "b"], nodes, edges }).play().route).toEqual(["a", "b", "c"]);
		const staggered = Simulation.of({ nodes, edges: [edge("a", "b"), ...edges] }).play();
		expect(staggered.route).toEqual(["a", "b", "c", "c"]);
	});

	test("an end, or a route with no match, stops only its own branch", () => {
		const run = Simulation.of({
			entry: ["a", "b", "c"],
			nodes: agents("a", "b", "c", "d"),
			edges: [edge("a", "__end__"), when("b", ["nothing", "exists"], "a"), edge("c", "d")],
		}).play();
		expect([run.route, run.outcome.status]).toEqual([["a", "b", "c", "d"], "completed"]);
	});

	test("a failure lets its siblings finish and commits nothing; resume runs only what failed", () => {
		const run = Simulation.of({ entry: ["a", "b"], nodes: agents("a", "b") }).fail("a#1");
		expect(run.working).toEqual(["b#1"]);
		run.finish("b#1", "kept");
		expect(run.outcome).toMatchObject({ status: "failed", failure: { code: "AGENT_FAILED", visit: "a#1" } });
		expect(run.values.outputs).toBeUndefined();
		expect(run.operate("run_resumed").working).toEqual(["a#1"]);
		expect(run.finish("a#1", "mended").values.outputs).toEqual({ a: "mended", b: "kept" });
	});

	test("a loop with no effect in it yields, and can be stopped there", () => {
		const run = Simulation.of({ nodes: { spin: set("n", 1) }, reducers: { n: "sum" }, edges: [edge("spin", "spin")] });
		const before = run.values.n;
		expect(run.records[0].events.length).toBeLessThan(1010);
		expect(run.tell({ type: "run_continued" }).values.n).toBeGreaterThan(before);
		expect(run.operate("stop_requested").outcome.status).toBe("stopped");
	});

	test("one thread twice in a step fails the run before either starts", () => {
		const shared = agent({ context: { mode: "thread", threadKey: "t" } });
		const run = Simulation.of({
			entry: ["a", "b"],
			nodes: { ...agents("a", "b"), c: shared, d: shared },
			edges: [edge("a", "c"), edge("b", "d")],
		}).play();
		expect([run.route, run.outcome.failure.code]).toEqual([["a", "b"], "PARALLEL_THREAD_CONTEXT"]);
	});
});

describe("joins", () => {
	test("tokens are counted: a, a, b fire once, and a later b fires again", () => {
		const run = Simulation.of({
			nodes: { a: agent({ output: "more" }), b: agent({ output: "more" }), j: agent() },
			edges: [when("a", ["more", "eq", true], "a", "b"), when("b", ["more", "eq", true], "b"), edge(["a", "b"], "j")],
		}).play({ a: [true, false], b: [true, true, false] });
		expect(run.route).toEqual(["a", "a", "b", "b", "j", "b", "j"]);
		expect(run.outcome.status).toBe("completed");
	});

	test("an absorbed failure feeds its joins, even when its own route goes elsewhere", () => {
		const run = Simulation.of({
			entry: ["a", "b"],
			nodes: { ...agents("b", "j", "next", "rescue"), a: agent({ onError: { strategy: "route", to: "rescue" } }) },
			edges: [edge("a", "next"), edge(["a", "b"], "j")],
		});
		expect(run.fail("a#1").play().route).toEqual(["a", "b", "rescue", "j"]);
	});

	const starving = (otherwise?) => ({
		entry: ["a", "gate"],
		nodes: agents("a", "gate", "b", "j"),
		edges: [when("gate", ["outputs.gate", "eq", "go"], "b", otherwise), edge(["a", "b"], "j")],
	});

	test("running dry in front of a join that never fired is STALLED, and cannot simply be resumed", () => {
		const run = Simulation.of(starving()).play();
		expect(run.outcome.failure).toMatchObject({ code: "STALLED", message: expect.stringContaining("waits for b") });
		expect(() => run.operate("run_resumed")).toThrow(/would only fail the same way/);
	});

	test("a branch that was routed to an end excuses the join", () => {
		expect(Simulation.of(starving("__end__")).play().outcome.status).toBe("completed");
	});
});

describe("conditions", () => {
	const initialState = {
		n: 2,
		s: "beta",
		none: null,
		empty: "",
		zero: 0,
		no: "false",
		list: [1, { a: 1 }],
		o: { a: 1, b: 2 },
	};
	const holds = (condition) => {
		const edges = [{ from: "a", cases: [{ when: condition, to: "b" }] }];
		return Simulation.of({ initialState, nodes: { a: set("x", 1), b: set("y", 1) }, edges }).route.includes("b");
	};

	test.each([
		["none", "exists", undefined, true],
		["gone", "exists", undefined, false],
		["toString", "exists", undefined, false],
		["list.0", "exists", undefined, false],
		["list.length", "exists", undefined, false],
		["no", "truthy", undefined, true],
		["o", "truthy", undefined, true],
		["zero", "truthy", undefined, false],
		["empty", "truthy", undefined, false],
		["none", "truthy", undefined, false],
		["o", "eq", { b: 2, a: 1 }, true],
		["o", "eq", { a: 1 }, false],
		["n", "eq", "2", false],
		["gone", "eq", null, false],
		["gone", "ne", null, true],
		["n", "gt", 1, true],
		["n", "gt", "1", false],
		["n", "gte", 2, true],
		["s", "lt", "gamma", true],
		["s", "lte", "Zeta", false],
		["none", "lt", 1, false],
		["s", "includes", "et", true],
		["list", "includes", { a: 1 }, true],
		["o", "includes", "b", true],
		["o", "includes", "toString", false],
		["s", "matches", "e(?=t)", true],
		["n", "matches", "2", false],
	])("%s %s %j is %s", (path, op, value, expected) => {
		expect(holds({ path, op, value })).toBe(expected);
	});

	test("a route records only the comparisons that settled each case", () => {
		const [yes, no] = [2, 3].map((value) => ({ path: "n", op: "eq", value }));
		const cases = [{ all: [yes, no, no] }, { not: { any: [no, yes] } }, { any: [no, yes] }];
		const edges = [{ from: "a", cases: cases.map((condition) => ({ when: condition, to: "__end__" })) }];
		const [chosen] = Simulation.of({ initialState, nodes: { a: set("x", 1) }, edges }).events("route_chosen");
		expect(chosen.case).toBe(2);
		expect(chosen.tests).toEqual([
			{ case: 0, path: "n", op: "eq", wanted: 3, was: 2 },
			{ case: 1, path: "n", op: "eq", wanted: 2, was: 2, negated: true },
			{ case: 2, path: "n", op: "eq", wanted: 2, was: 2 },
		]);
	});
});
