import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { worstCaseText } from "../../src/commands/text/bound.ts";
import { apply, literal, outputAt, stateAt } from "../../src/index.ts";
import { boundOf } from "../../src/plan/bounds.ts";
import { addressOfVisit, agentsOf, linksOf, nodesOf } from "../../src/plan/walk.ts";
import { plans } from "../support/generated-plans.ts";
import { Simulation } from "../support/simulation.ts";
import { luck, playOut, shuffled } from "../support/world.ts";

const MINUTE = 60_000;
const AGENT = { kind: "agent", prompt: literal("Go."), loads: {}, response: { as: "text", maxBytes: 99 }, caps: {} };
const retry = (attempts, backoffMs = 0) => ({ attempts, backoffMs, multiplier: 2 });
const agent = (id, more = {}) => ({ id, body: AGENT, timeoutMs: MINUTE, ...more });
const task = (id, kind, more = {}) => ({ id, body: { kind }, ...more });
const block = (id, kind, fields) => ({ id, body: { kind, ...fields } });
const sequence = (id, ...nodes) => block(id, "sequence", { nodes });
const limitsOf = (limits) => Object.entries(limits).map(([of, max]) => ({ name: of, of, max }));
const printed = (root, limits = {}) => worstCaseText(boundOf({ name: "p", root, limits: limitsOf(limits) }));
const capped = (id, max, to = { end: "fail" }) => agent(id, { visits: { max, to } });

/** `a>b,c` is an edge, `a>b|c` a route and `a+b>c` a join. `.` is an end. A node that is not given is an agent. */
function graph(pace, ways, nodes = [], more = {}) {
	const ids = [...new Set(ways.match(/\w+/g))];
	const given = new Map(nodes.map((node) => [node.id, node]));
	const targets = (list) => list.split(",").map((id) => (id === "." ? { end: "branch" } : id));
	const body = { pace, entry: [ids[0]], edges: [], routes: [], joins: [] };
	for (const [from, to] of ways.split(" ").map((way) => way.split(">"))) {
		if (from.includes("+")) body.joins.push({ from: from.split("+"), to: targets(to) });
		else if (to.includes("|")) body.routes.push({ from, cases: to.split("|").map((each) => ({ to: targets(each) })) });
		else body.edges.push({ from, to: targets(to) });
	}
	return block("g", "graph", { ...body, nodes: ids.map((id) => given.get(id) ?? agent(id)), ...more });
}

const repeat = (count, ways) => Array.from({ length: count }, (_, at) => ways(at)).join(" ");

describe("nested blocks", () => {
	const twice = agent("a", { retry: retry(2) });
	const fan = (items, more) => block("each", "fan", { items, max: 5, body: sequence("", twice), ...more });
	const parallel = block("p", "parallel", { branches: [twice, agent("b")] });
	const choice = block("c", "choice", {
		cases: [{ nodes: [twice] }],
		otherwise: [task("t", "command", { timeoutMs: 3_605_000 })],
	});

	test.each([
		["one agent", agent("a"), "≤ 1 turn · ≤ 1m"],
		["retries and their backoff", agent("a", { retry: retry(3, 10_000) }), "≤ 3 turns · ≤ 3m30s"],
		["a commit", task("c", "commit"), "no turns"],
		["a question", task("q", "question"), "a person's answer"],
		["a question with a timeout", task("q", "question", { timeoutMs: 1500 }), "≤ 2s"],
		["a choice, each measure by itself", choice, "≤ 2 turns · ≤ 1h5s"],
		["parallel branches", parallel, "≤ 3 turns · ≤ 2m"],
		["a fan, in waves", fan({ ref: {} }, { width: 2 }), "≤ 10 turns · ≤ 6m"],
		["a fan of a known list", fan({ value: [1, 2] }, { width: 1 }), "≤ 4 turns · ≤ 4m"],
		[
			"a loop that asks",
			block("l", "loop", { max: 800, body: sequence("", twice, task("q", "question")) }),
			"≤ 1600 turns · ≤ 26h40m + a person's answer",
		],
		["no timeout", sequence("s", task("f", "function"), twice), "≤ 2 turns · unbounded time (s/f has no timeout)"],
	])("%s", (_, node, text) => expect(printed(sequence("root", node))).toBe(text));

	test("a limit on active time bounds all but the time of a question", () => {
		expect(printed(sequence("root", task("f", "function")), { activeMs: 5000 })).toBe("≤ 5s");
		expect(printed(sequence("root", task("q", "question", { timeoutMs: MINUTE })), { activeMs: 5000 })).toBe("≤ 1m");
	});
});

describe("graphs", () => {
	const turns = (root, limits = {}) => boundOf({ name: "p", root, limits: limitsOf(limits) }).turns.most;

	test.each([
		["only the dearest case counts", "a>b|c b>d c>e e>d", {}, 4],
		["branches that meet in one step run the node once", "a>b,c b>d c>d", {}, 4],
		["and twice when they come in different steps", "a>b,d b>d", {}, 4],
		["a join runs it once", "a>b,c c>e b+e>d", {}, 5],
		["a cycle has its steps", "write>review review>write|.", { steps: 10 }, 10],
		["one branch of a cycle runs in each lap", "pick>a|b|c|. a>pick b>pick c>pick", { steps: 20 }, 20],
		["a wide cycle has its width", "plan>a,b,c a+b+c>judge judge>plan|.", { steps: 9 }, 15],
		["two cycles share the steps", "a>b b>a|c c>d d>c|.", { steps: 12 }, 12],
		["a limit too high to walk is still shared out", "write>review review>write|.", { steps: 1e6 }, 1e6],
		["a chain ends at the last step", "a>b b>c c>d", { steps: 2 }, 2],
		["attempts bound anything", "a>b b>a", { attempts: 7 }, 7],
	])("in lockstep, %s", (_, ways, limits, most) => expect(turns(graph("lockstep", ways), limits)).toBe(most));

	test.each([
		["a node that is reached twice runs twice", "a>b,c b>d c>d", [], 5],
		["unless a join guards it", "a>b,c b>d c>d b+c>d", [], 4],
		["a cap ends a cycle, and what follows runs once", "fix>test test>fix|ship", [capped("fix", 3)], 7],
		["so does a stand-in", "fix>test test>fix|. sorry>.", [capped("fix", 3, "sorry")], 7],
		["two caps can stand in for each other", "a>a b>b", [capped("a", 2, "b"), capped("b", 3, "a")], 5],
		["a cycle with no agent in it costs no turn", "ask>ask|work", [task("ask", "question")], 1],
	])("in an eager graph, %s", (_, ways, nodes, most) => expect(turns(graph("eager", ways, nodes))).toBe(most));

	test("a quorum fires once for every so many arrivals", () => {
		const joins = (quorum) => ({ joins: [{ from: ["b", "c", "d", "e"], to: ["z"], quorum }] });
		const wide = (quorum) => turns(graph("eager", "a>b,c,d,e b>z c>z d>z e>z", [], joins(quorum)));
		expect([1, 2, 3].map(wide)).toEqual([9, 7, 6]);
	});

	test("a cycle that nothing limits is named", () => {
		expect(printed(graph("lockstep", "s>a a>b b>c|. c>a"))).toBe("unbounded (cycle a → b → c → a)");
		expect(printed(graph("eager", "a>b b>a c>a", [capped("a", 2, "c")]), { activeMs: MINUTE })).toBe(
			"unbounded turns (cycle c → a → c) · ≤ 1m",
		);
		expect(printed(graph("eager", "tick>tick,work", [task("tick", "set")]))).toBe("unbounded (cycle tick → tick)");
	});

	test("a callee has its own limits, and its cycle is named by address", () => {
		const calling = (limits) =>
			graph("eager", "g>g", [{ ...graph("eager", "a>a", [], { limits }), visits: { max: 2 } }]);
		expect(printed(calling(limitsOf({ attempts: 3 })))).toBe("≤ 6 turns · ≤ 6m");
		expect(printed(calling([]))).toBe("unbounded (cycle g/a → g/a)");
	});

	test.each(["lockstep", "eager"])("a chain of 10,000 choices is exact when %s", (pace) => {
		const ways = repeat(10_000, (at) => `n${at}>l${at}|r${at} l${at}>n${at + 1} r${at}>n${at + 1}`);
		expect(turns(graph(pace, ways))).toBe(20_001);
	});
});

/** The plan's own limit on attempts would hide the rest of the reckoning, so it is lifted wherever something else holds. */
function loosened(plan, steps) {
	const limits = [{ name: "maxSteps", of: "steps", max: steps, code: "MAX_STEPS" }, ...plan.limits];
	const loose = { ...plan, limits: limits.filter(({ of }) => of !== "attempts") };
	const bound = boundOf(loose).turns.most;
	// A run that passes its bound must still end.
	return bound === Infinity ? undefined : { bound, plan: { ...plan, limits: limits.map(roomFor(bound)) } };
}

const roomFor = (bound) => (limit) =>
	limit.of === "attempts" ? { ...limit, max: Math.min(400, 4 * bound + 60) } : limit;

/** Every task becomes an agent, so that any visit that the bound overlooks counts. */
function allAgents(generated) {
	const plan = JSON.parse(JSON.stringify(generated));
	for (const { node } of nodesOf(plan)) {
		if (["set", "function", "command", "question"].includes(node.body.kind))
			Object.assign(node, { body: AGENT, retry: undefined });
	}
	return plan;
}

test.each(["lockstep", "eager", "nested"])("no run of a %s plan takes more turns than its bound", async (pace) => {
	const steps = pace === "lockstep" ? fc.option(fc.integer({ min: 1, max: 9 }), { nil: undefined }) : fc.constant();
	let reached = 0;
	const property = fc.property(plans(pace), fc.boolean(), steps, fc.nat(), (generated, isDense, steps, seed) => {
		const given = isDense ? allAgents(generated) : generated;
		const { plan, bound } = loosened(given, steps) ?? { plan: given, bound: boundOf(given).turns.most };
		const agents = new Set(agentsOf(plan).map(({ address }) => address));
		const run = playOut(Simulation.of(plan), seed, shuffled(seed));
		const turns = run.events("attempt_started").filter(({ visit }) => agents.has(addressOfVisit(visit))).length;
		expect(turns).toBeLessThanOrEqual(bound);
		if (turns === bound && turns > 1) reached += 1;
	});
	await fc.assert(property, { seed: 4, numRuns: 300 });
	expect(reached, "some runs reach their bound").toBeGreaterThan(0);
});

/** Small graphs of agents with arrows in any direction, where each agent's output picks its case. */
function tangles(pace) {
	const ids = ["a", "b", "c", "d", "e"];
	const some = (maxLength) => fc.uniqueArray(fc.constantFrom(...ids), { maxLength });
	const cap = fc.record({ max: fc.integer({ min: 1, max: 3 }), to: fc.constantFrom({ end: "branch" }, ...ids) });
	const quorum = fc.constantFrom("no join", "no join", "no join", undefined, 2);
	const spec = fc.tuple(some(1), some(2), some(2), fc.option(cap, { nil: undefined, freq: 3 }), quorum);
	return fc.tuple(...ids.map(() => spec)).map((specs) => {
		const each = (make) => specs.flatMap((spec, at) => make(ids[at], ...spec));
		const writes = (id) => [{ path: [id], mode: "overwrite", value: outputAt() }];
		const body = {
			...{ kind: "graph", pace, entry: ["a"], state: { initial: {}, reducers: {} }, result: literal(0), joins: [] },
			nodes: each((id, _, __, ___, cap) =>
				agent(id, { writes: writes(id), visits: pace === "eager" ? cap : undefined }),
			),
			edges: each((from, to) => ({ from, to: pace === "eager" ? to.filter((id) => id > from) : [] })),
			routes: each((from, _, to, otherwise) => ({
				from,
				cases: [{ when: apply("eq", stateAt([from]), literal(0)), to }],
				otherwise,
			})),
		};
		const sourcesOf = (id) => [...new Set(linksOf(body).flatMap(({ from, to }) => (to === id ? from : [])))];
		const joins = each((id, edge, to, _, __, quorum) => {
			if (quorum === "no join") return [];
			return pace === "eager"
				? { from: sourcesOf(id), to: [id], quorum }
				: { from: [...new Set([id, ...to])], to: edge };
		});
		return { id: "g", body: { ...body, joins: joins.filter(({ from }) => from.length > 0) } };
	});
}

test.each(["lockstep", "eager"])("nor does a run of a %s graph that is full of cycles", async (pace) => {
	let reached = 0;
	const property = fc.property(tangles(pace), fc.integer({ min: 1, max: 12 }), fc.nat(), (root, steps, seed) => {
		const plan = { name: "tangle", root, limits: limitsOf(pace === "lockstep" ? { steps } : {}) };
		const bound = boundOf(plan).turns.most;
		fc.pre(bound < Infinity);
		const run = Simulation.of(plan);
		let turns = 0;
		for (let working = run.working; working.length > 0 && turns <= bound; working = run.working) {
			run.finish(working[luck(seed, turns) % working.length], luck(turns++, seed) % 2);
		}
		expect(turns).toBeLessThanOrEqual(bound);
		if (turns === bound && turns > 5) reached += 1;
	});
	await fc.assert(property, { seed: 4, numRuns: 300 });
	expect(reached, "some runs reach their bound").toBeGreaterThan(0);
});
