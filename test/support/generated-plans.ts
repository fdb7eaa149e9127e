import * as fc from "fast-check";
import { apply, literal, outputAt, recordAt, stateAt } from "../../src/plan/expr.ts";
import { END } from "../../src/plan/plan.ts";
import { isBlock, linksOf } from "../../src/plan/walk.ts";

const IDS = ["a", "b", "c", "d", "e"];
const id = fc.constantFrom(...IDS);
const ids = (minLength) => fc.uniqueArray(id, { minLength, maxLength: 3 });
const endsIn = (pace) =>
	pace === "eager" ? fc.constantFrom([END], [{ end: "done" }], [{ end: "fail" }]) : fc.constant([END]);
const targetsIn = (pace) => fc.oneof({ weight: 5, arbitrary: ids(1) }, endsIn(pace));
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

const command = (idempotent) => ({ kind: "command", argv: [literal("echo"), stateAt(["total"])], idempotent });

function bodyOf(name, pace, depth) {
	const tasks = fc.constantFrom(
		{ kind: "set" },
		{ kind: "function", name: "f" },
		{ kind: "question", form: "input", prompt: stateAt(["total"]), waitCounts: true },
		command(true),
		command(undefined),
		agent(undefined),
		pace === "lockstep" ? agent(name) : { ...agent(undefined), session: { collapse: true } },
	);
	if (depth === 0) return tasks;
	const fan = fc.record({
		kind: fc.constant("fan"),
		items: fc.constantFrom(literal([]), literal([1, 2, 3]), stateAt(["trail"])),
		max: fc.constant(3),
		width: maybe(fc.integer({ min: 1, max: 2 })),
		body: fc.constantFrom(agent(undefined), command(true)).map((body) => ({ id: "", body })),
	});
	return fc.oneof({ weight: 8, arbitrary: tasks }, graphOf(pace, depth - 1), fan);
}

function nodeOf(name, pace, depth) {
	const failed = write("trail", { ref: { of: "error", path: ["code"] } });
	const onError = maybe(fc.record({ writes: fc.constant([failed]), to: maybe(targetsIn(pace)) }));
	const visits =
		pace === "eager"
			? maybe(fc.record({ max: fc.integer({ min: 1, max: 2 }), to: targetsIn(pace).map(([to]) => to) }))
			: fc.constant(undefined);
	return fc
		.tuple(bodyOf(name, pace, depth), fc.integer({ min: 1, max: 3 }), onError, visits)
		.map(([body, attempts, onError, visits]) => ({
			id: name,
			body,
			input: body.kind === "graph" ? stateAt(["total"]) : undefined,
			writes: [write("trail", body.kind === "set" ? literal(name) : outputAt()), write("total", literal(1))],
			retry: isBlock(body) ? undefined : { attempts, backoffMs: 10, multiplier: 2 },
			onError,
			visits,
		}));
}

/** An eager join guards a node, and its sources are whatever leads there. */
function guarded(graph) {
	const sourcesOf = (node) => [...new Set(linksOf(graph).flatMap(({ from, to }) => (to === node ? from : [])))];
	const joins = graph.joins.map(({ node, quorum }) => ({ from: sourcesOf(node), to: [node], quorum }));
	return { ...graph, joins: joins.filter(({ from }) => from.length > 0) };
}

/** Edges lead only forwards, and a route goes back only while `total` is small, so most graphs end by themselves. */
function graphOf(pace, depth) {
	const targets = targetsIn(pace);
	const forwards = (from, to) =>
		to.filter((target) => typeof target !== "string" || [from].flat().every((each) => target > each));
	const onward = (source) => fc.tuple(source, targets).map(([from, to]) => ({ from, to: forwards(from, to) }));
	const route = fc.tuple(onward(id), fc.integer({ min: 1, max: 6 }), targets).map(([{ from, to }, bound, back]) => ({
		from,
		cases: [{ when: apply("lt", stateAt(["total"]), literal(bound)), to: back }],
		otherwise: to,
	}));
	const graph = {
		kind: fc.constant("graph"),
		pace: fc.constant(pace),
		state: fc.constant({ initial: {}, reducers: { trail: "append", total: "sum" } }),
		entry: ids(1),
		nodes: fc.tuple(...IDS.map((name) => nodeOf(name, pace, depth))),
		edges: fc.array(onward(id), { minLength: 1, maxLength: 4 }),
		routes: fc.uniqueArray(route, { selector: ({ from }) => from, maxLength: 2 }),
		joins: fc.array(onward(ids(2)), { maxLength: 2 }),
		result: fc.constant(stateAt([])),
	};
	if (pace === "lockstep") return fc.record(graph);
	const guard = fc.record({ node: id, quorum: fc.constantFrom(undefined, 1, 2) });
	const ending = fc.record({ drained: fc.constant("complete"), failure: fc.constantFrom("settle", "skipDependants") });
	return fc
		.record({ ...graph, ending, joins: fc.uniqueArray(guard, { selector: ({ node }) => node, maxLength: 2 }) })
		.map(guarded);
}

const reads = apply("text", ...IDS.map((name) => recordAt([name])));
const remembering = (threadScope) => ({
	...agent("memory"),
	prompt: reads,
	threadScope,
	retryPrompt: literal("Again."),
});
const succeeded = id.map((name) => ({ op: "eq", args: [recordAt([name, "ok"]), literal(true)], strict: true }));
const condition = fc.oneof(succeeded, fc.boolean().map(literal));
const absorbing = maybe(fc.constant({ writes: [] }));

/** The nodes of a sequence: tasks, and down to `depth`, every kind of block. */
function nodesOf(depth) {
	const tasks = fc.constantFrom(
		{ kind: "function", name: "f" },
		{ kind: "question", form: "input", prompt: reads },
		{ kind: "command", argv: [literal("true")], idempotent: true },
		{ ...agent(undefined), prompt: reads, retryPrompt: literal("Again.") },
		remembering(""),
		remembering("b"),
	);
	const body = depth === 0 ? tasks : fc.oneof(tasks, blocksOf(depth - 1));
	const node = fc.tuple(body, fc.integer({ min: 1, max: 2 }), absorbing);
	return fc.array(node, { minLength: 1, maxLength: 3 }).map((nodes) =>
		nodes.map(([body, attempts, onError], at) => ({
			id: IDS[at],
			body,
			onError,
			retry: isBlock(body) ? undefined : { attempts, backoffMs: 0, multiplier: 1 },
		})),
	);
}

function blocksOf(depth) {
	const nodes = nodesOf(depth);
	const branch = (name, onError = absorbing) =>
		fc.record({ id: fc.constant(name), body: nodes.map((each) => ({ kind: "sequence", nodes: each })), onError });
	const flag = maybe(fc.constant(true));
	const branching = { records: flag, failFast: flag, copies: flag };
	const block = (kind, fields) => fc.record({ kind: fc.constant(kind), ...fields });
	const renamed = (list) => list.map((node) => ({ ...node, id: `${node.id}2` }));
	return fc.oneof(
		block("sequence", { nodes, closed: flag }),
		block("choice", {
			cases: fc.tuple(fc.record({ when: condition, nodes })),
			otherwise: fc.oneof(nodes.map(renamed), fc.constant([])),
		}),
		block("loop", {
			body: branch("", fc.constant(undefined)),
			until: condition,
			giveUp: maybe(condition),
			max: fc.integer({ min: 1, max: 2 }),
			mayNotConverge: flag,
		}),
		block("fan", {
			...branching,
			items: fc.constantFrom([], [1, 2, 3]).map(literal),
			max: fc.constant(3),
			width: fc.integer({ min: 1, max: 2 }),
			body: branch(""),
		}),
		block("parallel", { ...branching, branches: fc.tuple(branch("left"), branch("right")) }),
		graphOf("lockstep", 0),
	);
}

/** Plans with every kind of node, way and error policy: "lockstep" or "eager" graphs, or "nested" blocks. */
export function plans(pace) {
	const root =
		pace === "nested" ? nodesOf(2).map((nodes) => ({ kind: "sequence", nodes, closed: true })) : graphOf(pace, 1);
	return fc.tuple(root, maybe(fc.integer({ min: 1, max: 2 }))).map(([body, width]) => ({
		name: "generated",
		root: { id: "generated", body },
		limits: [
			{ name: "maxAttempts", of: "attempts", max: 40, code: "MAX_ATTEMPTS" },
			{ name: "maxConcurrency", of: "concurrency", max: width, code: "" },
		],
	}));
}
