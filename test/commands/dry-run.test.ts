import { cpSync, existsSync, globSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agent, when } from "../support/graphs.ts";
import { markdownFile, sh } from "../support/markdown.ts";
import { ROOT, workspace } from "../support/workspace.ts";

const CORPUS = join(ROOT, "../shared/corpus");
const PATTERNS = ["json-graph/*/*.json", "markdown-graph/*.md", "circuitry/*/*.yaml", "flow/flows/*.md"];
const corpus = existsSync(CORPUS)
	? globSync(PATTERNS, { cwd: CORPUS }).filter((name) => !name.endsWith("SOURCES.md"))
	: [];

if (corpus.length === 0) test.skip("dry runs of other people's graphs: the corpus is not beside this checkout");

test.for(corpus)("%s dry-runs to its end, and replays", async (name) => {
	const file = join(CORPUS, name);
	const { command, write, cwd } = workspace();
	for (const [, template] of readFileSync(file, "utf8").matchAll(/^ +template: (\S+)/gm)) {
		write(`.pi/prompts/${template}.md`, `As ${template}: $ARGUMENTS`);
	}
	write(".pi/checks/test.sh", "touch tested");
	if (name.startsWith("flow/")) cpSync(join(CORPUS, "flow"), join(cwd, ".pi"), { recursive: true });
	const text = name.startsWith("circuitry") ? [] : ["Tidy up"];
	const ran = await command("run", file, ...text, "--dry-run", "--yes");
	expect(ran.data, ran.text).toMatchObject({ status: "completed", absorbed: [], dryRun: true });
	expect((await command("replay", "last")).data.identical).toBe(true);
	expect(readdirSync(cwd)).toEqual([".pi"]);
});

const routeOf = async ({ command }) =>
	(await command("events", "last", "--json")).printed.match(/(?<="visit_succeeded","visit":")[^"]+/g);
const json = { response: { format: "json" } };

test("a dry run touches nothing, asks nobody, and says what it is", async () => {
	const here = workspace();
	const { command, write, cwd } = here;
	write(".pi/prompts/judge.md", "Judge it.");
	write(".pi/prompts/rate.md", "Rate it.");
	const sentinel = { pattern: "^RATING:\\s*(?<verdict>\\w+)$", flags: "m", verdicts: { LOW: "low", HIGH: "high" } };
	const nodes = {
		touch: { command: sh("touch made"), on: { fail: "touch", pass: "judge" } },
		judge: { template: "judge", on: { fail: "touch", pass: "rate" } },
		rate: { template: "rate", sentinel, on: { low: "fail", unmatched: "fail", high: "ship" } },
		ship: { human: "Ship?", kind: "confirm", on: { declined: "fail", confirmed: "done" } },
	};
	const unwanted = () => expect.unreachable();
	const ran = await command("run", write("g.md", markdownFile(nodes)), "--dry-run", {
		ask: unwanted,
		confirm: unwanted,
	});
	expect(ran.data, ran.text).toMatchObject({ status: "completed", dryRun: true });
	expect(await routeOf(here)).toEqual(["touch#1", "judge#1", "rate#1", "ship#1"]);
	expect(readdirSync(cwd)).toEqual([".pi", "g.md"]);
	for (const words of [["status", "last"], ["runs"], ["explain", "last"]])
		expect((await command(...words)).text).toContain("dry run");
	expect((await command("run", "g.md", "--dry-run", "--model", "m")).text).toContain("A dry run calls no model");
});

test("JSON with no schema has what the graph reads, and a resume stays dry and never imports Pi", async () => {
	const { command, graph, program } = workspace();
	const file = graph({
		policy: { allowNonInteractive: false },
		nodes: {
			plan: agent({ ...json, output: "plan", tools: ["write"], model: "no/such" }),
			each: agent({ forEach: { in: "plan.steps", max: 3 }, prompt: "Do {{item.title}}" }),
		},
		edges: [when("plan", ["plan.score", "gt", 7], "each", "plan")],
		result: { paths: ["plan"] },
	});
	const stopped = await command("run", file, "--dry-run", "--limit", "maxSteps=1");
	expect(stopped.data.status, stopped.text).toBe("failed");
	const refusing = `import { registerHooks } from "node:module";
		registerHooks({ resolve(name, context, next) { if (name.startsWith("@earendil")) process.exit(9); return next(name, context); } });`;
	const cli = ["--import", `data:text/javascript,${encodeURIComponent(refusing)}`, join(ROOT, "bin/graphlog.js")];
	const resumed = await program(process.execPath, [...cli, "resume", "last", "--limit", "maxSteps=9", "--json"]).done;
	expect(resumed.json).toMatchObject({
		status: "completed",
		dryRun: true,
		result: { plan: { score: 8, steps: [{ title: expect.any(String) }] } },
	});
});

test("later visits take other ways, and a loop with no way out is stopped", async () => {
	const here = workspace();
	const nodes = { a: agent({ ...json, output: "a" }), b: agent({ output: "b" }), c: agent() };
	const fork = { from: "a", cases: [{ when: { path: "a.way", op: "eq", value: "b" }, to: "b" }], default: "c" };
	const file = here.graph({ nodes, edges: [fork, when("b", ["b", "eq", "stop"], "__end__", "a")] });
	await here.command("run", file, "--dry-run", "--script", here.write("s.yaml", "b: again"));
	expect(await routeOf(here)).toEqual(["a#1", "b#1", "a#2", "c#1"]);
	const { data } = await here.command(
		"run",
		file,
		"--dry-run",
		"--script",
		here.write("s.yaml", "{a: {way: b}, b: again}"),
	);
	expect(data.failure).toMatchObject({
		code: "DRY_RUN_LOOPS",
		message: expect.stringContaining("came to a 100 times"),
	});
});

const flow = (name, nodes, sections) =>
	`---\n${JSON.stringify({ name, description: "A test", input: "string", nodes })}\n---\n${sections.map((id) => `## ${id}\nWork.\n`).join("")}`;

function flows() {
	const here = workspace();
	for (const name of ["a", "b"])
		here.write(`.pi/agents/${name}.md`, `---\nname: ${name}\ndescription: Reads\n---\nRead.`);
	here.write("check.sh", "touch checked");
	here.write(".pi/flows/inner.md", flow("inner", [{ id: "rate", agent: "a", output: { stars: "number" } }], ["rate"]));
	const both = {
		left: [{ id: "edit", agent: "a" }],
		right: [{ id: "pick", "agent-from": "who.output.name", among: ["a", "b"] }],
	};
	const lap = [
		{ id: "who", agent: "a", output: { name: "a | b" } },
		{ id: "each", map: ["x", "y"], do: [{ id: "both", parallel: both }] },
		{ id: "tests", check: "check.sh" },
		{ id: "review", agent: "b", verdict: "fix" },
	];
	const nodes = [
		{ id: "fix", loop: "tests.output.passed && review.output.approved", max: 3, ledger: "fix", do: lap },
		{ id: "call", flow: "inner", input: "input", "on-fail": "continue" },
		{ id: "go", ask: "Go?", confirm: true, "on-fail": "continue" },
		{ id: "how", ask: "How?", options: ["fast", "well"], enough: "Enough" },
		{ id: "save", commit: "input" },
		{ id: "sum", agent: "a", reads: ["fix.output.last", "call", "go", "how", "save"] },
	];
	here.write(".pi/flows/outer.md", flow("outer", nodes, ["who", "edit", "pick", "review", "sum"]));
	const run = (script, ...flags) =>
		here.command("run", "outer", "Tidy", "--yes", "--script", here.write("s.yaml", script), ...flags);
	const records = async () => (await here.command("inspect", "last", "--full")).data.state;
	return { ...here, run, records };
}

test("a script reaches into nested blocks, with outputs as its answers", async () => {
	const { run, records, command, cwd } = flows();
	const script = {
		who: [{ name: "a" }, { name: "b" }],
		"fix/each/both/edit": ["first", "second"],
		"fix#2/each[2]/both/left/edit": "by path",
		pick: ["of a", "of b"],
		tests: [
			{ passed: false, report: "red" },
			{ passed: true, report: "green" },
		],
		review: [
			{ approved: false, raised: ["Name it"] },
			{ approved: true, resolved: [{ id: "o1", how: "addressed" }] },
		],
		call: { stars: 5 },
		go: { yes: false },
		how: { answered: false },
		save: { committed: false, branch: "mine" },
		sum: "Done",
	};
	// With nothing left to make up, the script alone must do.
	const ran = await run(script, "--unattended");
	expect(ran.data, ran.text).toMatchObject({ status: "completed", result: "Done", scripted: true });
	const { fix, ...rest } = await records();
	const { each, tests, review } = fix.output.last;
	const edits = each.output.map(({ output: { left, right } }) => [left.output, right.output]);
	expect(edits).toEqual([
		["second", "of b"],
		["by path", "of b"],
	]);
	expect([tests.output, review.output]).toEqual([script.tests[1], { approved: true }]);
	for (const id of ["call", "go", "how", "save"]) expect(rest[id]).toEqual({ ok: true, output: script[id] });
	expect([(await command("replay", "last")).data.identical, existsSync(join(cwd, "checked"))]).toEqual([true, false]);
});

test("a dry run makes up what a script leaves, closes its obligations, and fails what it fails", async () => {
	const { run, records } = flows();
	const review = [{ approved: false, raised: ["Name it"] }];
	await run(
		{ review, rate: { stars: 2 }, go: { fail: "nobody" }, how: { answered: true, answer: "well" } },
		"--dry-run",
	);
	expect(await records()).toMatchObject({
		fix: { output: { converged: true, iterations: 2 } },
		call: { output: { stars: 2 } },
		go: { error: { kind: "nobody" } },
		how: { output: { answered: true, answer: "well" } },
		save: { output: { committed: true } },
		sum: { ok: true },
	});
	await run({ call: { fail: "child" } }, "--dry-run");
	expect(await records()).toMatchObject({ call: { error: { kind: "child" } }, go: { output: { yes: true } } });
});

test("a script's faults have their codes and places", async () => {
	const lines = ["edti: x", "fix#4/tests: pass", "fix#1/each[3]/both/left/edit: x", "fix#1/each/both/left/edit: x"];
	const more = ["who: {name: c}", "tests: {fail: provider}", "call: {stars: many}", "call/rate: {stars: 1}"];
	const { text } = await flows().run([...lines, ...more].join("\n"));
	expect(text.match(/s\.yaml:\d+:\d+: [\w-]+/g).map((line) => line.slice("s.yaml:".length))).toEqual([
		"1:1: answer-unknown-node",
		"2:1: answer-past-max",
		"3:1: answer-past-max",
		"4:1: answer-unknown-node",
		"5:6: answer-off-schema",
		"6:8: answer-fail-kind",
		"7:7: answer-off-schema",
		"8:1: answer-flow-overlap",
	]);
});

test("a dry run of a built graph calls none of its functions", async () => {
	const { command, write } = workspace();
	const file = write(
		"x.graph.ts",
		`import { graph } from "pi-graphlog";
		const never = () => { throw new Error("It was called."); };
		export default graph("x")
			.step("first", never)
			.map("each", { over: never, each: (item) => item.agent("look", { prompt: never }) })
			.loop("again", { body: (lap) => lap.command("test", ["false", never]), until: never, max: 3 })
			.route("next", { by: never, to: { high: (high) => high.step("last", never), low: (low) => low.step("least", never) } });`,
	);
	const ran = await command("run", file, "Go", "--dry-run", "--yes", "--script", write("s.yaml", "last: {n: 1}"));
	expect(ran.data, ran.text).toMatchObject({ status: "completed", result: { n: 1 } });
});
