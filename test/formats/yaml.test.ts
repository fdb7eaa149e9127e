import * as fc from "fast-check";
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { Report } from "../../src/formats/report.ts";
import { partOf } from "../../src/formats/tree.ts";
import { frontmatterOf, parseYaml } from "../../src/formats/yaml.ts";

function dataOf(tree) {
	if (tree.members) return Object.fromEntries([...tree.members].map(([key, member]) => [key, dataOf(member)]));
	return tree.items ? tree.items.map(dataOf) : tree.value;
}

function read(text, range = {}) {
	const report = new Report({ path: "a.yaml", text });
	const tree = parseYaml(report, { code: "GRAPH_FILE", ...range });
	const faults = report.diagnostics().map(({ line, column, message }) => `${line}:${column} ${message}`);
	return { tree, data: tree && dataOf(tree), faults };
}

test("scalars follow the core schema, and keys stay as written", () => {
	expect(read("a: yes\nb: true\nc: 0x10\nd: ~\ne:\nf: '1'\ng: 2020-01-01\nh: !!str 2\n1.0: 1.0").data).toEqual({
		...{ a: "yes", b: true, c: 16, d: null, e: null, f: "1", g: "2020-01-01", h: "2", "1.0": 1 },
	});
	expect(read("# nothing\n").data).toBe(null);
	expect(read("---\na: 1\n---\n").data).toEqual({ a: 1 });
});

test("whatever is dumped reads back the same, with any line ending", async () => {
	const property = fc.property(fc.jsonValue({ maxDepth: 3 }), fc.lorem({ mode: "sentences" }), (value, prose) => {
		const data = JSON.parse(JSON.stringify({ value, literal: prose.replaceAll(". ", ".\n\n"), folded: prose }));
		const text = dump(data, { lineWidth: 20 });
		for (const ending of ["\n", "\r\n"]) expect(read(text.replaceAll("\n", ending)).data).toEqual(data);
	});
	await fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each(["\r\n", "\r"])("%j changes no value in any style", (ending) => {
	const text = "a: |+\n  x\n\n  y\n\nb: >\n  x\n  y\n\n   z\nc: 'x\n\n  y'\nd: \"x\\\n  y\n  z\"\ne: x\n\n  y\n";
	expect(read(text.replaceAll("\n", ending)).data).toEqual(read(text).data);
});

test("offsets in frontmatter are those of the whole file", () => {
	const text = '\uFEFF--- \r\nname: "x"\r\nlist: [a]\r\n---\r\nBody\r\n---\r\n';
	const { body, ...range } = frontmatterOf(text);
	const { tree } = read(text, range);
	expect(body).toBe("Body\r\n---\r\n");
	expect(text.slice(partOf(tree, "name").at, partOf(tree, "name").end)).toBe('"x"');
	expect(partOf(tree, "list").keyAt).toBe(text.indexOf("list"));
	expect(partOf(tree, "list", 0)).toMatchObject({ key: "list", keyAt: undefined });
	expect(frontmatterOf("---\n---")).toEqual({ start: 4, end: 4, body: "" });
	expect(frontmatterOf("---\na: 1\n----\n")).toBeUndefined();
});

test("a duplicate key leaves the rest readable", () => {
	expect(read("a: 1\na: 2\nb: 3")).toMatchObject({
		data: { a: 1, b: 3 },
		faults: ['2:1 "a" is given twice in one object.'],
	});
});

test("an alias repeats what it names, under its own key", () => {
	const { tree, data } = read("a: &x [1, {b: 2}]\nc: *x");
	expect(data.c).toEqual([1, { b: 2 }]);
	expect(partOf(tree, "c").key).toBe("c");
});

const chain = (length, of) =>
	["a0: &a0 [x]", ...Array.from({ length }, (_, i) => `a${i + 1}: &a${i + 1} [${of(`*a${i}`)}]`)].join("\n");

test.each([
	["a tab", "a:\n\tb: 1", /^2:1 .*tab/],
	["a tab after spaces", "a:\n  b: 1\n  \tc: 2", /^3:3 .*tab/],
	["a colon in a value", "a: Note: this", /^1:8 .*must be in quotes/],
	["a no-break space", "a:\u00A01\nb: 2", /^1:3 .*no-break/],
	["a no-break space further down", "a: 1\nb:\u00A02\nc: 3", /^2:3 .*no-break/],
	["a code fence", "```yaml\na: 1\n```", /^1:1 .*fence/],
	["an open quote", 'a: "x\nb: 1', /^2:1 .*not closed/],
	["an open bracket", "a: [x\nb: 1", /^2:1 .*not closed/],
	["an unknown anchor", "a: *x", /^1:4 No anchor "x"/],
	["an alias of its own parent", "a: &x [*x]", /^1:8 .*inside what it names/],
	["an unknown tag", "a: !run x", /^1:9 The tag "!run"/],
	["a placeholder without quotes", "a: {{x}}", /^1:5 A key must be text/],
	["two documents", "a: 1\n---\nb: 2", /^3:1 A second document/],
	["UTF-16", "a\0:\0", /UTF-8/],
	["deep nesting", "[".repeat(100_000), /deeper than 200/],
	["deep nesting through aliases", chain(250, (alias) => alias), /deeper than 200/],
	["aliases that multiply", chain(30, (alias) => Array(9).fill(alias)), /aliases repeat/],
])("%s is named, with its place", (_, text, fault) => {
	expect(read(text)).toMatchObject({ tree: undefined, faults: [expect.stringMatching(fault)] });
});
