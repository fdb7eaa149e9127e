import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { load } from "js-yaml";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { compileGraph } from "../../src/formats/compile.ts";
import { nowhere } from "../../src/formats/compile-with.ts";
import { KIND_KEYS } from "../../src/formats/flow/vocabulary.ts";
import { KINDS } from "../../src/formats/markdown/kind-shapes.ts";
import { formatOf, withoutMark } from "../../src/formats/recognise.ts";
import { Report } from "../../src/formats/report.ts";
import { frontmatterOf } from "../../src/formats/yaml.ts";
import { ROOT } from "../support/workspace.ts";

const CORPUS = join(ROOT, "../shared/corpus");
const FILES = { json: "json-graph", markdown: "markdown-graph", circuitry: "circuitry", flow: "flow" };
const ajv = new Ajv({ allErrors: true, verbose: true, strictTypes: false });
const schemaOf = (format) => JSON.parse(readFileSync(join(ROOT, `schemas/${FILES[format]}.schema.json`), "utf8"));
const validators = Object.fromEntries(Object.keys(FILES).map((format) => [format, ajv.compile(schemaOf(format))]));
const errorsOf = (format, data) => (validators[format](data) ? [] : validators[format].errors);

function faultsOf(path) {
	const text = withoutMark(readFileSync(path, "utf8"));
	const frontmatter = path.endsWith(".md") ? frontmatterOf(text) : undefined;
	const data = load(text.slice(frontmatter?.start, frontmatter?.end));
	return errorsOf(formatOf({ path, text }), data).map((error) => `${path} ${error.instancePath} ${error.message}`);
}

const filesIn = (cwd, patterns) =>
	globSync(patterns, { cwd }).flatMap((name) => (name.endsWith("SOURCES.md") ? [] : join(cwd, name)));

test("every shipped graph fits its schema", () => {
	const files = filesIn(join(ROOT, "graphs"), ["*.*", "starters/*.json"]);
	expect(files.length).toBeGreaterThan(6);
	expect(files.flatMap(faultsOf)).toEqual([]);
});

test.skipIf(!existsSync(CORPUS))("other people's graphs fit (skipped where the corpus is absent)", () => {
	const files = filesIn(CORPUS, [
		"json-graph/*/*.json",
		"markdown-graph/*.md",
		"circuitry/*/*.yaml",
		"flow/flows/*.md",
	]);
	expect(files.length).toBeGreaterThan(3);
	expect(files.flatMap(faultsOf)).toEqual([]);
});

const comparison = { path: "a", op: "exists" };
const condition = { all: [comparison, { any: [comparison] }, { not: comparison }] };
const forEach = { in: "a", max: 1 };
const route = { from: "a", cases: [{ when: condition, to: "a" }] };
const body = [{ id: "b", commit: "input" }];

/** For each format, a file with every kind of object that has fixed keys. */
const SAMPLES = {
	json: {
		schemaVersion: 2,
		name: "a",
		entry: "a",
		nodes: {
			a: { type: "agent", prompt: "?", context: {}, response: {}, retry: {}, onError: {}, limits: {}, forEach },
			b: { type: "set", assign: [{ path: "a", value: 1 }] },
			c: { type: "human", prompt: "?" },
			d: { type: "call", graph: "b" },
		},
		edges: [{ from: "a", to: "b" }, route],
		limits: {},
		statePolicy: { paths: { a: {} } },
		policy: {},
		result: {},
	},
	markdown: {
		budget: 1,
		statePolicy: { paths: [{ path: "a", maxBytes: 1024 }] },
		result: {},
		policy: {},
		graph: {
			entry: "a",
			nodes: {
				a: { template: "t", sentinel: { pattern: "a", verdicts: {} }, tools: {}, retry: {}, forEach },
				b: { agent: "a", join: { quorum: 1 }, onError: { route: "a" }, when: [{ if: condition, to: "a" }] },
				c: { command: ["ls"], when: [{ if: { path: "a", op: "matches", pattern: "a" }, to: "a" }] },
				d: { human: "?", options: ["a", "b"].map((id) => ({ id, label: id })) },
				e: { set: [{ path: "a", op: "unset" }] },
				f: { call: "b" },
			},
		},
	},
	circuitry: {
		circuitry: "0.2",
		runtime: {},
		validation: { rules: [{ rule: "no-cycles" }] },
		resources: { a: { type: "text" }, b: { type: "agent" } },
	},
	flow: {
		name: "a",
		description: "A",
		input: "string",
		nodes: [
			{ agent: "a" },
			{ "agent-from": "a", among: ["a"] },
			{ choice: [{ when: "true", do: body }], default: [] },
			{ parallel: { a: body, b: body } },
			{ map: ["a"], do: body },
			{ "map-from": "a", max: 1, do: body },
			{ loop: "true", max: 1, do: body, carry: { first: "a", next: "b" } },
			{ check: "a" },
			{ ask: "?", options: ["a", { label: "b" }] },
			{ "ask-from": "a" },
			{ flow: "b", input: "input" },
		].map((node, at) => ({ id: `n${at}`, ...node })),
	},
};

function objectsIn(value) {
	if (typeof value !== "object") return [];
	return [...(Array.isArray(value) ? [] : [value]), ...Object.values(value).flatMap(objectsIn)];
}

/** The parts of a schema that refuse unknown keys. */
const closedIn = (schema) => objectsIn(schema).filter((part) => part.additionalProperties === false);
const keysOf = ({ properties }) => Object.keys(properties).sort().join(" ");

describe.for(Object.keys(FILES))("the schema of %s", (format) => {
	test("refuses a stray key wherever the reader does, and has the keys that the reader would suggest", () => {
		const sample = JSON.parse(JSON.stringify(SAMPLES[format]));
		const suggest = vi.spyOn(Report.prototype, "suggest");
		onTestFinished(() => suggest.mockRestore());
		expect(errorsOf(format, sample)).toEqual([]);
		const compared = new Set();
		for (const object of objectsIn(sample)) {
			object.stray = 1;
			suggest.mockClear();
			const [json, isMarkdown] = [JSON.stringify(sample, null, 1), format === "markdown" || format === "flow"];
			const yaml = Object.entries(sample).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
			const source = isMarkdown
				? { path: "/a.md", text: `---\n${yaml.join("")}---\n` }
				: { path: "/a.json", text: json };
			compileGraph(source, nowhere());
			const known = suggest.mock.calls.find(([name]) => name === "stray")?.[1];
			const closed = errorsOf(format, sample).find(({ params }) => params.additionalProperty === "stray");
			const keys = closed && keysOf(closed.parentSchema);
			expect(keys, JSON.stringify(object)).toBe(known && [...known].sort().join(" "));
			compared.add(keys);
			delete object.stray;
		}
		expect(closedIn(schemaOf(format)).filter((part) => !compared.has(keysOf(part)))).toEqual([]);
	});

	test("describes every key, and names no host", () => {
		const schema = schemaOf(format);
		const resolved = (part) => (part.$ref ? schema.definitions[part.$ref.split("/").at(-1)] : part);
		const keys = closedIn(schema).flatMap(({ properties }) => Object.entries(properties));
		expect(keys.filter(([, part]) => !resolved(part).description)).toEqual([]);
		expect(JSON.stringify(schema)).not.toContain("://");
	});
});

test("the schemas know every kind of node", () => {
	const kindsOf = (format) => Object.keys(schemaOf(format).definitions.node.properties);
	expect([kindsOf("markdown"), kindsOf("flow")]).toEqual([KINDS, [...KIND_KEYS.keys()]]);
});
