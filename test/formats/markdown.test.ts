import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { expandPromptTemplate } from "../../node_modules/@earendil-works/pi-coding-agent/dist/core/prompt-templates.js";
import { evaluate } from "../../src/engine/evaluate.ts";
import { filledTemplate } from "../../src/formats/markdown/template-text.ts";
import { literal } from "../../src/plan/expr.ts";
import { Simulation } from "../support/simulation.ts";
import { compileText, file, planOf } from "./markdown-files.ts";

const start = (nodes, input = {}, top = "") => Simulation.of(planOf(nodes, top), { input });
const nodeOf = (node, top?) => planOf({ a: `${node}, next: done` }, top).root.body.nodes[0];
const marks = { yes: "set: [], next: done", no: "set: [], next: done" };

/** Ends the one attempt that is under way. */
function reply(run, output, verdict?) {
	expect(run.working).toHaveLength(1);
	return run.finish(run.working[0], output, { verdict });
}

describe("shorthand", () => {
	const expanded = (chain) => compileText(file(chain, "description: d")).expanded;

	test("expands to the long form, which compiles to the same plan", () => {
		const chain = "c -> d @4>done ?unchanged=fail ?changed=c -> fail";
		const nodes = {
			c: { template: "c", next: "d" },
			d: { template: "d", limit: 4, onLimit: "done", on: { unchanged: "fail", changed: "c" } },
		};
		expect(expanded(chain)).toEqual({ budget: 30, description: "d", graph: { entry: "c", nodes } });
		const long = compileText(`---\n${JSON.stringify(expanded(chain))}\n---\n`);
		expect(long.plan).toEqual(planOf(chain, "description: d"));
		expect(long.expanded).toBeUndefined();
	});

	test("a cap after a route belongs to its target, and wins", () => {
		const { a } = expanded("a@9>done->b?changed=a@2>fail?unchanged=done->done").graph.nodes;
		expect(a).toEqual({ template: "a", limit: 2, onLimit: "fail", next: "b" });
	});

	test("the node after a group waits for all of it", () => {
		const run = start("a -> parallel(b, c) -> d -> done").play();
		expect([run.route, run.outcome.status]).toEqual([["a", "b", "c", "d"], "completed"]);
	});

	test("a template that is routed on pass and fail is asked for its verdict, and fails without one", () => {
		const run = start("a -> b@3>fail ?pass=c ?fail=a -> c -> done");
		run.play({ b: ["VERDICT: pass? No.\nVERDICT: fail", "I forgot.", "**Verdict:** PASS"] });
		expect(run.route).toEqual(["a", "b", "a", "b", "a", "b", "c"]);
		expect(run.prompt("b#1")).toMatch(/^Do b\.\n\nEnd your reply with .*VERDICT: pass/);
	});
});

test("a template's arguments are put in exactly as Pi does it", async () => {
	const joined = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 9 }).map((all) => all.join(""));
	const body = joined(
		..."$1 $2 $0 $10 $@ $ARGUMENTS $ { } x 3 :- @".split(" "),
		..."1:-one|0:-zero|3:-$1|@:-all|ARGUMENTS:-|@:0|@:2|@:2:1|@:1:0|@:9:2|1".split("|").map((inner) => `\${${inner}}`),
	);
	const args = joined("a", "b c", " ", "\n", '"', "'", '""', "\\", "$1", "$&");
	const agrees = fc.property(body, args, (content, given) => {
		const ours = evaluate(filledTemplate(content, literal(given)), () => undefined);
		expect(ours).toBe(expandPromptTemplate(`/t ${given}`, [{ name: "t", content }]));
	});
	await fc.assert(agrees, { seed: 1, numRuns: 1500 });
});

test("placeholders give text, JSON or nothing, once, and braces can be escaped", () => {
	const task = "{input.s}|{input.none}|{input.nil}|{input.no}|{input.list}|{{{input.n}}}|{{x}}|}";
	const input = { s: "{input.n}", nil: null, no: false, list: [1], n: 0 };
	const run = start({ a: `agent: auditor, task: '${task}', next: done` }, input);
	expect(run.prompt("a#1")).toBe("{input.n}|||false|[\n  1\n]|{0}|{x}|}");
});

test("reads follow the prompt, without what it shows already", () => {
	const node = "template: draft, args: '{input.a}', reads: [input.a, input.b, input.c], next: done";
	expect(start({ a: node }, { a: "this", b: 2 }).prompt("a#1")).toBe(
		'Draft this.\n\nSelected shared state, by path:\n{\n  "input.b": 2\n}',
	);
});

test.each([
	["{path: input.v, op: truthy}", [1, [0], { a: 0 }], [0, "", [], {}, null]],
	["{path: input.v, op: includes, value: a}", ["cat", ["a"]], [{ a: 1 }, ["cat"]]],
	["{path: input.v, op: matches, pattern: '^b', flags: im}", ["a\nB"], ["ab", 1, `${"a".repeat(65_536)}\nb`]],
	["{not: {any: [{path: input.v, op: gt, value: 1}, {path: input.v, op: eq, value: x}]}}", [1, "2"], [2, "x"]],
])("the condition %s", (condition, passing, failing) => {
	const nodes = { a: `set: [], when: [{if: ${condition}, to: yes}], on: {ok: no}`, ...marks };
	const taken = [...passing, ...failing].map((v) => start(nodes, { v }).play().route[1]);
	expect(taken).toEqual([...passing.map(() => "yes"), ...failing.map(() => "no")]);
});

describe("verdicts", () => {
	test.each([
		["Status: GOOD", "yes"],
		["status: BAD", "no"],
		["status: SO-SO", undefined],
		["Nothing.", undefined],
	])("a sentinel reads %j", (text, taken) => {
		const sentinel = "{pattern: 'status: (?<verdict>\\S+)', flags: i, verdicts: {GOOD: good, BAD: bad}}";
		const a = `template: b, sentinel: ${sentinel}, on: {good: yes, bad: no, unmatched: fail}`;
		expect(start({ a, ...marks }).play({ a: text }).route[1]).toBe(taken);
	});

	test.each([
		["contract: {type: object},", { verdict: "good" }, "yes"],
		["contract: {type: object},", { verdict: 1 }, "no"],
		["", { verdict: "good" }, "no"],
	])("an agent with %j that gives %j", (contract, output, taken) => {
		const a = `agent: auditor, ${contract} on: {good: yes, pass: no}`;
		expect(start({ a, ...marks }).play({ a: output }).route).toEqual(["a", taken]);
	});

	test("questions give confirmed, the option's id, and answered", () => {
		const run = start({
			a: "human: 'Go, {input.who}?', kind: confirm, on: {confirmed: b, declined: fail}",
			b: "human: Which?, kind: choice, options: [{id: l, label: Left}, {id: r, label: Right}], on: {l: fail, r: c}",
			c: "human: Why?, kind: text, output: why, on: {answered: done}",
		});
		run.answer("CONFIRMED").answer("r");
		expect(() => run.answer(" ")).toThrow("stays open");
		expect([run.answer("So.").outcome.status, run.values]).toEqual(["completed", { input: {}, why: "So." }]);
	});
});

test("writes merge, overwrite, unset and add, and a failed run still gives its result", () => {
	const initial = "{path: m, op: set, value: {a: 1}}, {path: o, op: set, value: {a: 1}}, {path: u, op: set, value: 1}";
	const nodes = {
		s: `set: [${initial}, {path: n, op: increment}, {path: n, op: increment, by: 2}], next: m`,
		m: "agent: auditor, output: m, next: o",
		o: "agent: auditor, output: o, writeMode: overwrite, next: u",
		u: "agent: auditor, output: u, writeMode: unset, next: fail",
	};
	const { outcome } = start(nodes, {}, "result: {paths: [m, o.b, o.a, u, n]}").play({ m: { b: 2 }, o: { b: 2 } });
	expect(outcome).toMatchObject({ status: "failed", failure: { code: "RUN-NODE-FAILED" } });
	expect(outcome.result).toEqual({ m: { a: 1, b: 2 }, o: { b: 2 }, n: 3 });
});

test("a limit sends the next visit to onLimit, and the budget ends a run", () => {
	const nodes = { a: "command: [ls], limit: 2, onLimit: b, on: {pass: done, fail: a}", b: "set: [], next: done" };
	const failTwice = (top) => reply(reply(start(nodes, {}, top), "", "fail"), "", "fail").play();
	expect(failTwice("").route).toEqual(["a", "a", "b"]);
	expect(failTwice("budget: 2").outcome.failure.code).toBe("RUN-BUDGET-EXCEEDED");
});

test.each([
	["continue", ["a", "yes"]],
	["{route: no}", ["a", "no"]],
	["fail", ["a"]],
])("onError: %s", (policy, route) => {
	const nodes = {
		s: "set: [], on: {ok: a}, default: no",
		a: `agent: auditor, onError: ${policy}, next: yes`,
		...marks,
	};
	expect(start(nodes).fail("a#1").play().route.slice(1)).toEqual(route);
});

test.each([
	["all", 1],
	["any", 3],
	["{quorum: 2}", 1],
])("join: %s of three fires %i times", (join, times) => {
	const branch = "set: [], next: j";
	const nodes = { a: "set: [], next: [x, y, z]", x: branch, y: branch, z: branch };
	const run = start(
		{ ...nodes, j: `join: ${join}, human: Well?, kind: confirm, next: done` },
		{},
		"mode: orchestrated",
	);
	expect(run.play().route.filter((id) => id === "j")).toHaveLength(times);
});

test("forEach gives a list, and one failing command makes the verdict fail", () => {
	const a = "command: [cat, '{item.f}'], forEach: {in: input.files, max: 2}, output: all, on: {pass: yes, fail: no}";
	const run = start({ a, ...marks }, { files: [{ f: "x y" }, { f: "z" }] });
	reply(reply(run, "1", "fail"), "2", "pass").play();
	expect([run.route.at(-1), run.values.all]).toEqual(["no", ["1", "2"]]);
	expect(JSON.stringify(run.events("attempt_started"))).toContain('["cat","x y"]');
});

test("a call gives the other graph's result", () => {
	const run = start({ c: "call: inner, input: input.topic, output: got, on: {pass: done}" }, { topic: "Owls" });
	expect(run.prompt("c#1/a#1")).toBe("Owls");
	expect([reply(run, 7).play().outcome.status, run.values.got]).toEqual(["completed", { x: 7 }]);
});

describe("lowering", () => {
	test("an agent takes its definition, and the node's thinking and tools win", () => {
		expect(nodeOf("agent: auditor, cwd: sub")).toMatchObject({
			timeoutMs: 1_800_000,
			body: { system: literal("You audit."), replacesSystem: true, model: "mock/small", cwdFrom: literal("sub") },
		});
		const { body } = nodeOf("agent: auditor, thinking: low, tools: {allow: []}, worktree: true, cwd: sub");
		expect(body).toMatchObject({ thinking: "low", tools: [], worktree: "keep", cwdFrom: undefined });
	});

	test("extensions load only for a tool that needs them", () => {
		const loads = (tool) => nodeOf(`agent: auditor, tools: {allow: [${tool}]}`).body.loads.extensions;
		expect([loads("bash"), loads("web_search")]).toEqual([false, true]);
	});

	test("a template needs a reply only when something uses it", () => {
		expect(nodeOf("template: b, retry: {attempts: 2}", "collapse: on-back-edge")).toMatchObject({
			body: { session: { collapse: true }, response: { optional: true } },
			retry: { attempts: 2, backoffMs: 500, multiplier: 2 },
			fatalTimeout: "RUN-PEER-UNRESPONSIVE",
		});
		expect(nodeOf("template: b, output: x").body.response.optional).toBeUndefined();
	});

	test("limits have the format's names and defaults", () => {
		const caps = "statePolicy: {paths: [{path: a.b, maxBytes: 2000}, {path: a.b, maxBytes: 3000}]}";
		const plan = planOf("a -> done", `${caps}\nmaxCostUsd: 2\npolicy: {requireInteractive: true}`);
		expect(Object.fromEntries(plan.limits.map(({ name, max }) => [name, max]))).toStrictEqual({
			budget: 30,
			maxConcurrency: 1,
			graphTimeoutMs: undefined,
			maxCostUsd: 2,
			maxPromptBytes: undefined,
			maxStateBytes: 1_048_576,
			"statePolicy.a.b": 2000,
		});
		expect(plan).toMatchObject({ name: "example", policy: { headless: false, code: "RUN-CONFIRMATION-REQUIRED" } });
	});
});

test("the examples in the docs have no diagnostics", () => {
	const page = readFileSync(new URL("../../docs/markdown-graphs.md", import.meta.url), "utf8");
	const examples = page.match(/(?<=```markdown\n)[^`]+/g);
	const templates = { repair: "Repair $@", plan: "Plan", front: "Front", back: "Back", merge: "Merge" };
	expect(examples.map((text) => compileText(text, templates).diagnostics)).toEqual([[], []]);
});

const CORPUS = new URL("../../../shared/corpus/markdown-graph/", import.meta.url);

test.skipIf(!existsSync(CORPUS)).each([
	["fix-until-green", ["W-UNBOUNDED-STATE-PATH", "W-UNBOUNDED-STATE-PATH", "W-UNWRITTEN-PATH"]],
	["release-gate", []],
	["scan-consolidate", []],
])("%s compiles (skipped where the corpus is absent)", (name, codes) => {
	const text = readFileSync(new URL(`${name}.md`, CORPUS), "utf8");
	const templates = Object.fromEntries(text.match(/(?<= template: )\S+/g).map((each) => [each, "Work. $@"]));
	const { plan, diagnostics } = compileText(text, templates);
	expect([plan?.root.body.pace, diagnostics.map(({ code }) => code)]).toEqual(["eager", codes]);
});
