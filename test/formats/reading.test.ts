import * as fc from "fast-check";
import { expect, test } from "vitest";
import { graphName } from "../../src/formats/recognise.ts";
import { MAX_FILE_BYTES } from "../../src/formats/report.ts";
import { planFaults } from "../../src/plan/check.ts";
import { agent, edge, human, set, when } from "../support/graphs.ts";
import { codesOf, compileText, faultsOf, fileWith } from "./files.ts";

const clean = JSON.stringify(fileWith({ prompt: "{{nothing}}" }), null, 2);

test("a byte-order mark, CRLF and trailing blanks change neither the plan nor any place", () => {
	const oneLine = JSON.stringify(JSON.parse(clean));
	expect(compileText(clean).diagnostics).toHaveLength(1);
	expect(compileText(`\uFEFF${clean.replaceAll("\n", " \t\r\n")}\r\n\r\n`)).toEqual(compileText(clean));
	expect(compileText(`\uFEFF${oneLine}`)).toEqual(compileText(oneLine));
});

test.each([
	["", "", /empty/],
	["---\nname: flow\n", "---", /begins with "{"/],
	["{'name': 1}", "'name': 1}", /straight double quotes/],
	["{name: 1}", "name: 1}", /"name" is not JSON/],
	['{"a": True}', "True}", /"True" is not JSON/],
	['{"a": "one\ntwo"}', '"one', /line break/],
	['{"a": "C:\\work"}', '"C:\\work"}', /backslash/],
	['{"a":\u00a01}', "\u00a01}", /U\+00A0/],
	['{"a": [1,', "", /ends before all its brackets/],
	["{}\n{}", "{}", /more text/],
	['{"a": '.repeat(100_000), '{"a": '.repeat(100_000 - 200), /deeper than 200/],
])("broken JSON gets one fault that names the cause (%#)", (text, at, message) => {
	expect(faultsOf(text)).toMatchObject([{ code: "GRAPH_FILE", at, message: expect.stringMatching(message) }]);
});

test("comments and trailing commas are each named, and hide no other fault", () => {
	const text = clean.replace('"entry": "a",', '// Start\n"entry": ["c",], /* here */').replace(/\n}$/, ",\n}");
	expect(faultsOf(text).map(({ at, message }) => [at.slice(0, 2), message.split(".")[0]])).toEqual([
		["//", "JSON has no comments"],
		['"c', 'There is no node "c"'],
		[",]", "JSON allows no trailing comma"],
		["/*", "JSON has no comments"],
		[",", "JSON allows no trailing comma"],
	]);
});

test("a file past the size limit is refused unread", () => {
	expect(faultsOf(clean + " ".repeat(MAX_FILE_BYTES))).toMatchObject([{ message: expect.stringMatching(/16 MiB/) }]);
});

test("a broken file still gives its name, and no inner name passes for it", () => {
	const named = (text) => graphName({ path: "graph.json", text });
	expect(named('{"description": "name", "nodes": {"name": "inner"} oops, "name": "outer", ')).toBe("outer");
	expect(named('{"nodes": {"name": "inner"}, "name": 7}')).toBeUndefined();
});

test("nodes keep the file's order even when their ids are numbers", () => {
	const node = JSON.stringify(agent());
	const text = `{"schemaVersion": 2, "name": "n", "entry": ["10", "2"], "nodes": {"10": ${node}, "2": ${node}}}`;
	const { nodes, entry } = compileText(text).plan.root.body;
	expect([nodes.map(({ id }) => id), entry]).toEqual([
		["10", "2"],
		["10", "2"],
	]);
});

test("names that every JavaScript object has are ordinary names", () => {
	const nodes = { toString: set("valueOf", 1), b: agent({ hasOwnProperty: 1 }) };
	expect(codesOf(fileWith({}, { nodes, edges: [edge("a", ["toString", "valueOf"])] }))).toEqual([
		"UNKNOWN_TARGET",
		"UNKNOWN_FIELD",
	]);
});

test("a ring of 10,000 nodes is checked without exhausting the stack", () => {
	const ids = Array.from({ length: 10_000 }, (_, index) => `n${index}`);
	const nodes = Object.fromEntries(ids.map((id) => [id, set(id, 1)]));
	const edges = [edge("a", ["b", "n0"]), ...ids.map((id, index) => edge(id, ids[index + 1] ?? "n0"))];
	const { plan, diagnostics } = compileText(
		JSON.stringify(fileWith({}, { nodes, edges, reducers: { n77: "append" } })),
	);
	expect(plan.root.body.nodes).toHaveLength(10_002);
	expect(diagnostics.map(({ code }) => code)).toEqual(["ACCUMULATING_REDUCER_IN_CYCLE"]);
});

test("with any value replaced, a file is refused or gives a plan that the engine accepts", async () => {
	const file = fileWith(
		{
			reads: ["x"],
			context: { mode: "shared" },
			response: { schema: { type: "object" } },
			onError: { strategy: "route", to: "c" },
		},
		{
			nodes: { b: set("x", 1), c: human("select", { options: ["y"], retry: { maxAttempts: 2 } }) },
			edges: [edge(["a", "b"], "c"), when("a", ["x", "gt", 1], "b", "__end__")],
			reducers: { x: "sum" },
			statePolicy: { paths: { x: { maxBytes: 9 } } },
			result: { paths: ["x"] },
		},
	);
	let parts = 0;
	JSON.stringify(file, (_, part) => (++parts ? part : undefined));
	const values = fc.oneof(
		fc.constantFrom(undefined, "a", "", "__end__", "a.", [], {}, 0),
		fc.jsonValue({ maxDepth: 2 }),
	);
	const property = fc.property(fc.nat(parts - 1), values, (place, value) => {
		let index = 0;
		const { plan, diagnostics } = compileText(
			JSON.stringify(file, (_, part) => (index++ === place ? value : part)) ?? "",
		);
		expect(diagnostics.some(({ severity }) => severity === "error")).toBe(plan === undefined);
		if (plan) expect(planFaults(plan, [])).toEqual([]);
	});
	await fc.assert(property, { seed: 1, numRuns: 1000 });
});
