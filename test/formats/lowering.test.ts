import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { mutates } from "../../src/agent-tools.ts";
import { END } from "../../src/plan/plan.ts";
import { agentsOf } from "../../src/plan/walk.ts";
import { agent, edge, human, planOf, set } from "../support/graphs.ts";
import { Simulation } from "../support/simulation.ts";
import { compileText } from "./files.ts";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const taskOf = (node, graph = {}) => planOf({ nodes: { a: node }, ...graph }).root.body.nodes[0].body;

describe("an agent's message", () => {
	const message = (fields, initialState = {}) =>
		Simulation.of({ initialState, nodes: { a: agent(fields) } }).prompt("a#1");

	test("placeholders are filled once, and other braces are left alone", () => {
		const state = { s: "{{n}}", n: null, o: { k: [1] } };
		expect(message({ prompt: '{{ s }}|{{n}}|{{gone}}|{{o . k}}|{{{n}}}|{{}}|{"a":{"b":1}}' }, state)).toBe(
			'{{n}}|null||[\n  1\n]|{null}|{{}}|{"a":{"b":1}}',
		);
	});

	test("reads leave out what is missing or templated, and come before the instruction", () => {
		const fields = { prompt: "Use {{t}}.", reads: ["t", "gone", "x.y"], response: { format: "json" } };
		expect(message(fields, { t: "this", x: { y: 1 } })).toBe(
			'Use this.\n\nSelected shared state, by path:\n{\n  "x.y": 1\n}\n\nReply with one valid JSON value and nothing else.',
		);
	});

	test("there is no heading when nothing is present", () => {
		expect(message({ reads: ["gone"] })).toBe("Work.");
	});

	test("a schema names its tool", () => {
		expect(message({ response: { schema: false } })).toMatch(/^Work\.\n\n.*pi_graph_node_output/);
	});
});

describe("defaults", () => {
	const bare = { type: "agent", prompt: "Work.", description: "Checks sums.", purpose: "reviewer" };
	const loads = (on) => ({ extensions: false, skills: on, promptTemplates: on, contextFiles: on });

	test("the current dialect has a thread and the host's tools", () => {
		expect(taskOf(bare)).toEqual({
			kind: "agent",
			prompt: { value: "Work." },
			thread: "a",
			loads: loads(true),
			response: { as: "text", maxBytes: 65_536 },
			caps: {},
		});
	});

	test.each([
		["routes", {}, { routes: [] }],
		["the graph's maxTokens", {}, { limits: { maxTokens: 9 } }],
		["a node's maxTokens", { limits: { maxTokens: 9 } }, {}],
	])("%s selects the old dialect", (_, fields, graph) => {
		const task = taskOf({ ...bare, ...fields }, graph);
		expect(task).toMatchObject({ thread: undefined, tools: ["read", "bash", "edit", "write"], loads: loads(false) });
		expect(JSON.stringify(task.system)).toMatch(/Checks sums\..*reviewer/);
	});

	test("a read-only agent does not mutate, and no agent gets the graph tools", () => {
		expect(mutates(taskOf({ ...bare, readOnly: true }))).toBe(false);
		expect(taskOf(agent({ tools: ["pi_graph_run", "ls"] })).tools).toEqual(["ls"]);
	});

	test("an artifact's media type follows its format", () => {
		const typeOf = (fields) =>
			planOf({ nodes: { a: agent({ response: { storage: "artifact", ...fields } }) } }).root.body.nodes[0].artifact
				.mediaType;
		expect([{}, { format: "json" }, { schema: true }].map(typeOf)).toEqual([
			"text/plain",
			"application/json",
			"application/json",
		]);
	});

	test("a compact message is labelled by the prompt's first line, within 512 bytes", () => {
		const { capture } = taskOf(agent({ prompt: `\n ${"é".repeat(300)}\nMore.`, context: { mode: "shared" } })).channel;
		expect(capture).toEqual({ of: "pointer", label: "é".repeat(256), path: ["outputs", "a"] });
	});

	test("a question waits to be answered only with pause", () => {
		expect(taskOf(human(undefined))).toEqual({
			kind: "question",
			form: "input",
			prompt: { value: "Well?" },
			waitCounts: true,
		});
		expect(taskOf(human("confirm", { pause: true })).deferred).toBe(true);
	});

	test("only mutations are confirmed, and in the old dialect the project's file too", () => {
		const policyOf = (graph) => planOf({ nodes: { a: agent() }, policy: undefined, ...graph }).policy;
		const policy = { headless: false, headlessMutations: false, confirmProjectFile: false, confirmMutations: true };
		expect([policyOf({}), policyOf({ routes: [] })]).toEqual([policy, { ...policy, confirmProjectFile: true }]);
	});
});

test("every run-wide limit is listed, and is off unless given", () => {
	const statePolicy = { paths: { "x.y": { maxBytes: 9 } } };
	const { limits } = planOf({ nodes: { a: agent() }, limits: { maxCostUsd: 0 }, statePolicy });
	expect(limits.map(({ name, max }) => (max === undefined ? name : `${name}=${max}`)).join(" ")).toBe(
		"maxSteps maxNodeRuns maxConcurrency maxCostUsd=0 maxTokens timeoutMs maxStateBytes maxPromptBytes statePolicy.x.y=9",
	);
});

test("only distinct sources make a join", () => {
	const edges = [edge(["a", "a"], "b"), edge(["a", "b"], "__end__")];
	expect(planOf({ nodes: { a: agent(), b: agent() }, edges }).root.body).toMatchObject({
		edges: [{ from: "a", to: ["b"] }],
		joins: [{ from: ["a", "b"], to: [END] }],
	});
});

test("a channel keeps the smallest number of messages that any node asks for", () => {
	const keeping = (maxStoredMessages) => agent({ context: { mode: "shared", maxStoredMessages } });
	expect(planOf({ nodes: { a: keeping(5), b: keeping(3), c: keeping(undefined) } }).root.body.state).toEqual({
		initial: {},
		reducers: { messages: "concat" },
		bounded: [{ path: ["messages"], max: 3 }],
	});
});

test.each([
	[{ result: null, report: 1 }, undefined, { result: null }],
	[{ report: 1, outputs: { a: 1 } }, undefined, { report: 1 }],
	[{ outputs: { a: 1 } }, undefined, { outputs: { a: 1 } }],
	[{ outputs: { a: 1, b: 2 } }, undefined, { inventory: expect.arrayContaining([{ path: "outputs.b", bytes: 1 }]) }],
	[{ a: { b: 1, c: 2 }, result: 3 }, { paths: ["a.b", "gone"] }, { a: { b: 1 } }],
	[{ report: 1 }, { includeState: true }, { report: 1, state: { report: 1, x: 0, input: {} } }],
])("the result of %j under %j", (initialState, result, expected) => {
	expect(Simulation.of({ initialState, result, nodes: { a: set("x", 0) } }).outcome.result).toEqual(expected);
});

test("the manual's example has no fault", () => {
	expect(compileText(/```json\n(.*?)```/s.exec(read("docs/json-graphs.md"))[1]).diagnostics).toEqual([]);
});

describe("the shipped review loop", () => {
	const { plan, diagnostics } = compileText(read("graphs/research-write-review.json"));
	const script = JSON.parse(read("graphs/demo/script.json"));
	const play = (answers) => Simulation.of(plan, { input: JSON.parse(read("graphs/demo/input.json")) }).play(answers);

	test("has no warning, changes no file and needs nobody", () => {
		expect([diagnostics, agentsOf(plan).filter(({ task }) => mutates(task)), plan.policy.headless]).toEqual([
			[],
			[],
			true,
		]);
	});

	test("sends the demo's first draft back with the review, and approves the second", () => {
		const run = play(script);
		expect(run.prompt("writer#2")).toContain(script.reviewer[0].issues[0]);
		expect(run.outcome.result).toEqual({ verdict: "approved", rounds: 2, draft: script.writer[1] });
	});

	test("hands over its third draft within its limits when none is approved", () => {
		const [rejection] = script.reviewer;
		expect(play({ writer: ["1", "2", "3"], reviewer: rejection }).outcome).toMatchObject({
			status: "completed",
			result: { verdict: "not approved", rounds: 3, draft: "3", openIssues: rejection.issues },
		});
	});
});

test("other people's graphs compile with no diagnostic", ({ skip }) => {
	const corpus = new URL("../../../shared/corpus/json-graph/", import.meta.url);
	skip(!existsSync(corpus), "the corpus is not here");
	const files = readdirSync(corpus, { recursive: true }).filter((file) => file.endsWith(".json"));
	expect(files.length).toBeGreaterThan(0);
	for (const file of files) {
		const { plan, diagnostics } = compileText(readFileSync(new URL(file, corpus), "utf8"));
		expect({ file, diagnostics, hasPlan: plan !== undefined }).toEqual({ file, diagnostics: [], hasPlan: true });
	}
});
