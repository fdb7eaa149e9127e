import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { listGraphs } from "../../src/catalogue/graphs.ts";
import { compileGraph } from "../../src/formats/compile.ts";
import { ERRORS, WARNINGS } from "../../src/formats/flow/codes.ts";
import { agentFile, compileFlow, flowFile as flow, project } from "./flow-files.ts";

const A = "{id: a, agent: owl}";
const B = "{id: b, agent: owl}";
const RATED =
	"{id: r, agent: owl, output: {level: low | high, who: owl | mason, n: number, tags: [string], q?: Question}}";
const ASKED = "{id: p, ask-from: r.output.q}";
const when = (condition) =>
	flow([A, RATED, ASKED, `{id: g, choice: [{when: ${JSON.stringify(condition)}, do: [${B}]}], default: []}`]);
const callee = (nodes, options = {}) => ({ "flows/sub.md": flow(nodes, { name: "sub", ...options }) });
const owl = (more, files = {}) => ({ "agents/owl.md": agentFile("owl", more), ...files });
const CALL = "{id: c, flow: sub, input: input}";

/** Code, file, part of the message, other files. */
const FAULTS = [
	["yaml-syntax", flow("{id: a, agent: [owl}"), "YAML"],
	["yaml-syntax", flow("{id: a, agent: nobody, agent: owl}"), "twice"],
	["not-a-flow", "Just words.\n", "opens with"],
	["not-a-flow", "---\n- a\n---\n", "opens with"],
	["name-mismatch", flow(A, { name: "other" }), 'name: The name must be the file\'s, "main"'],
	["missing-key", flow(`{id: l, loop: "true", do: [${A}]}`), "l.max:"],
	["missing-key", flow(A).replace("description: A test\n", ""), "description:"],
	[
		"unknown-key",
		flow(["{id: a, agent: owl, ouput: {x: string}}", "{id: b, agent: owl, reads: [a.output.x]}"]),
		'Did you mean "output"?',
	],
	["unknown-key", flow(A, { head: "timout: 1m" }), 'Did you mean "timeout"?'],
	["unknown-key", flow(`{id: m, map: [x], max: 2, do: [${A}]}`), "map-from"],
	["key-type", flow("{id: a, agent: owl, timeout: 90}"), "duration"],
	["key-type", flow('{id: a, agent: owl, retry: "1"}'), "whole number"],
	["key-type", flow("{id: a, agent: owl, reads: [input, input]}"), "twice"],
	["key-type", flow(`{id: m, map-from: input, max: 1, do: [${A}]}`), "a list"],
	["key-type", flow("{id: a, agent-from: input, among: [owl, mason]}"), "an enum"],
	["key-type", flow("{id: a, ask-from: input}"), "a Question"],
	["key-type", flow([RATED, "{id: c, commit: r}"]), "text or a string"],
	["key-type", flow(`{id: p, parallel: {only: [${A}]}}`), "two or more"],
	["key-type", flow("{id: m, map: [x], do: []}"), "one or more"],
	["key-type", flow(`{id: m, map: [x], ledger: other, do: [${A}]}`), "own id"],
	["key-type", flow("{id: t, check: /t.sh}"), "top of the repository"],
	[
		"node-kind",
		flow([`{id: l, lop: "true", max: 1, do: [${A}]}`, "{id: b, agent: owl, reads: [l.output.last.a]}"]),
		'Did you mean "loop"?',
	],
	["node-kind", flow("{id: a, agent: owl, check: t.sh}"), "both"],
	["twin-keys", flow("{id: a, agent: owl, agent-from: input}"), "a.agent-from:"],
	["invalid-id", flow(["{id: my-node, agent: owl}", "{id: b, agent: owl, reads: [my-node]}"]), "my-node.id:"],
	["reserved-id", flow("{id: loop, agent: owl}"), "reserved"],
	["duplicate-id", flow([A, `{id: m, map: [x], do: [${A}]}`]), "m/a.id: The node on line 6"],
	["unknown-flow", flow("{id: c, flow: sbu, input: input}"), 'Did you mean "sub"?', callee(A)],
	["broken-flow", flow(CALL), "sub.md:6:20", callee("{id: a, agent: nobody}")],
	["call-cycle", flow(CALL), "main -> sub -> main", callee("{id: c, flow: main, input: input}")],
	["flow-input-mismatch", flow(CALL), "takes {n: number}, and this is string", callee(A, { input: "{n: number}" })],
	[
		"unknown-agent",
		flow(`{id: p, parallel: {x: [${A}], y: [{id: b, agent: masno}]}}`),
		'p/y/b.agent: There is no agent "masno". Did you mean "mason"?',
	],
	["broken-agent", flow(A), "description", { "agents/owl.md": "---\nname: owl\n---\nHoot." }],
	["broken-agent", flow(A), "mustCallTool", owl("tools: []\nmustCallTool: true")],
	["broken-agent", flow(A), "owl.md:4:14", owl("concurrency: many")],
	["skills-without-read", flow(A), '"read"', owl("tools: ls\nskills: hunt", { "skills/hunt/SKILL.md": "Hunt." })],
	["unknown-skill", flow(A), 'Did you mean "hunt"?', owl("skills: hnut", { "skills/hunt/SKILL.md": "Hunt." })],
	[
		"skill-hidden",
		flow(A),
		"SKILL.md",
		owl("skills: hunt", { "skills/hunt/SKILL.md": "---\ndisable-model-invocation: true\n---\n" }),
	],
	["unknown-address", flow("{id: a, agent: owl, reads: [inptu]}"), 'Did you mean "input"?'],
	["unknown-address", flow(["{id: a, agent: owl, reads: [b]}", B]), "not run yet"],
	["unknown-address", flow([`{id: m, map: [x], do: [${A}]}`, "{id: b, agent: owl, reads: [a]}"]), 'inside "m"'],
	["unknown-address", flow([RATED, "{id: b, agent: owl, reads: [r.level]}"]), 'Write "r.output.level"'],
	["unknown-address", flow("{id: a, agent: owl, reads: [item]}"), "inside a map"],
	[
		"unknown-address",
		flow('{id: l, loop: "true", max: 1, do: [{id: a, agent: owl, reads: [l.ledger]}]}'),
		"only l.previous",
	],
	["invalid-address", flow([A, "{id: b, agent: owl, reads: [a.output.x]}"]), "is text"],
	["invalid-address", flow('{id: a, agent: owl, reads: ["input[0]"]}'), "no indexing"],
	["among-without-from", flow("{id: a, agent: owl, among: [owl]}"), "a.among:"],
	["among-mismatch", flow([RATED, "{id: a, agent-from: r.output.who, among: [owl]}"]), "owl | mason"],
	["unknown-scope", flow("{id: a, agent: owl, memory: flwo}"), 'Did you mean "flow"?'],
	["unknown-scope", flow("{id: m, map: [x], do: [{id: a, agent: owl, verdict: m}]}"), "ledger: m"],
	[
		"memory-output-mismatch",
		flow(["{id: a, agent: owl, memory: flow, output: string}", "{id: b, agent: owl, memory: flow, output: number}"]),
		"b.output:",
	],
	[
		"memory-outside-copies",
		flow("{id: m, map: [x], copies: true, do: [{id: a, agent: owl, memory: flow}]}"),
		'Name "m"',
	],
	[
		"carry-mismatch",
		flow(`{id: l, loop: "true", max: 2, carry: {first: input, next: a}, do: [${A}]}`),
		'"next" is text',
	],
	[
		"verdict-with-output",
		flow("{id: m, map: [x], ledger: m, do: [{id: a, agent: owl, verdict: m, output: string}]}"),
		"m/a.output:",
	],
	[
		"copies-needed",
		flow(`{id: m, map: [x, y], concurrency: 2, do: [${CALL}]}`),
		"copies: true",
		callee("{id: a, agent: mason}"),
	],
	["copies-needed", flow(`{id: p, parallel: {x: [${A}], y: [{id: c, commit: input}]}}`), "Commit after"],
	[
		"commit-in-copies",
		flow(`{id: m, map: [x], copies: true, do: [${CALL}]}`),
		"m/c.flow:",
		callee("{id: save, commit: input}"),
	],
	["retry-refused", flow("{id: t, check: .pi/ok.sh, retry: 1}"), "t.retry:"],
	["ask-form-conflict", flow("{id: q, ask: Go, options: [x, y], confirm: true}"), "one form"],
	["ask-form-conflict", flow("{id: q, ask: Go, enough: Stop}"), "q.enough:"],
	["ask-options-count", flow("{id: q, ask: Go, options: [x]}"), "2 to 4"],
	["ask-options-duplicate", flow("{id: q, ask: Go, options: [x, {label: x}]}"), '"x"'],
	["ask-default-mismatch", flow("{id: q, ask: Go, options: [ship, hold], default: shpi}"), 'Did you mean "ship"?'],
	["ask-default-mismatch", flow("{id: q, ask: Go, confirm: true, default: yes}"), "true or false"],
	["section-missing", flow(A, { body: "" }), "## a"],
	["section-empty", flow(A, { body: "## a\n \n" }), "empty"],
	["section-duplicate", flow(A, { body: "## a\nx\n## a\ny" }), "already"],
	["section-unknown", flow(A, { body: "## a\nx\n## Notes\ny" }), "###"],
	["section-not-agent", flow("{id: q, ask: Go}", { body: "## q\nx" }), "ask"],
	["body-preamble", flow(A, { body: "# Title\n## a\nx" }), "before"],
	["schema-invalid", flow(A, { input: "strng" }), 'Did you mean "string"?'],
	...[
		"a | a",
		"[string, number]",
		"{}",
		"{a-b: string}",
		"{a: string, a?: string}",
		"{json-schema: {type: integer}}",
		"{json-schema: {type: string, minLength: 1}}",
		"{json-schema: {type: array}}",
		"{json-schema: {type: number, enum: [a]}}",
		"{json-schema: {type: object, properties: {a: {type: string}}, required: [b]}}",
	].map((input) => ["schema-invalid", flow(A, { input }), "input:"]),
	...[
		"r.ok &&",
		"r.output.n + 1 > 2",
		"r.ok ? true : false",
		"r.output.tags[0] == 'x'",
		"r.output.n == null",
		"input.startsWith('x')",
		"input in []",
		"r.output.n == 0x1",
		"input == r'x'",
		"input == '\\u0041'",
		"has(r)",
		"r.if",
		"-r.output.n < 0",
	].map((condition) => ["condition-syntax", when(condition), "g.choice:"]),
	["condition-unknown-address", when("r.output.levle == 'low'"), 'Did you mean "level"?'],
	["condition-unknown-address", when("r.output.tags.all(t, true) && t == 'x'"), '"t"'],
	...[
		"r.output.n",
		"!input",
		"r.output.n == '1'",
		"a.output == 'x'",
		"size(diff) > 0",
		"r.ok < true",
		"size(r.output.n) > 0",
		"r.output.level == r.output.who",
		"1 in r.output.tags",
		"input in ['a', 1]",
		"r.output.tags == r.output.tags",
	].map((condition) => ["condition-type", when(condition), "g.choice:"]),
	["condition-enum-value", when("r.output.level == 'hihg'"), 'Did you mean "high"?'],
	["condition-enum-value", when("r.error.kind in ['timeout', 'slow']"), '"slow"'],
	["condition-free-string", when("'yes' == p.output.answer"), "any words"],
	["check-script-missing", flow("{id: t, check: .pi/ko.sh}"), 'Did you mean ".pi/ok.sh"?'],
];

test.each(FAULTS)("%s, and nothing else (%#)", async (code, text, words, files) => {
	const { diagnostics, plan } = await compileFlow(text, files);
	expect(diagnostics).toMatchObject([{ code, message: expect.stringContaining(words) }]);
	expect(plan !== undefined).toBe(WARNINGS.includes(code));
});

test("all faults come at once, in the file's order, at their line and column, however the file was saved", async () => {
	const text = flow([
		"{id: a, agent: olw}",
		RATED,
		`{id: l, loop: "r.ok && r.output.m > 1", max: 0, do: [${B}]}`,
	]).replace("## b", "## c");
	for (const saved of [text, `\uFEFF${text.replaceAll("\n", " \r\n")}`]) {
		const { diagnostics } = await compileFlow(saved);
		expect(diagnostics.map(({ code, line, column }) => `${line}:${column} ${code}`)).toEqual([
			"6:20 unknown-agent",
			"8:28 condition-unknown-address",
			"8:50 key-type",
			"8:63 section-missing",
			"17:1 section-unknown",
		]);
	}
});

test("refused files are listed, and a pipeline hides no flow", async () => {
	const cwd = project({
		"flows/main.md": flow(A),
		"flows/resume.md": flow(A, { name: "resume" }),
		"flows/README.md": "Notes.",
		"graphs/slip.md": flow(A, { name: "slip" }).replace("nodes:", "node:"),
		"pipelines/main.md": "Old.",
	});
	const { graphs } = await listGraphs({ cwd, scope: "project", trusted: true });
	expect(graphs.map(({ name, compiled }) => [name, ...compiled.diagnostics.map(({ code }) => code)].join(" "))).toEqual(
		["main pipeline-format-removed", "main", "resume reserved-name", "slip missing-key unknown-key"],
	);
});

test("no part of a flow, replaced by any kind of value, makes the compiler throw", () => {
	const whole = load(
		flow([
			RATED,
			`{id: l, loop: a.ok, give-up: "!a.ok", max: 2, ledger: l, carry: {first: r.output.tags, next: m}, do: [${A}, {id: m, map-from: l.carry, max: 2, do: [{id: v, agent-from: r.output.who, among: [owl, mason], verdict: l, memory: m}]}]}`,
			`{id: g, choice: [{when: r.ok, do: [${ASKED}]}], default: [{id: q, ask: Go, options: [x, {label: y}], default: x}]}`,
			`{id: both, parallel: {x: [{id: t, check: t.sh}], y: [${CALL}, {id: s, commit: diff}]}}`,
		]).split("---")[1],
	);
	const visit = (holder) => {
		for (const [key, value] of Object.entries(holder)) {
			for (const odd of [null, [], {}, "l"]) {
				holder[key] = odd;
				expect(
					compileGraph({ path: "flows/main.md", text: `---\n${JSON.stringify(whole)}\n---\n` }).plan,
				).toBeUndefined();
			}
			holder[key] = value;
			if (typeof value === "object") visit(value);
		}
	};
	visit(whole);
});

test("every code is documented, and tested here", () => {
	const page = readFileSync(new URL("../../docs/flow-faults.md", import.meta.url), "utf8");
	const codes = [...ERRORS, ...WARNINGS].sort();
	expect([...page.matchAll(/^\| `([a-z-]+)` \|/gm)].map(([, code]) => code).sort()).toEqual(codes);
	expect([...new Set([...FAULTS.map(([code]) => code), "pipeline-format-removed", "reserved-name"])].sort()).toEqual(
		codes,
	);
});
