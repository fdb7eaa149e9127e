import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { dump } from "js-yaml";
import { describe, expect, test } from "vitest";
import { ERRORS, WARNINGS } from "../../src/formats/circuitry/codes.ts";
import { compileGraph } from "../../src/formats/compile.ts";
import { mockedWorkspace, ROOT, workspace } from "../support/workspace.ts";

const DOCS = readFileSync(join(ROOT, "docs/circuitry.md"), "utf8");
const EXAMPLE = /```yaml\n(.*?)```/s.exec(DOCS)[1];
const FILE = "g.circuitry.yaml";

const text = (value = "") => ({ type: "text", value });
const agent = (inputs, more = {}) => ({ type: "agent", inputs, ...more });
const graph = (resources, more = {}) => dump({ circuitry: "0.2", ...more, resources });
const compile = (source) => compileGraph({ path: `/p/${FILE}`, text: source });
const taskOf = (more, top) => compile(graph({ a: agent([], more) }, top)).plan.root.body.nodes[0].body;
const lineOf = ({ file, line, column, code, message }) =>
	`${file.split("/").at(-1)}:${line}:${column} ${code} ${message}`;

describe("reading", () => {
	test("the docs list every code", () => {
		expect([...DOCS.matchAll(/^\| `(\w+)` +\| (?:error|warning)/gm)].map(([, code]) => code)).toEqual([
			...ERRORS,
			...WARNINGS,
		]);
	});

	test("a mark, CRLF, a document marker or JSON changes nothing", () => {
		const data = { circuitry: 0.2, resources: { t: text("a\nb\n"), a: agent(["t"], { instructions: "x\ny\n" }) } };
		const clean = compile(dump(data));
		expect(clean).toMatchObject({ diagnostics: [], plan: { name: "g" } });
		for (const other of [
			`\uFEFF${dump(data).replaceAll("\n", "\r\n")}`,
			`---\n${dump(data)}`,
			JSON.stringify(data, null, "\t"),
		]) {
			expect(compile(other)).toEqual(clean);
		}
	});

	test("all faults come at once, with their places and the nearest names", () => {
		const source = `circuitry: "0.2"
titel: x
edges: []
runtime: {provider: openai}
validation: {rules: [no-cycle, require-executable-inputs]}
resources:
  ticket: {type: text}
  a: {type: agent, inputs: [tiket, a, b], expect: {n: integer}}
  b: {type: agent, inputs: [a, c, d], tools: read}
  c: {type: tool}
  d: {type: agnet}
  e: {type: agent}`;
		const { plan, diagnostics } = compile(source);
		expect(plan).toBeUndefined();
		expect(diagnostics.map(lineOf)).toEqual(
			[
				/:2:1 IGNORED_KEY .*"title"\?/,
				/:3:1 FORBIDDEN_KEY/,
				/:4:21 RUNTIME_PROVIDER/,
				/:5:22 UNKNOWN_RULE .*"no-cycles"\?/,
				/:8:29 UNKNOWN_INPUT .*"ticket"\?/,
				/:8:36 SELF_LOOP/,
				/:8:55 EXPECT_SHAPE .*"int"\?/,
				/:9:29 INPUT_CYCLE .*"b" takes "a", which takes "b"/,
				/:9:46 GRAPH_STRUCTURE "tools" must be a list/,
				/:10:13 UNSUPPORTED_RESOURCE/,
				/:11:13 RESOURCE_TYPE .*"agent"\?/,
				/:12:3 INPUTS_REQUIRED/,
			].map((pattern) => expect.stringMatching(pattern)),
		);
	});

	test.each([
		['circuitry: "0.3"\nimports: []', /SCHEMA_VERSION .*another format/],
		["resources: {}", /SCHEMA_VERSION/],
		[graph({ style: text() }), /NO_AGENT .*fragment/],
		[graph({ a: agent(["parents"]) }), /UNKNOWN_INPUT .*fragment/],
		[graph({ a: agent([], { expect: { constructor: "str" } }) }), /EXPECT_SHAPE/],
		[graph({ a: agent([]) }, { links: ["file:///x.yaml"] }), /LINK_UNUSABLE .*URL/],
	])("%j has one fault", (source, fault) => {
		expect(compile(source).diagnostics.map(lineOf)).toEqual([expect.stringMatching(fault)]);
	});

	test("a map is a descriptor only when it can be nothing else", () => {
		const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
		const [string, list] = [{ type: "string" }, { type: "array" }];
		const shape = { a: { type: "list", items: { type: "str" } }, b: { type: "dict" }, c: { type: "list", n: "float" } };
		expect(taskOf({ expect: shape }).response.schema).toEqual(
			object({
				a: { ...list, items: object({ type: string }) },
				b: { type: "object" },
				c: object({ type: list, n: { type: "number" } }),
			}),
		);
	});

	test("a model is the resource's, then the runtime's, then the host's", () => {
		const modelOf = (model, top) => taskOf({ model }, { runtime: { model: top } }).model;
		expect([modelOf("a", "b"), modelOf("inherit", "b"), modelOf("inherit", "inherit")]).toEqual(["a", "b", undefined]);
	});

	test("a chain may be longer than the stack is deep", () => {
		const chain = Array.from({ length: 12_000 }, (_, i) => `  n${i}: {type: agent, inputs: [n${(i + 1) % 12_000}]}`);
		const [fault, ...rest] = compile(`circuitry: 0.2\nresources:\n${chain.join("\n")}`).diagnostics;
		expect([fault.code, fault.message.length < 500, rest]).toEqual(["INPUT_CYCLE", true, []]);
	});
});

describe("links", () => {
	test("they nest, share ids, load once, and are stored with the run", async () => {
		const { write, command } = workspace();
		write(
			"parts/a.yaml",
			graph({ a: agent(["root", "style"]) }, { links: ["../style.yaml"], runtime: { model: "x" } }),
		);
		write("style.yaml", `\uFEFF${graph({ style: text("plain") })}`);
		write(FILE, graph({ root: text("r"), z: agent(["a"]) }, { links: ["parts/a.yaml", "style.yaml"] }));
		const { data } = await command("run", FILE, "--script", write("s.json", { a: ["A"], z: ["Z"] }));
		expect(data.result).toEqual({ z: "Z" });
		const { printed } = await command("events", "last", "--json", "--bodies");
		const started = JSON.parse(printed.split("\n")[0]);
		expect(JSON.stringify(started)).toMatch(/parts\/a\.yaml/);
		expect(JSON.stringify(started)).not.toContain('"model":"x"');
	});

	test("a cycle, a missing link and a duplicate id name both places", async () => {
		const { write, command, cwd } = workspace();
		write(FILE, 'circuitry: "0.2"\nlinks: [part.yaml, prat.yaml]\nresources:\n  a: {type: agent, inputs: [gone]}');
		write("part.yaml", `circuitry: "0.2"\nresources: {a: {type: text}}\nlinks:\n  - ${FILE}`);
		symlinkSync(FILE, join(cwd, "alias.yaml"));
		for (const name of [FILE, "alias.yaml"]) {
			expect((await command("check", name)).data.diagnostics.map(lineOf)).toEqual([
				expect.stringMatching(/^g.circuitry.yaml:2:20 LINK_MISSING .*my project\/prat.yaml.*"part.yaml"\?/),
				expect.stringMatching(/^g.circuitry.yaml:4:3 DUPLICATE_RESOURCE .*part.yaml:2:13/),
				expect.stringMatching(/^part.yaml:4:5 LINK_CYCLE .*g.circuitry.yaml:2:9 → part.yaml:4:5/),
			]);
		}
	});
});

describe("running", () => {
	test("the docs' example: sections, system prompt, bare JSON, and one correction in the same conversation", async () => {
		const { write, command, mock } = await mockedWorkspace([
			{ match: "corrected JSON", text: '{"urgent": true, "tags": [], "extra": 1}' },
			{ system: "Rate the ticket", text: '{"urgent": "very"}' },
			{ text: "Sorry." },
		]);
		const { data } = await command("run", write(FILE, EXAMPLE), "It broke", "--input", '{"style": {"tone": "dry"}}');
		expect(data).toMatchObject({ status: "completed", result: { answer: "Sorry." } });
		const [first, second, third] = mock.requests().map(({ body }) => body);
		const said = (body, at) =>
			[body.messages.at(at).content]
				.flat()
				.map((part) => part.text ?? part)
				.join("");
		expect([first.tools ?? [], said(first, 0)]).toEqual([[], expect.stringMatching(/^Rate the ticket\./)]);
		expect(said(first, -1)).toMatch(/^<input id="ticket">\nIt broke\n<\/input>.*"required":\["urgent","tags"\]/s);
		expect([said(second, -2), said(second, -1)]).toEqual([
			'{"urgent": "very"}',
			expect.stringContaining('"tags" is missing'),
		]);
		expect(said(third, 0)).toMatch(/^Your role: Support writer/);
		expect(said(third, -1)).toMatch(
			/"ticket".*"triage">\n\{\n {2}"urgent": true.*label="House style">\n\{\n {2}"tone": "dry"/s,
		);
		expect((await command("replay", "last")).data.identical).toBe(true);
	});

	test("a failure skips only its dependants, and resume repeats nothing else", async () => {
		const { write, command, mock } = await mockedWorkspace([
			{ system: "Fail", times: 2, text: "no" },
			{ text: '{"n": 1}' },
		]);
		const bad = agent([], { instructions: "Fail", expect: { n: "int" } });
		write(FILE, graph({ bad, good: agent([]), both: agent(["bad", "good"]), after: agent(["good", "good"]) }));
		const { data } = await command("run", FILE);
		expect([data.status, data.result, mock.requests().length]).toEqual(["failed", { after: '{"n": 1}' }, 4]);
		const resumed = await command("resume", "last");
		expect([Object.keys(resumed.data.result), mock.requests().length]).toEqual([["both", "after"], 6]);
	});

	test("a scripted answer must fit too", async () => {
		const { write, command } = workspace();
		write(FILE, graph({ a: agent([], { expect: { n: "int" } }) }));
		const { data } = await command("run", FILE, "--script", write("s.json", { a: [{ n: "1" }] }));
		expect(data.error.message).toContain('"n" must be integer');
	});

	test("any text is an id", async () => {
		const { write, command, mock } = await mockedWorkspace([{ text: "ok" }]);
		write(
			FILE,
			`circuitry: 0.2
resources:
  v1.0: {type: text, value: old}
  prototype: {type: text}
  1.0: {type: text, value: one}
  a.b: {type: agent, inputs: [v1.0, prototype, 1.0]}
  a_b: {type: agent}
  "x/y#1": {type: agent, inputs: [a.b, a_b]}
  constructor: {type: agent, inputs: ["x/y#1"]}
  "": {type: agent}
  toString: {type: agent}
  end.é: {type: agent}`,
		);
		const { data, progress } = await command("run", FILE, "--input", '{"v1.0": "new", "prototype_1": "p"}');
		expect(data.result).toEqual({ constructor_1: "ok", _1: "ok", toString: "ok", "end.é": "ok" });
		expect(progress).toContain('call this "prototype_1"');
		expect(JSON.stringify(mock.requests())).toMatch(/v1\.0\\">\\nnew.*prototype\\">\\np.*1\.0\\">\\none/);
		expect((await command("replay", "last")).data.identical).toBe(true);
	});

	test("an input that is no text resource is refused before the run, as is text with no clear place", async () => {
		const { write, command } = workspace();
		write(FILE, graph({ topic: text("a"), style: text("b"), writer: agent(["topic"]) }));
		const refusal = async (...args) => (await command("run", FILE, ...args)).text;
		expect(await refusal("--input", '{"topc": "x", "writer": "y"}')).toBe(
			'There is no input "topc". Did you mean "topic"?\nThere is no input "writer".\nThe inputs of g are: topic, style.',
		);
		expect(await refusal("cats")).toMatch(/--input '\{"topic":"…"\}'.*topic, style/s);
		expect((await command("runs")).data).toEqual([]);
	});

	test("a launch can limit the cost", async () => {
		const { write, command } = await mockedWorkspace([{ text: "ok", usage: { input: 2_000_000, output: 1 } }]);
		write(FILE, graph({ a: agent([]), b: agent(["a"]) }));
		const { data } = await command("run", FILE, "--limit", "maxCostUsd=1", "--limit", "maxConcurrency=1");
		expect(data.failure.code).toBe("MAX_COST");
	});
});
