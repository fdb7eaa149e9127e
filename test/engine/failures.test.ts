import { describe, expect, test } from "vitest";
import { agent, edge, human, set } from "../support/graphs.ts";
import { Simulation } from "../support/simulation.ts";

describe("retries", () => {
	const flaky = (fields = {}) => ({
		nodes: { a: agent({ retry: { maxAttempts: 3, backoffMs: 100, backoffMultiplier: 1.5 }, ...fields }) },
	});

	test("each waits longer, and after the last the run fails", () => {
		const run = Simulation.of(flaky());
		const waits = [1, 2].map(() => {
			const wait = run.fail("a#1").effects.at(-1).timer.due - run.now;
			run.fire("a#1");
			return wait;
		});
		expect([waits, run.fail("a#1").outcome.status]).toEqual([[100, 150], "failed"]);
	});

	test("a final failure is not retried, and resume brings fresh retries", () => {
		const run = Simulation.of(flaky()).fail("a#1", { code: "OUTPUT_LIMIT", retryable: undefined });
		expect(run.outcome.failure.code).toBe("OUTPUT_LIMIT");
		run.operate("run_resumed").fail("a#1").fire("a#1").fail("a#1").fire("a#1");
		expect(run.finish("a#1", "at last").outcome.status).toBe("completed");
	});

	test("a retry starts afresh, but resume continues an agent that was cut short", () => {
		const run = Simulation.of(flaky({ retry: { maxAttempts: 2 } }));
		run.pay("a#1", 1).fail("a#1", { unfinished: true }).fire("a#1");
		expect(run.effects.at(-1).work.recorded).toHaveLength(0);
		run.pay("a#1", 1).fail("a#1", { unfinished: true }).operate("run_resumed");
		expect(run.effects.at(-1).work).toMatchObject({ attempt: 3, recorded: [expect.any(Number)] });
		expect(run.outcome.usage.costUsd).toBe(2);
	});

	test("continue records the error, leaves the output stale and follows the edges", () => {
		const run = Simulation.of({
			initialState: { outputs: { a: "stale" } },
			nodes: { a: agent({ onError: { strategy: "continue" } }), b: set("x", 1) },
			edges: [edge("a", "b")],
		}).fail("a#1");
		const error = { message: "It broke.", code: "AGENT_FAILED", retryable: true, attempts: 1 };
		expect(run.values).toMatchObject({ outputs: { a: "stale" }, errors: { a: error }, x: 1 });
		expect(run.outcome).toMatchObject({ status: "completed", absorbed: [{ visit: "a#1", code: "AGENT_FAILED" }] });
	});
});

describe("a node's own limits", () => {
	const limited = (limits) => Simulation.of({ nodes: { a: agent({ limits }) } });

	test("the turn past maxTurns is never requested", () => {
		const run = limited({ maxTurns: 1 }).about("a#1", { type: "turn_requested" }).pay("a#1", 0);
		expect(run.working).toEqual(["a#1"]);
		expect(run.about("a#1", { type: "turn_requested" }).working).toEqual([]);
		expect(run.interrupt("a#1").outcome.failure.code).toBe("NODE_MAX_TURNS");
	});

	test("a cost cap trips above its value, not at it", () => {
		const run = limited({ maxCostUsd: 0.3 }).pay("a#1", 0.1).pay("a#1", 0.2);
		expect(run.working).toEqual(["a#1"]);
		expect(run.pay("a#1", 0.01).finish("a#1", "late").outcome.failure.code).toBe("NODE_MAX_COST");
	});

	test("time spent dead does not count towards a timeout", () => {
		const run = limited({ timeoutMs: 1000 });
		run.now += 399;
		run.pay("a#1", 0).now += 3_600_000;
		run.tell({ type: "owner_lost" }).operate("run_resumed");
		expect(run.effects.at(-1).timer.due - run.now).toBe(600);
		expect(run.fire("a#1").interrupt("a#1").outcome.failure.code).toBe("NODE_TIMEOUT");
	});

	test("a prompt over its budget reaches no model", () => {
		const run = Simulation.of({ nodes: { a: agent({ systemPrompt: "éé", limits: { maxPromptBytes: 8 } }) } });
		expect([run.outcome.failure.code, run.working]).toEqual(["PROMPT_BUDGET_EXCEEDED", []]);
	});
});

describe("run-wide limits", () => {
	const absorbing = agent({ onError: { strategy: "continue" } });
	const chain = (rest) => ({
		nodes: { a: absorbing, b: absorbing, c: absorbing },
		edges: [edge("a", "b"), edge("b", "c")],
		...rest,
	});

	test.each([
		["maxSteps", 2, 3, "MAX_STEPS"],
		["maxNodeRuns", 2, 3, "MAX_NODE_RUNS"],
		["maxStateBytes", 39, 99, "MAX_STATE_BYTES"],
	])("%s fails the run past onError, keeps its work, and can be raised", (name, low, enough, code) => {
		const run = Simulation.of(chain({ limits: { [name]: low } })).play();
		expect(run.outcome).toMatchObject({ status: "failed", failure: { code }, absorbed: [] });
		expect(run.values.outputs).toEqual({ a: "a", b: "b" });
		expect(() => run.operate("run_resumed")).toThrow(/Raise the limit/);
		expect(run.operate("run_resumed", { limits: { [name]: enough } }).play().outcome.status).toBe("completed");
		expect(run.events("attempt_started")).toHaveLength(3);
	});

	test("a state policy bounds one path", () => {
		const run = Simulation.of(chain({ statePolicy: { paths: { "outputs.b": { maxBytes: 5 } } } })).play({
			a: "long enough",
			b: "1234",
		});
		expect(run.outcome.failure).toMatchObject({
			code: "MAX_STATE_PATH_BYTES",
			message: expect.stringContaining("6 bytes"),
		});
	});

	test("overspending lets requests in flight finish, and sends no more", () => {
		const run = Simulation.of({ entry: ["a", "b"], nodes: { a: absorbing, b: absorbing }, limits: { maxCostUsd: 1 } });
		run.pay("a#1", 1.5).finish("a#1", "paid for");
		expect(run.pay("b#1", 0.1).working).toEqual(["b#1"]);
		run.about("b#1", { type: "turn_requested" }).interrupt("b#1");
		expect(run.outcome).toMatchObject({ status: "failed", failure: { code: "MAX_COST" }, usage: { costUsd: 1.6 } });
		expect(() => run.operate("run_resumed", { limits: { maxCostUsd: 1.2 } })).toThrow(/Raise the limit/);
		run.operate("run_resumed", { limits: { maxCostUsd: 5 } });
		expect(run.effects.flatMap(({ work }) => work ?? [])).toMatchObject([
			{ visit: "b#1", attempt: 1, recorded: [expect.any(Number)] },
		]);
	});

	test("the time limit counts active time across resumes, and not the wait for a person", () => {
		const run = Simulation.of({
			nodes: { q: human("confirm"), a: absorbing },
			edges: [edge("q", "a")],
			limits: { timeoutMs: 500 },
		});
		run.now += 86_400_000;
		const timer = run.answer("yes").effects[0].timer;
		expect(timer.due - run.now).toBe(500);
		expect(run.tell(timer.fact).interrupt("a#1").outcome).toMatchObject({ failure: { code: "TIMEOUT" }, absorbed: [] });
	});

	test("an answer that the run waited for counts as a node run", () => {
		const graph = {
			nodes: { q: human("confirm"), s: set("x", 1) },
			edges: [edge("q", "s")],
			limits: { maxNodeRuns: 2 },
		};
		expect(Simulation.of(graph).answer(true).outcome.failure.code).toBe("MAX_NODE_RUNS");
		const direct = Simulation.of(graph).operate("answer_given", { answer: { value: true, direct: true } });
		expect(direct.outcome.status).toBe("completed");
	});

	test("an override must name a limit and fit it", () => {
		expect(() => Simulation.of(chain({}), { limits: { maxStep: 1 } })).toThrow(/Did you mean "maxSteps"/);
		expect(() => Simulation.of(chain({}), { limits: { maxSteps: 1.5 } })).toThrow(/whole number/);
	});
});
