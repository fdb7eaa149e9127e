import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Store } from "../../src/engine/store.ts";
import { agent, edge, set, when } from "../support/graphs.ts";
import { Simulation } from "../support/simulation.ts";

/** Two nodes of one step write `x`, and the later one finishes first. */
function twoWrites(reducer, old, [first, second]) {
	const run = Simulation.of({
		entry: ["a", "b"],
		initialState: { x: old },
		reducers: reducer && { x: reducer },
		nodes: { a: agent({ output: "x" }), b: agent({ output: "x" }) },
	});
	return run.finish("b#1", second).finish("a#1", first);
}

describe("reducers", () => {
	test.each([
		["replace", 0, [1, 2], 2],
		["append", undefined, [[1], 2], [[1], 2]],
		["append", "old", [1, 2], ["old", 1, 2]],
		["concat", [0], [[1, [2]], 3], [0, 1, [2], 3]],
		["collect", [0], [1, 2], [1, 2]],
		["merge", { a: { p: 1 }, l: [1] }, [{ a: { q: 2 }, l: [2] }, { a: { p: null } }], { a: { p: null, q: 2 }, l: [2] }],
		["sum", 1, [2, 3], 6],
		["min", undefined, [2, 3], 2],
		["max", 9, [2, 3], 9],
	])("%s on %j with %j gives %j", (reducer, old, writes, expected) => {
		expect(twoWrites(reducer, old, writes).values.x).toEqual(expected);
	});

	test.each([
		[undefined, 0, [1, 1], "STATE_CONFLICT", /a#1 and b#1 wrote x/],
		["sum", 0, [1, "2"], "STATE_WRITE", /needs a number, and b#1 wrote a string/],
		["sum", 0, [1e308, 1e308], "STATE_WRITE", /out of range/],
		["merge", null, [{}, {}], "STATE_WRITE", /the state holds null/],
	])("%s on %j with %j fails the run and commits nothing", (reducer, old, writes, code, message) => {
		const run = twoWrites(reducer, old, writes);
		expect(run.outcome.failure).toMatchObject({ code, message: expect.stringMatching(message) });
		expect(run.values.x).toEqual(old);
	});
});

describe("set nodes", () => {
	const assigning = (initialState, assign, rest = {}) =>
		Simulation.of({ initialState, nodes: { s: { type: "set", assign } }, ...rest });

	test("every assignment reads the starting state", () => {
		const assign = [
			{ path: "a", from: "b" },
			{ path: "b", from: "a" },
			{ path: "c.d", template: "{{a}} {{ gone }}{{b}}" },
		];
		expect(assigning({ a: "one", b: [2] }, assign).values).toMatchObject({
			a: [2],
			b: "one",
			c: { d: "one [\n  2\n]" },
		});
	});

	test("overwrite bypasses the reducer, and unset takes an absent path too", () => {
		const assign = [
			{ path: "list", mode: "overwrite", value: [9] },
			{ path: "old", mode: "unset" },
			{ path: "never.there", mode: "unset" },
		];
		const { values } = assigning({ list: [1], old: 1 }, assign, { reducers: { list: "append" } });
		expect(values).toEqual({ list: [9], input: {} });
	});

	test.each([
		["a missing source", [{ path: "a", from: "gone" }], "SET_NODE_ERROR"],
		["a write through null", [{ path: "none.a", value: 1 }], "STATE_WRITE"],
		[
			"a path with its ancestor",
			[
				{ path: "a.b", value: 1 },
				{ path: "a", value: {} },
			],
			"STATE_CONFLICT",
		],
	])("%s fails", (_, assign, code) => {
		expect(assigning({ none: null }, assign).outcome.failure.code).toBe(code);
	});

	test("a copy does not follow its source as that grows", () => {
		const run = Simulation.of({
			reducers: { list: "append" },
			nodes: {
				one: set("list", 1),
				copy: { type: "set", assign: [{ path: "kept", from: "list" }] },
				two: set("list", 2),
			},
			edges: [edge("one", "copy"), edge("copy", "two")],
		});
		expect(run.values).toMatchObject({ kept: [1], list: [1, 2] });
		expect(run.state.launch.plan.root.body.state.initial).toEqual({});
	});

	test("the caller's input is merged deeply under input", () => {
		const graph = { initialState: { input: { o: { a: 1, b: 1 } } }, nodes: { s: set("x", 1) } };
		expect(Simulation.of(graph, { input: { o: { b: 2 } } }).values.input).toEqual({ o: { a: 1, b: 2 } });
	});
});

describe("channels", () => {
	const shared = (context = {}, fields = {}) => agent({ context: { mode: "shared", ...context }, ...fields });
	const said = (content) => ({ said: [{ role: "assistant", content }] });

	test("a pointer shows its value, unless the reader has it already or it has changed", () => {
		const run = Simulation.of({
			nodes: {
				a: shared({}, { description: "The facts", output: "facts" }),
				b: shared(),
				c: shared({}, { prompt: "Given {{facts}}" }),
				spoil: set("facts", "other"),
				d: shared(),
			},
			edges: [edge("a", "b"), edge("b", "c"), edge("c", "spoil"), edge("spoil", "d")],
		}).play({ a: "SECRET" });
		expect(run.prompt("b#1")).toBe("Shared conversation so far:\n\n[assistant · a]\nThe facts\nSECRET\n\nWork.");
		expect(run.prompt("c#1").match(/SECRET/g)).toHaveLength(1);
		expect(run.prompt("d#1")).toMatch(/facts is unavailable/);
	});

	test("messages are cut, kept and shown newest first within their bounds", () => {
		const context = { capture: "assistant-only", maxMessageBytes: 41, maxStoredMessages: 3, maxPromptBytes: 120 };
		const run = Simulation.of({ nodes: { a: shared(context) }, edges: [when("a", ["outputs.a", "ne", "5"], "a")] });
		for (const lap of [1, 2, 3, 4, 5]) run.finish(`a#${lap}`, `${lap}`, said(`${lap}${"é".repeat(30)}`));
		expect(run.values.messages.map(({ content }) => content)).toEqual([3, 4, 5].map((lap) => lap + "é".repeat(20)));
		const transcript = run.prompt("a#5").replace("\n\nWork.", "");
		expect(Buffer.byteLength(transcript)).toBeLessThanOrEqual(120);
		expect(transcript).toMatch(/\n…é+\n\n\[assistant · a\]\n4é{20}$/);
	});

	test("full capture keeps the prompt and all that was said", () => {
		const run = Simulation.of({ nodes: { a: shared({ capture: "full" }) } });
		run.finish("a#1", "done", { said: [{ role: "tool", name: "read", content: "text" }] });
		expect(run.values.messages).toMatchObject([
			{ role: "user", content: "Work.", nodeId: "a" },
			{ role: "tool", name: "read", content: "text" },
		]);
	});

	test("a channel that holds something else fails the node before any model is called", () => {
		const run = Simulation.of({ initialState: { messages: [{ role: "king", content: "" }] }, nodes: { a: shared() } });
		expect([run.outcome.failure.code, run.working]).toEqual(["SHARED_CONTEXT_INVALID", []]);
	});
});

test("the store knows its size after any writes, and never changes a value that it was given or gave away", async () => {
	const key = fc.constantFrom("a", "b", "é");
	const path = fc.array(key, { minLength: 1, maxLength: 3 });
	const value = fc.letrec((tie) => ({
		json: fc.oneof(
			{ maxDepth: 3 },
			fc.string({ unit: "binary" }),
			fc.integer(),
			fc.array(tie("json")),
			fc.dictionary(key, tie("json")),
		),
	})).json;
	const how = fc.constantFrom("replace", "append", "concat", "collect", "merge", "unset", "take");
	const writes = fc.array(fc.record({ how, path, values: fc.array(value, { minLength: 1, maxLength: 2 }) }), {
		maxLength: 25,
	});
	const property = fc.property(writes, (steps) => {
		const store = new Store({});
		const outside = [[steps, JSON.stringify(steps)]];
		for (const { how, path, values } of steps) {
			if (how === "take") outside.push([store.take(path), JSON.stringify(store.peek(path))]);
			else store.apply(path, how, values);
			expect(store.bytes([])).toBe(Buffer.byteLength(JSON.stringify(store.peek([]))));
		}
		for (const [kept, text] of outside) expect(JSON.stringify(kept)).toBe(text);
	});
	await fc.assert(property, { seed: 1, numRuns: 300 });
});
