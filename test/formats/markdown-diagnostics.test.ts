import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ERRORS, WARNINGS } from "../../src/formats/markdown/codes.ts";
import { planFaults } from "../../src/plan/check.ts";
import { compileText, faultsOf, file } from "./markdown-files.ts";

const only = (node, top?) => file({ a: node }, top);
const ending = (node, top?) => only(`${node}, next: done`, top);
const run = "command: [ls]";
const top = (keys) => ending(run, keys);
const testing = (condition, more = "") => only(`${run}, ${more} when: [{if: ${condition}, to: fail}], default: done`);
const matching = (pattern, flags = "") =>
	testing(`{path: input.x, op: matches, pattern: '${pattern}', flags: "${flags}"}`);
const judging = (verdict) =>
	`agent: auditor, contract: {type: object, required: [verdict], properties: {verdict: ${verdict}}}`;
const choice = (options) => ending(`human: Which?, kind: choice, options: [${options}]`);
const diamond = (b, c, d = "join: all,") =>
	file({ a: `${run}, next: [b, c]`, b: `${run}, ${b}`, c: `${run}, ${c}`, d: `${run}, ${d} next: done` });
const codesOf = (text) => faultsOf(text).map(({ code }) => code);

/** A code, a file with that fault, the text at its place, and any other codes that come with it. */
const CASES = [
	["E-SOURCE-SYNTAX", "---\nbudget: 1\ngraph: a -> done\n", "---"],
	["E-SOURCE-SYNTAX", "---\ngraph:\n\tentry: a\n---\n", "\tentry"],
	["E-SOURCE-SYNTAX", top("budget: 1\nbudget: 2"), "budget: 2"],
	["E-SOURCE-SHAPE", ending(`${run}, outptu: x`), "outptu"],
	["E-SOURCE-SHAPE", ending(`${run}, output: a-b`), "a-b"],
	["E-SOURCE-SHAPE", ending(`${run}, join: some`), "some"],
	["E-SOURCE-SHAPE", ending("human: Well?"), "human"],
	["E-SOURCE-SHAPE", ending("set: [{path: x, op: set}]"), "{path"],
	["E-SOURCE-SHAPE", ending(`${run}, forEach: {in: input.list, max: 0}`), "0"],
	["E-SOURCE-SHAPE", file({ Big: `${run}, next: done` }), "Big: {"],
	["E-SOURCE-SHAPE", top("mode: parallel"), "parallel"],
	["E-SOURCE-SHAPE", testing("{path: input.x, op: exists, value: 1}"), "1"],
	["E-SOURCE-SHAPE", file("a -> b"), ""],
	["E-SOURCE-SHAPE", file("a => b -> done"), "=> b"],
	["E-SOURCE-SHAPE", file("a -> b -> a -> done"), "a -> done"],
	["E-SOURCE-SHAPE", file("a -> parallel(b) -> c -> done"), ") -> c"],
	["E-SOURCE-SHAPE", file("a ?changed=a ?changed=done -> done"), "changed=done"],
	["E-NO-BUDGET", top("# budget"), "graph:"],
	["E-NO-BUDGET", top("budget: 0"), "0"],
	["E-NUMERIC-RANGE", ending(`${run}, retry: {multiplier: 0.5}`), "0.5"],
	["E-NUMERIC-RANGE", ending("set: [{path: x, op: increment, by: two}]"), "two"],
	["E-NUMERIC-RANGE", top("maxStateBytes: 1023"), "1023"],
	["E-NUMERIC-RANGE", file("a@0>fail -> done"), "@0"],
	["E-NODE-KIND", ending("args: x"), "a: {"],
	["E-NODE-KIND", ending(`${run}, template: a`), "a: {"],
	["E-RESERVED-NODE-ID", file({ a: `${run}, next: done`, done: `${run}, next: fail` }), "done: {"],
	["E-UNKNOWN-NODE", only(`${run}, next: dnoe`), "dnoe"],
	["E-UNKNOWN-NODE", top("").replace("entry: a", "entry: done"), "done"],
	["E-NO-TRANSITION", only(run), "a: {"],
	["E-MULTIPLE-TRANSITIONS", ending(`${run}, default: fail`), "default"],
	["E-NON-STRING-VERDICT-KEY", only("human: Well?, kind: confirm, on: {true: done}"), "true"],
	["E-NON-TOTAL-ROUTING", only(`${run}, on: {pass: done}`), "on:"],
	["E-NON-TOTAL-ROUTING", only(`${run}, when: [{if: {path: input, op: exists}, to: done}]`), "a: {"],
	["E-NON-TOTAL-ROUTING", only(`${judging("{enum: [good, bad]}")}, on: {good: done}`), "on:"],
	["E-NON-TOTAL-ROUTING", file("a ?pass=done -> done"), "a ?pass"],
	["E-OPEN-VERDICT-NO-DEFAULT", only(`${judging("{type: string}")}, on: {good: done}`), "on:"],
	["E-CONTINUE-NOT-UNCONDITIONAL", only(`${run}, onError: continue, default: done`), "onError"],
	["E-MISSING-ONLIMIT", ending(`${run}, limit: 2`), "limit"],
	["E-RESERVED-VERDICT", ending(judging("{enum: [good, fail]}")), "fail]"],
	["E-RESERVED-VERDICT", choice("{id: ok, label: A}, {id: b, label: B}"), "ok"],
	["E-INVALID-CONTRACT", ending(`${run}, contract: {type: string, description: x}`), "description"],
	["E-INVALID-CONTRACT", ending(`${run}, contract: {items: {minimum: low}}`), "low"],
	["E-INVALID-REGEX", matching("("), "'('"],
	["E-INVALID-REGEX", matching("a", "ii"), '"ii"'],
	["E-INVALID-REGEX", matching("a".repeat(513)), "'aa"],
	...["(a)\\1", "a(?=b)", "(?<!a)b", "(a+)+", "(?:a|b)*", "((a*)b){2,}"].map((p) => [
		"E-UNSAFE-REGEX",
		matching(p),
		`'${p}`,
	]),
	[
		"E-SENTINEL-NO-GROUP",
		ending("template: a, sentinel: {pattern: (x), verdicts: {x: y}}"),
		"(x)",
		"W-SENTINEL-VERDICT",
	],
	["E-INTERPOLATION-SYNTAX", ending('template: a, args: "\\t{input} {open"'), '{open"'],
	["E-INTERPOLATION-SYNTAX", ending("command: [awk, '{print $1}']"), "{print"],
	["E-INTERPOLATION-SYNTAX", ending("template: a, args: '{input.0}'"), "{input.0}"],
	["E-SCRIPT-INTERPOLATION", ending("command: [sh, -c, 'echo {input.x}']"), "{input.x}"],
	["E-UNSAFE-STATE-PATH", ending(`${run}, output: x.__proto__`), "x.__"],
	["E-FIELD-NOT-VALID-FOR-KIND", ending(`${run}, tools: {allow: []}`), "tools"],
	["E-FIELD-NOT-VALID-FOR-KIND", ending("set: [], retry: {}"), "retry"],
	["E-INLINE-PROMPT", ending("template: a, prompt: Hi"), "prompt"],
	["E-COMMAND-NOT-VECTOR", ending("command: npm test"), "npm"],
	["E-COMMAND-NOT-VECTOR", ending("command: [sleep, 1]"), "1]"],
	["E-CHOICE-OPTIONS", choice("{id: a, label: A}"), "options"],
	["E-CHOICE-OPTIONS", choice("{id: a, label: A}, {id: a, label: B}"), "a, label: B"],
	["E-TEXT-NODE-NO-OUTPUT", ending("human: Why?, kind: text"), "kind"],
	["E-ARTIFACT-NO-OUTPUT", ending(`${run}, storage: artifact`), "storage"],
	["E-ROUTING-ON-ARTIFACT-PREVIEW", testing("{path: x.preview, op: truthy}", "output: x, storage: artifact,"), "x.pre"],
	["E-UNSUPPORTED-ESCALATION", ending("agent: auditor, escalation: local"), "local"],
	["E-UNKNOWN-AGENT", ending("agent: nobody"), "nobody"],
	["E-UNKNOWN-AGENT", ending("agent: broken"), "broken"],
	["E-UNKNOWN-TEMPLATE", file(">-\n  a ->\n  nothing -> done"), "nothing"],
	["E-TEMPLATE-NOT-INVOCABLE", ending("template: broken"), "broken"],
	["E-TEMPLATE-NOT-INVOCABLE", ending("template: empty"), "empty"],
	["E-UNKNOWN-GRAPH", ending("call: outer"), "outer"],
	["E-UNREACHABLE-NODE", file({ a: `${run}, next: done`, b: `${run}, next: done` }), "b: {"],
	["E-NO-TERMINAL-PATH", only(`${run}, limit: 2, onLimit: done, next: a`), "a: {"],
	["E-CONFLICTING-PARALLEL-WRITE", diamond("output: x, next: d", "output: x, next: d"), "next: [b"],
	["E-PARENT-CHILD-WRITE", diamond("output: x, next: d", "output: x.y, next: d"), "next: [b"],
	["E-MISSING-JOIN", diamond("next: d", "default: d", ""), "d: {"],
	["E-QUORUM-UNREACHABLE", diamond("next: d", "next: d", "join: {quorum: 3},"), "join"],
	["E-EXCLUSIVE-JOIN-SOURCES", diamond("next: d", "next: d").replace("next: [b, c]", "on: {pass: b, fail: c}"), "join"],
	["E-EXCLUSIVE-JOIN-SOURCES", diamond("on: {pass: c, fail: d}", "next: d").replace("[b, c]", "b"), "join"],
	["E-SHORTHAND-LIMIT-NO-DEST", file("a@2 -> done"), "@2"],
	["E-SHORTHAND-DANGLING-TARGET", file("a ?changed=z ?unchanged=done -> done"), "z ?"],
	["E-SHORTHAND-PARALLEL-ENTRY", file("parallel(a, b) -> c -> done"), "parallel"],
	["E-SHORTHAND-PARALLEL-TERMINAL", file("a -> parallel(b, c) -> done"), "parallel"],
	["W-UNKNOWN-KEY", top("maxConcurency: 2"), "maxConcurency"],
	["W-UNKNOWN-KEY", ending(`${run}, retry: {tries: 2}`), "tries"],
	["W-IGNORED-VALUE", top("maxConcurrency: 0"), "0"],
	["W-IGNORED-VALUE", top("statePolicy: {paths: [{path: x, maxBytes: 5}]}"), "5"],
	["W-IGNORED-VALUE", top("result: {paths: [input, a..b]}"), "a..b"],
	["W-IGNORED-VALUE", ending(`${run}, args: x`), "args"],
	["W-IGNORED-VALUE", ending("human: Well?, kind: confirm, output: x"), "output"],
	["W-IGNORED-VALUE", file("a ?changed=done@2>fail ?unchanged=done -> done"), "@2"],
	["W-SENTINEL-VERDICT", ending("template: a, sentinel: {pattern: (?<verdict>x), verdicts: {x: y}}"), "sentinel"],
	["W-UNREACHABLE-VERDICT", only(`${run}, on: {passed: done}, default: fail`), "passed"],
	["W-DUPLICATE-STATE-INJECTION", ending("template: a, args: '{input.x}', reads: [input.x]"), "input.x]"],
	["W-CYCLE-NO-MEASURE", only(`${run}, on: {pass: done, fail: a}`), "a: {"],
	["W-UNBOUNDED-STATE-PATH", only(`${run}, output: log, on: {pass: done, fail: a}`), "log"],
	["W-UNWRITTEN-PATH", ending("template: a, args: 'Read {log}'"), "{log}"],
	["W-UNWRITTEN-PATH", testing("{path: x.y, op: exists}", "output: x,"), "x.y"],
	["W-UNWRITTEN-PATH", ending("command: [ls, '{item}']"), "{item}"],
	[
		"W-CONCURRENT-READ",
		diamond("output: x, next: d", "when: [{if: {path: x, op: truthy}, to: fail}], default: d"),
		"x, op",
	],
];

test.each(CASES)("%s (%#)", (code, text, at, ...others) => {
	const faults = faultsOf(text);
	expect(faults.map((fault) => fault.code).sort()).toEqual([code, ...others].sort());
	const fault = faults.find((each) => each.code === code);
	expect(fault.at.slice(0, at.length || undefined)).toBe(at);
	expect(compileText(text).plan === undefined).toBe(code.startsWith("E-"));
});

test("every code has a case and a row in the docs", () => {
	const codes = [...ERRORS, ...WARNINGS].sort();
	const page = readFileSync(new URL("../../docs/markdown-diagnostics.md", import.meta.url), "utf8");
	expect([...new Set(CASES.map(([code]) => code))].sort()).toEqual(codes);
	expect(page.match(/(?<=^\| `)[EW]-[A-Z-]+/gm).sort()).toEqual(codes);
});

test("all the faults come at once, each with the nearest name", () => {
	const nodes = {
		a: "template: darft, args: '{inptu.task}', on: {chagned: b}, default: reveiw",
		b: "agent: audtor, retry: {atempts: 2}, next: review",
		review: "call: iner, next: done",
	};
	expect(faultsOf(file(nodes, "maxCostUSD: 1")).map(({ message }) => /Did you mean "(.*)"/.exec(message)?.[1])).toEqual(
		[...["maxCostUsd", "draft", "input.task", "changed", "review"], ...["auditor", "attempts", "inner"]],
	);
});

test("a misspelt way is not also blamed on the nodes that it cuts off", () => {
	const nodes = { a: `${run}, on: {pass: done}, default: done, onEror: {route: b}`, b: `${run}, next: done` };
	expect(codesOf(file(nodes))).toEqual(["E-SOURCE-SHAPE"]);
});

test("a byte-order mark, CRLF and trailing blanks change nothing", () => {
	const text = diamond("output: x, next: d", "output: y, next: d");
	expect(compileText(`\uFEFF${text.replaceAll("\n", " \r\n")}`)).toEqual(compileText(text));
});

test.each([
	["a safe pattern", matching("^(ab)+[(|+]\\(x+\\)*(a|b)?(?<n>c)$", "im")],
	["an empty schema", ending("agent: auditor, contract: {properties: {x: {}}, additionalProperties: false}")],
	["an item", ending("command: [ls, '{item.name}'], forEach: {in: input.files, max: 3}")],
	[
		"a path with a cap",
		only(`${run}, output: x, on: {pass: done, fail: a}`, "statePolicy: {paths: [{path: x, maxBytes: 2048}]}"),
	],
	["one branch with two ways to a node", diamond("on: {pass: d, fail: d}", "next: done", "")],
	[
		"a route on its own branch's write",
		diamond("output: x, when: [{if: {path: x, op: truthy}, to: fail}], default: d", "next: d"),
	],
	[
		"a route after the join",
		diamond("output: x, next: d", "next: d").replace(
			"next: done",
			"when: [{if: {path: x, op: truthy}, to: fail}], default: done",
		),
	],
])("%s is no fault", (_, text) => {
	expect(faultsOf(text)).toEqual([]);
});

test("a route races with a write anywhere in another branch, across nested fan-outs", () => {
	const nodes = {
		a: `${run}, next: [b, c]`,
		b: `${run}, next: b2`,
		b2: "agent: auditor, output: found, next: z",
		c: `${run}, next: [c1, c2]`,
		c1: `${run}, output: own, next: c3`,
		c2: `${run}, next: c3`,
		c3: `${run}, join: all, when: [{if: {all: [{path: own, op: truthy}, {path: found.any, op: truthy}]}, to: fail}], default: z`,
		z: `${run}, join: all, next: done`,
	};
	expect(faultsOf(file(nodes)).map(({ message }) => message)).toEqual([
		expect.stringContaining('"b2" writes "found.any" in another branch of "a"'),
	]);
});

describe("a placeholder in a script", () => {
	const faults = (argv) => faultsOf(ending(`command: ${JSON.stringify(argv.replaceAll("X", "{input.x}").split(" "))}`));

	test.each([
		...[
			"sh -c X",
			"/bin/bash -ec X",
			"zsh -c -e -- X",
			"bash -euo pipefail -c X",
			"bash --norc -lc X",
			"bash.exe -c X",
		],
		...["env A=1 bash -c X", "/usr/bin/env -i sh -c X", "sudo -u node timeout 5 sh -c X", "env -S X"],
		...["node -e X", "node --eval=X", "node -p -e X", "node -r ./a.js -p X", "node --title t -e X", "deno eval X"],
		...["python3.12 -c X", "python -W ignore -IcX", "perl -ne X", "ruby -e 1 -e X", "php -r X", "pwsh -Command echo X"],
	])("%s is refused", (argv) => {
		expect(faults(argv).map(({ code }) => code)).toEqual(["E-SCRIPT-INTERPOLATION"]);
	});

	test.each([
		...["sh -c script sh X", "env A=X sh -c script sh X", "bash build.sh -c X", "sh X", "grep -c X", "git -c X log"],
		...["node -e 1 -- X", "node --no-warnings a.js -e X", "python -m pytest -c X", "grep bash -c X", "sh -c {{a,b}}"],
	])("%s is not", (argv) => {
		expect(faults(argv)).toEqual([]);
	});

	test("the message shows the safe form", () => {
		expect(faults("sh -c X")[0].message).toContain(`[sh, -c, 'echo "$1"', sh, "{input.x}"]`);
	});
});

test("a damaged file gives diagnostics or a sound plan, and never throws", async () => {
	const texts = CASES.map(([, text]) => text);
	const words = [...new Set(texts.join(" ").match(/[\w-]+|\[[^[\]]*\]|\{[^{}]*\}/g)), "null", "[]", "{}", ""];
	const damaged = fc
		.tuple(fc.constantFrom(...texts), fc.nat(), fc.constantFrom(...words))
		.map(([text, place, word]) => {
			const parts = text.split(/([\w-]+)/);
			return parts.with(1 + 2 * (place % (parts.length >> 1)), word).join("");
		});
	const holds = fc.property(damaged, (text) => {
		const { plan, diagnostics } = compileText(text);
		if (plan) expect(planFaults(plan, [])).toEqual([]);
		else expect(diagnostics.some(({ severity }) => severity === "error")).toBe(true);
	});
	await fc.assert(holds, { seed: 3, numRuns: 1500 });
});
