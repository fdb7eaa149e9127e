import { cpSync, existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { findGraph } from "../../src/catalogue/graphs.ts";
import { checkFor } from "../../src/executors/response/schema.ts";
import { planFaults } from "../../src/plan/check.ts";
import { agentsOf, nodesOf } from "../../src/plan/walk.ts";
import { graphFile } from "../support/graphs.ts";
import { workspace } from "../support/workspace.ts";
import { agentFile, compileFlow, flowFile as flow, project, simulate } from "./flow-files.ts";

const A = "{id: a, agent: owl}";
const LANGUAGE = "Answer in the language that the work above is written in.";
const fenced = (value) => `\`\`\`json\n${JSON.stringify(value, null, 2)}\n\`\`\``;
const parts = (...texts) => [...texts, LANGUAGE].join("\n\n");

describe("the turn", () => {
	test("is the section and each read under its heading", async () => {
		const reads = "input, a, r.output.level, r.output.note, lost.output.n, lost.ok, diff";
		const nodes = [
			A,
			"{id: r, agent: owl, output: {level: low | high, note?: string}}",
			"{id: lost, agent: owl, output: {n: number}, on-fail: continue}",
			`{id: z, agent: owl, reads: [${reads}]}`,
		];
		const body = "## a\nA\n## r\nR\n## lost\nL\n## z \n\nSum up.  \n### Deeper\n````\n```\n## a\n````\n";
		const run = await simulate(flow(nodes, { body }).replaceAll("\n", "\r\n"));
		run.finish("a", " Prose.\n").finish("r", { level: "low" }).fail("lost").finish("diff-for-z", "");
		const failed = fenced({ ok: false, error: { kind: "provider", message: "It broke." } });
		expect(run.prompt("r")).toMatch(/^R\n\n.*`submit`.*\n\nAnswer in/);
		expect(run.prompt("z")).toBe(
			parts(
				"Sum up.\n### Deeper\n````\n```\n## a\n````",
				"## input",
				"the job",
				"## a",
				"Prose.",
				"## r.output.level",
				fenced("low"),
				"## r.output.note",
				"## lost.output.n",
				failed,
				"## lost.ok",
				fenced(false),
				"## diff",
			),
		);
	});

	test("of a retry is short", async () => {
		const run = await simulate(flow("{id: a, agent: owl, retry: 1, reads: [input]}"));
		run.pay("a", 0.01).fail("a");
		if (run.working.length === 0) run.fire("a");
		expect(run.prompt("a")).toBe(parts("Your last attempt failed (provider): It broke.", "Try the same task again."));
	});

	test("shows the last iteration and what is still open", async () => {
		const body = "{id: fix, agent: owl, reads: [l.previous.judge]}, {id: judge, agent: owl, verdict: l}";
		const run = await simulate(flow(`{id: l, loop: judge.output.approved, max: 3, ledger: l, do: [${body}]}`));
		run.play({
			"l/judge": [
				{ approved: false, raised: ["Name it", "Test it"] },
				{ approved: true, resolved: [{ id: "o1", how: "addressed" }] },
				{ approved: true, resolved: [{ id: "o2", how: "withdrawn" }] },
			],
		});
		expect(run.prompt("l#1/fix")).toBe(parts("Do fix."));
		expect(run.prompt("l#2/fix")).toBe(
			parts("Do fix.", "## l.previous.judge", fenced({ ok: true, output: { approved: false } })),
		);
		expect(run.prompt("l#1/judge")).not.toContain("are open");
		expect(run.prompt("l#2/judge")).toContain("are open:\no1: Name it\no2: Test it\n\nEnd your turn");
		expect(run.outcome.result).toMatchObject({ converged: true, stop: "until", iterations: 3 });
	});

	test("a refusal must say why", async () => {
		const { plan } = await compileFlow(flow("{id: m, map: [x], ledger: m, do: [{id: a, agent: owl, verdict: m}]}"));
		const check = await checkFor(agentsOf(plan)[0].task.response.schema);
		const calls = [
			{},
			{ remarks: " " },
			{ raised: [] },
			{ remarks: "No." },
			{ raised: ["x"] },
			{ approved: true, resolved: [{ id: "o9", how: "later" }] },
		];
		expect(calls.map((call) => check({ approved: false, ...call }) === undefined)).toEqual([
			false,
			false,
			false,
			true,
			true,
			true,
		]);
	});
});

test("conditions hold, fail to hold, or cannot be read", async () => {
	const conditions = {
		"input.n == -1.5e1 && input.n < 0": "1",
		"input.level in ['low'] || 'b' in input.tags": "1",
		"size(input.tags) != 2 || size('😀\\n') != 2": "default",
		"input.tags.all(t, input.tags.exists(input, input >= t))": "1",
		"has(input.more)": "default",
		"has(input.more.on)": "condition",
		"!input.more.on": "condition",
		"input.more.on || true": "1",
		"input.more.on && false": "default",
		"input.more.on && true": "condition",
	};
	const choices = Object.keys(conditions).map(
		(when, at) =>
			`c${at}: [{id: g${at}, on-fail: continue, choice: [{when: ${JSON.stringify(when)}, do: [{id: a${at}, agent: owl}]}], default: []}]`,
	);
	const input = "{n: number, level: low | high, tags: [string], more?: {on: boolean}}";
	const run = await simulate(flow(`{id: p, on-fail: continue, parallel: {${choices}}}`, { input }), {
		n: -15,
		level: "high",
		tags: ["a", "b"],
	});
	const ends = Object.values(run.play().outcome.result).map(({ output, error }) => output?.case ?? error.kind);
	expect(ends).toEqual(Object.values(conditions));
});

test("a loop carries what both sides have into a map, and may end unconverged", async () => {
	const each = "{id: each, map-from: l.carry, max: 2, do: [{id: a, agent: owl, reads: [item.text]}]}";
	const loop = `{id: l, loop: "false", max: 2, on-fail: continue, carry: {first: input, next: more}, do: [${each}, {id: more, agent: owl, reads: [diff], output: [{text: string}]}]}`;
	const input = "[{text: string, size: number}]";
	const run = await simulate(flow(loop, { input }), [{ text: "one", size: 1 }]);
	run.play({ "l/more": [[{ text: "two" }], []] });
	expect(run.prompt("l#2/each[1]/a")).toBe(parts("Do a.", "## item.text", "two"));
	const each2 = { ok: true, output: [{ item: { text: "two" }, ok: true, output: "l/each/a" }] };
	expect(run.outcome.result).toEqual({
		converged: false,
		stop: "cap",
		iterations: 2,
		last: { each: each2, more: { ok: true, output: [] } },
	});
	const { diagnostics } = await compileFlow(flow(loop.replace("item.text", "item.size"), { input }));
	expect(diagnostics).toMatchObject([{ code: "unknown-address" }]);
});

test("an agent is picked at run time", async () => {
	const run = await simulate(
		flow("{id: a, agent-from: input, among: [mason, owl]}", { input: "owl | mason" }),
		"mason",
	);
	expect(run.effects.find(({ work }) => work).work.node).toBe("a/mason");
	expect(run.play({ "a/mason": "Built." }).outcome.result).toBe("Built.");
});

const CARD = { question: "Which?", options: [{ label: "x" }, { label: "y", description: "Why" }] };
test.each([
	["ask: Go", "so", "so"],
	["ask: Go, confirm: true", false, { yes: false }],
	["ask: Go, options: [x, y]", "y", { answered: true, answer: "y", custom: false }],
	["ask: Go, options: [x, y], enough: Stop", null, { answered: false }],
	["ask-from: input", "y", { answered: true, answer: "y", custom: false }],
	["ask-from: input", "neither", { answered: true, answer: "neither", custom: true }],
])("{%s} answered with %j", async (keys, answer, output) => {
	const run = await simulate(flow(`{id: q, ${keys}, reads: [input.question]}`, { input: "Question" }), CARD);
	expect(JSON.stringify(run.records)).toMatch(/## input.question\\n\\nWhich\?\\n\\n(Go|Which)/);
	expect(run.answer(answer).outcome.result).toEqual(output);
});

test("a callee takes any input as a string, and the model and timeout that it does not set", async () => {
	const files = {
		"flows/mid.md": flow(["{id: c, flow: leaf, input: input}"], { name: "mid", head: "timeout: 5m" }),
		"flows/leaf.md": flow(["{id: a, agent: mason, reads: [input]}", "{id: b, agent: owl, timeout: 9s}"], {
			name: "leaf",
		}),
	};
	const text = flow(["{id: x, flow: mid, input: input}", "{id: y, flow: leaf, input: input}"], {
		input: "{n: number}",
		head: "model: big",
	});
	const settings = ({ plan }) =>
		nodesOf(plan).flatMap(({ address, node }) =>
			node.body.kind === "agent" ? `${address} ${node.body.model} ${node.timeoutMs / 1000}` : [],
		);
	expect(settings(await compileFlow(text, files))).toEqual([
		"x/c/a big 300",
		"x/c/b big 9",
		"y/a big 1800",
		"y/b big 9",
	]);
	expect(settings(await compileFlow(text.replace("model: big", ""), files))[0]).toBe("x/c/a own 300");
	const run = await simulate(text, { n: 1 }, files);
	expect(run.prompt(run.working[0])).toBe(parts("Do a.", "## input", '{\n  "n": 1\n}'));
});

test("an agent's file gives its tools, skills and delegates", async () => {
	const { plan, sources } = await compileFlow(flow([A, "{id: b, agent: boss}", "{id: c, agent: bare}"]), {
		"agents/owl.md": agentFile("owl", "tools:\nskills: [hunt, fly]\nlifetime: task"),
		"agents/boss.md": agentFile("boss", "tools: subagent\nconcurrency: 3\nmustCallTool: true"),
		"agents/bare.md": agentFile("bare", "tools: []"),
		"agents/owl/skills/hunt/SKILL.md": "Own.",
		"skills/hunt/SKILL.md": "Shared.",
		"skills/air/wings/SKILL.md": "---\nname: fly\ndescription: How: flap\n---\n",
	});
	const [owl, boss, bare] = agentsOf(plan).map(({ task }) => task);
	expect(owl).toMatchObject({
		tools: ["read", "grep", "find", "ls"],
		ownSkills: [{ text: "Own." }, { name: "fly", description: "How: flap" }],
	});
	expect(boss).toMatchObject({
		mustCallTool: true,
		delegates: { depth: 2, concurrency: 3, agents: { owl: { description: "The owl" } } },
	});
	expect(bare.tools).toEqual([]);
	expect(sources).toHaveLength(5);
});

describe("a launch", () => {
	test("takes text or JSON of the flow's type, and names what does not fit", async () => {
		const { write, command } = workspace();
		write("t.sh", 'echo "$0 ran"; exit 3\r\n');
		const check = "{id: t, check: t.sh}";
		write("typed.md", flow(check, { name: "typed", input: "[{n: number}]" }));
		write("plain.md", flow(check, { name: "plain" }));
		expect((await command("run", "typed.md", "--input", '[{"n": "1"}]')).text).toContain('"0.n" must be number');
		expect((await command("run", "typed.md", "words")).text).toContain("takes JSON, not text");
		expect((await command("run", "plain.md", "words", "--input", '"more"')).text).toContain("not both");
		expect((await command("run", "plain.md", "--input", "{}")).text).toContain("must be string");
		expect((await command("run", "typed.md", "--input", '[{"n": 1}]')).data.result).toEqual({
			passed: false,
			report: "t.sh ran\n",
		});
	});

	test("is refused without a check's script, through calls from any format, which check only warns of", async () => {
		const { write, command, graph } = workspace();
		write("../agent/flows/sub.md", flow("{id: t, check: t.sh}", { name: "sub" }));
		graph({ entry: "c", nodes: { c: { type: "call", graph: "sub", input: "input.task" } } });
		expect((await command("check", "sub")).data).toMatchObject({
			ok: true,
			diagnostics: [{ code: "check-script-missing" }],
		});
		for (const name of ["sub", "graph.json"])
			expect((await command("run", name, "go", "--yes")).text).toContain('no script "t.sh"');
	});

	test("goes from a Markdown graph through a flow into a JSON graph", async () => {
		const { write, command } = workspace();
		const copy = { type: "set", assign: [{ path: "said", from: "input.task" }] };
		write("../agent/graphs/echo.json", {
			...graphFile({ entry: "copy", nodes: { copy }, result: { paths: ["said"] } }),
			name: "echo",
		});
		write("../agent/flows/sub.md", flow("{id: c, flow: echo, input: input}", { name: "sub" }));
		write(
			"top.md",
			"---\nbudget: 5\nresult: {paths: [got]}\ngraph: {entry: c, nodes: {c: {call: sub, input: input.task, output: got, next: done}}}\n---\n",
		);
		const { data, text } = await command("run", "top.md", "hello");
		expect(JSON.stringify(data.result), text).toContain('"said":"hello"');
	});
});

const CORPUS = fileURLToPath(new URL("../../../shared/corpus/flow", import.meta.url));
test.skipIf(!existsSync(CORPUS))("the corpus flows compile (skipped where there is no corpus)", async () => {
	const cwd = project({ "checks/test.sh": "true" });
	cpSync(CORPUS, `${cwd}/../.pi`, { recursive: true });
	for (const name of ["build", "build-attended", "explore", "interview"]) {
		const { plan, diagnostics } = (await findGraph(name, { cwd, paths: "anywhere" })).compiled;
		expect([...diagnostics, ...planFaults(plan, [])]).toEqual([]);
	}
});
