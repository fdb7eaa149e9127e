import * as fc from "fast-check";
import { apply, END, literal, outputAt, stateAt } from "../../src/index.ts";

const IDS = ["a", "b", "c", "d", "e"];
const id = fc.constantFrom(...IDS);
const ids = (minLength) => fc.uniqueArray(id, { minLength, maxLength: 3 });
const targets = fc.oneof({ weight: 5, arbitrary: ids(1) }, { weight: 1, arbitrary: fc.constant([END]) });
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const write = (name, value) => ({ path: [name], mode: "reduce", value });

const agent = (thread) => ({
	kind: "agent",
	prompt: apply("text", literal("So far: "), stateAt(["trail"])),
	loads: {},
	thread,
	response: { as: "text", maxBytes: 100 },
	caps: {},
});

function nodeOf(name, depth) {
	const tasks = [
		{ kind: "set" },
		{ kind: "function", name: "f" },
		{ kind: "question", form: "input", prompt: stateAt(["total"]), waitCounts: true },
		agent(undefined),
		agent(name),
	];
	const body =
		depth > 0
			? fc.oneof({ weight: 8, arbitrary: fc.constantFrom(...tasks) }, { weight: 1, arbitrary: graphOf(depth - 1) })
			: fc.constantFrom(...tasks);
	const onError = maybe(
		fc.record({ writes: fc.constant([write("trail", { ref: { of: "error", path: ["code"] } })]), to: maybe(targets) }),
	);
	return fc.tuple(body, fc.integer({ min: 1, max: 3 }), onError).map(([body, attempts, onError]) => ({
		id: name,
		body,
		input: body.kind === "graph" ? stateAt(["total"]) : undefined,
		writes: [write("trail", body.kind === "set" ? literal(name) : outputAt()), write("total", literal(1))],
		retry: body.kind === "graph" ? undefined : { attempts, backoffMs: 10, multiplier: 2 },
		onError,
	}));
}

/** Edges lead only forwards, and a route goes back only while `total` is small, so most graphs end by themselves. */
function graphOf(depth) {
	const forwards = (from, to) =>
		to.filter((target) => typeof target !== "string" || [from].flat().every((each) => target > each));
	const onward = (source) => fc.tuple(source, targets).map(([from, to]) => ({ from, to: forwards(from, to) }));
	const route = fc.tuple(onward(id), fc.integer({ min: 1, max: 6 }), targets).map(([{ from, to }, bound, back]) => ({
		from,
		cases: [{ when: apply("lt", stateAt(["total"]), literal(bound)), to: back }],
		otherwise: to,
	}));
	return fc.record({
		kind: fc.constant("graph"),
		pace: fc.constant("lockstep"),
		state: fc.constant({ initial: {}, reducers: { trail: "append", total: "sum" } }),
		entry: ids(1),
		nodes: fc.tuple(...IDS.map((name) => nodeOf(name, depth))),
		edges: fc.array(onward(id), { minLength: 1, maxLength: 4 }),
		routes: fc.uniqueArray(route, { selector: ({ from }) => from, maxLength: 2 }),
		joins: fc.array(onward(ids(2)), { maxLength: 2 }),
		result: fc.constant(stateAt([])),
	});
}

/** Graphs with every kind of node, edge and error policy, some of them nested. */
export const plans = fc.tuple(graphOf(1), maybe(fc.integer({ min: 1, max: 2 }))).map(([body, width]) => ({
	name: "generated",
	root: { id: "generated", body },
	limits: [
		{ name: "maxSteps", of: "steps", max: 25, code: "MAX_STEPS" },
		{ name: "maxConcurrency", of: "concurrency", max: width, code: "" },
	],
}));
