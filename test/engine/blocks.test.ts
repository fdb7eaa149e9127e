import { describe, expect, test } from "vitest";
import { apply, literal, outputAt, recordAt } from "../../src/plan/expr.ts";
import { Simulation } from "../support/simulation.ts";

const at = (path) => recordAt(path.split("."));
const strict = (op, ...args) => ({ op, args, strict: true });
const TASK = { kind: "agent", prompt: literal("Work."), loads: {}, response: { as: "text", maxBytes: 99 }, caps: {} };
const agent = (id, task = {}, node = {}) => ({ id, body: { ...TASK, ...task }, ...node });
const sequence = (id, nodes, node = {}) => ({ id, body: { kind: "sequence", nodes }, ...node });
const CONTINUE = { onError: { writes: [] } };

function flow(nodes, launch = {}) {
	const root = { id: "example", body: { kind: "sequence", closed: true, nodes } };
	return Simulation.of({ name: "example", root }, { input: "the brief", ...launch });
}

const workOf = (run, visit) => run.effects.find((effect) => effect.visit === visit).work;

describe("sequences", () => {
	test("a node reads the input and earlier records, a failure that is absorbed among them", () => {
		const prompt = apply("text", at("input"), at("a.output"), at("b.error.kind"));
		const run = flow([agent("a"), agent("b", {}, CONTINUE), agent("c", { prompt })])
			.finish("a", " A ")
			.fail("b");
		expect([run.prompt("c"), run.finish("c", "last").outcome.result]).toEqual(["the brief A provider", "last"]);
	});

	test("a failure is a child's to the blocks around it, and the run's under its own kind", () => {
		const nodes = (node) => [sequence("outer", [agent("a")], node), agent("b")];
		expect(flow(nodes(CONTINUE)).fail("outer/a").values.outer.error).toEqual({
			kind: "child",
			message: "outer/a: provider: It broke.",
		});
		expect(flow(nodes({})).fail("outer/a").outcome.failure).toMatchObject({ code: "provider", visit: "outer/a" });
	});

	test("a closed sequence sees only its own input", () => {
		const body = {
			kind: "sequence",
			closed: true,
			nodes: [agent("x", { prompt: apply("text", at("input"), at("a.ok")) })],
		};
		expect(
			flow([agent("a"), { id: "call", body, input: at("a.output") }])
				.finish("a", "given")
				.prompt("call/x"),
		).toBe("given");
	});

	test("goto starts at what prepares its target, and refuses to skip what that reads", () => {
		const nodes = [agent("a"), agent("b"), agent("prep", {}, { hidden: true }), agent("c", { prompt: at("a.output") })];
		expect(() => flow(nodes).operate("goto_requested", { node: "c" })).toThrow(/c needs a/);
		const run = flow(nodes).finish("a", "").operate("goto_requested", { node: "c" }).interrupt("b");
		expect(run.working).toEqual(["prep"]);
		expect(run.operate("goto_requested", { node: "a" }).interrupt("prep").working).toEqual(["a~2"]);
	});
});

describe("choices", () => {
	const gate = (when) =>
		flow([agent("a"), { id: "gate", body: { kind: "choice", cases: [{ when, nodes: [agent("b")] }], otherwise: [] } }]);
	const [absent, isHigh] = [
		strict("gt", at("a.output.gone"), literal(1)),
		strict("eq", at("a.output.level"), literal("high")),
	];

	test.each([
		[isHigh, { case: "1", output: "b" }],
		[strict("not", isHigh), { case: "default" }],
		[strict("any", absent, isHigh), { case: "1", output: "b" }],
		[strict("all", absent, strict("not", isHigh)), { case: "default" }],
	])("%# gives its case, and a deciding operand beats an absent one", (when, result) => {
		expect(gate(when).play({ a: { level: "high" }, "gate/b": "b" }).outcome.result).toEqual(result);
	});

	test("reading what is absent fails the node, for good", () => {
		const run = gate(strict("all", isHigh, absent)).play({ a: { level: "high" } });
		expect(run.outcome.failure).toMatchObject({
			code: "condition",
			message: "a.output.gone is absent.",
			repeats: true,
		});
	});
});

describe("loops", () => {
	const judge = (id) =>
		agent(id, {
			prompt: apply("text", at("fix.carry"), at("fix.previous.review.output.approved")),
			judges: { ledger: "fix", by: id },
		});
	const fix = (fields = {}, nodes = [judge("review")]) =>
		flow([
			{
				id: "fix",
				ledger: true,
				body: { kind: "loop", body: sequence("", nodes), until: at("review.output.approved"), max: 2, ...fields },
			},
		]);

	test("it carries a value, sees the last iteration, and is not approved while its ledger has anything open", () => {
		const run = fix({ max: 3, carry: { first: at("input"), next: apply("size", at("fix.ledger")) } });
		run.finish("fix#1/review", { approved: true, raised: ["x", "y"] });
		run.finish("fix#2/review", {
			approved: true,
			resolved: [
				{ id: "o1", how: "addressed" },
				{ id: "o2", how: "ignored" },
			],
		});
		run.finish("fix#3/review", { approved: true, remarks: "Good.", resolved: [{ id: "o2", how: "withdrawn" }] });
		expect([1, 2, 3].map((lap) => run.prompt(`fix#${lap}/review`))).toEqual(["the brief", "2false", "1false"]);
		const last = { review: { ok: true, output: { approved: true, remarks: "Good." } } };
		expect(run.outcome.result).toEqual({ converged: true, stop: "until", iterations: 3, last });
	});

	test("only whoever raised an item can close it", () => {
		const run = fix({}, [judge("other"), judge("review")]).finish("fix#1/other", { approved: false, raised: ["x"] });
		expect(run.finish("fix#1/review", { approved: true, resolved: [{ id: "o1", how: "addressed" }] }).working).toEqual([
			"fix#2/other",
		]);
	});

	test("giving up and the cap fail it, unless it may end unconverged", () => {
		const rejected = (fields) => fix(fields).play({ "fix/review": { approved: false } }).outcome;
		expect(rejected({}).failure).toMatchObject({ code: "unconverged", visit: "fix", repeats: true });
		expect(rejected({ mayNotConverge: true }).result).toMatchObject({ converged: false, stop: "cap", iterations: 2 });
		expect(rejected({ mayNotConverge: true, giveUp: literal(true) }).result).toMatchObject({
			stop: "give-up",
			iterations: 1,
		});
	});
});

describe("branches", () => {
	const both = (fields, branch = {}, task = {}) =>
		flow([
			{
				id: "both",
				body: {
					kind: "parallel",
					records: true,
					branches: ["l", "r"].map((id) => sequence(id, [agent(`${id}1`, task), agent(`${id}2`)], branch)),
					...fields,
				},
			},
		]);

	test("one goes on while the other is held open, and each gives its last record", () => {
		const run = both({}, CONTINUE).finish("both/l/l1", "");
		expect(run.working).toEqual(["both/r/r1", "both/l/l2"]);
		expect(run.fail("both/r/r1").finish("both/l/l2", "L").outcome).toMatchObject({
			result: { l: { ok: true, output: "L" }, r: { ok: false, error: { kind: "provider" } } },
			absorbed: [{ visit: "both/r" }],
		});
	});

	test("failing fast cancels the others, and resume goes on with them from their last turn", () => {
		const run = both({ failFast: true }).pay("both/r/r1", 1).fail("both/l/l1").interrupt("both/r/r1");
		expect(run.outcome.status).toBe("failed");
		expect(workOf(run.operate("run_resumed"), "both/r/r1")).toMatchObject({
			attempt: 1,
			recorded: [expect.any(Number)],
		});
		expect(run.play().outcome.status).toBe("completed");
	});

	test("copies land in order before the block ends, a failed branch's too, and again after a resume", () => {
		const run = both({ copies: true });
		expect(workOf(run, "both/l/l1").copies).toEqual(["both/l"]);
		const kept = { ref: "refs/r", commit: "c", files: 1 };
		run.fail("both/l/l1").finish("both/r/r1", "").finish("both/r/r2", "R", { kept });
		expect(workOf(run, "both:land")).toMatchObject({ input: ["both/l", "both/r"], copies: [] });
		run.finish("both:land", [{ copy: "both/r", landed: false, ref: "refs/r", refused: "a.txt" }]);
		expect(run.outcome).toMatchObject({ status: "failed", kept: [{ visit: "both/r", refused: "a.txt" }] });
		run
			.operate("run_resumed")
			.finish("both/l/l1", "")
			.finish("both/l/l2", "L")
			.finish("both:land2", [{ copy: "both/l", landed: true }]);
		expect(run.outcome.result).toMatchObject({ l: { landed: true }, r: { landed: false, refused: "a.txt" } });
	});

	test("those who share a memory take turns, and a retry carries on in it", () => {
		const task = {
			thread: "coder",
			threadScope: "",
			retryPrompt: apply("text", literal("Again: "), { ref: { of: "error", path: ["kind"] } }),
		};
		const retry = { retry: { attempts: 2, backoffMs: 0, multiplier: 1 } };
		const run = flow([
			{
				id: "both",
				body: { kind: "parallel", branches: ["l", "r"].map((id) => sequence(id, [agent(`${id}1`, task, retry)])) },
			},
		]);
		expect(run.pay("both/l/l1", 0).fail("both/l/l1").working).toEqual([]);
		expect(run.fire("both/l/l1").prompt("both/l/l1")).toBe("Again: provider");
		expect(workOf(run.pay("both/l/l1", 0).finish("both/l/l1", ""), "both/r/r1").history).toHaveLength(2);
		expect(both({}, {}, { thread: "coder", threadScope: "both" }).working).toHaveLength(2);
	});
});

describe("questions", () => {
	const card = { question: "Which?", options: [{ label: "Red", description: "warm" }, { label: "Blue" }] };
	const asking = (task, launch?) =>
		flow(
			[
				{
					id: "q",
					body: { kind: "question", form: "select", prompt: literal(""), fromInput: true, ...task },
					input: literal(card),
					timeoutMs: 500,
					output: apply("list", outputAt()),
				},
			],
			launch,
		);

	test("a card takes an option, any other text, or its exit", () => {
		const results = ["red", "Green", "Enough"].map((reply) => asking({ exit: "Enough" }).answer(reply).outcome.result);
		expect(results).toEqual([["Red"], ["Green"], [null]]);
	});

	test.each([
		[{ fallback: "Blue", exit: "Enough" }, ["Blue"], ["Blue"]],
		[{ exit: "Enough" }, [null], [null]],
		[{}, "timeout", "nobody"],
	])(
		"with %j the run waits, and only a timeout or an unattended run goes on without a person",
		(task, late, unattended) => {
			const ending = ({ outcome }) => outcome.result ?? outcome.failure.code;
			expect(asking(task).outcome.status).toBe("waiting");
			expect([ending(asking(task).fire("q")), ending(asking(task, { unattended: true }))]).toEqual([late, unattended]);
		},
	);
});
