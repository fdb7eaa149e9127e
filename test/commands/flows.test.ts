import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { agent, edge, human } from "../support/graphs.ts";
import { repositoryIn } from "../support/repository.ts";
import { mockedWorkspace, ROOT, until, workspace } from "../support/workspace.ts";

const CORPUS = join(ROOT, "../shared/corpus/flow");

const flow = (name, nodes, sections = "") =>
	`---\n${JSON.stringify({ name, description: "An example", input: "string", nodes }, null, 2)}\n---\n${sections}`;

function withFlows(flows) {
	const place = workspace();
	place.write("../agent/agents/reader.md", "---\nname: reader\ndescription: Reads\n---\nRead.\n");
	for (const [name, [nodes, sections]] of Object.entries(flows))
		place.write(`../agent/flows/${name}.md`, flow(name, nodes, sections));
	return place;
}

describe("bounds", () => {
	test.skipIf(!existsSync(CORPUS))(
		"the corpus flows have their published figures (needs ../shared/corpus)",
		async () => {
			const { cwd, command } = workspace();
			cpSync(CORPUS, join(cwd, "../agent"), { recursive: true });
			const { text } = await command("list");
			const figures = (name) => new RegExp(`^${name} +user +(.*?)(  |$)`, "m").exec(text)?.[1];
			expect(["build", "build-attended", "explore", "interview"].map(figures)).toEqual([
				"≤ 154 turns · ≤ 41h20m",
				"≤ 170 turns · ≤ 49h20m + a person's answer",
				"≤ 8 turns · ≤ 2h",
				"≤ 14 turns · ≤ 7h + a person's answer",
			]);
		},
	);

	test("check, list and show agree, with null for what has no bound", async () => {
		const { command, graph } = workspace();
		const nodes = { a: agent(), b: agent() };
		graph({ nodes, edges: [edge("a", "b"), edge("b", "a")], limits: { maxSteps: 7 } }, "../agent/graphs/example.json");
		const [checked, listed, shown] = [
			await command("check", "example"),
			await command("list"),
			await command("show", "example"),
		];
		for (const { text } of [checked, listed, shown])
			expect(text).toContain("≤ 7 turns · unbounded time (a has no timeout)");
		for (const data of [checked.data, listed.data.find(({ name }) => name === "example"), shown.data])
			expect(data).toMatchObject({ bound: { turns: 7, timeMs: null }, waits: false });
		expect((await command("check")).data.graphs).toContainEqual({
			name: "example",
			bound: checked.data.bound,
			waits: false,
		});
		expect((await command("check", graph({ nodes, entry: "c" }))).data).toMatchObject({ ok: false, bound: null });
	});
});

test("show gives a flow's plan with each node's bound, and draws it", async () => {
	const each = {
		id: "each",
		map: ["x", "y", "z"],
		concurrency: 2,
		do: [{ id: "look", agent: "reader", retry: 1, reads: ["input", "diff"] }],
	};
	const gate = { id: "gate", choice: [{ when: "!sure.output.yes", do: [{ id: "why", ask: "Why?" }] }], default: [] };
	const again = {
		id: "again",
		loop: "sure.output.yes",
		max: 2,
		do: [each, { id: "sure", ask: "Sure?", confirm: true }, gate],
	};
	const { command } = withFlows({ nested: [[again], "## look\nLook.\n"] });
	const { text, data } = await command("show", "nested");
	expect(text).toContain("Input: input\n");
	expect(text.match(/^ *○.*/gm).map((line) => line.replace(/ · .*? · (?=≤|a person)/, " … "))).toEqual([
		"○ again … ≤ 12 turns · ≤ 4h + a person's answer",
		"  ○ again#n/each … ≤ 12 turns · ≤ 4h",
		"    ○ again#n/each[i]/look … ≤ 12 turns · ≤ 4h",
		"  ○ again#n/sure … a person's answer",
		"  ○ again#n/gate … a person's answer",
		"      ○ again#n/gate/why … a person's answer",
	]);
	expect(text).toMatch(/│ look │/);
	expect((await command("show", "nested", "--mermaid")).text).toBe(data.mermaid);
	expect(data.mermaid).toMatch(/n\d+ -->\|"no"\| n0/);
});

describe("--unattended", () => {
	const nobody = { ask: () => expect.unreachable("a dialog opened") };
	const defaulted = [
		{ id: "size", ask: "Size?", options: ["S", "L"], enough: "Never mind" },
		{ id: "sure", ask: "Sure?", confirm: true, default: true },
	];

	test("questions take their defaults, on a run and on a resume", async () => {
		const { command } = withFlows({ asks: [defaulted] });
		const done = { status: "completed", result: { yes: true } };
		expect((await command("run", "asks", "x", "--unattended", nobody)).data).toMatchObject(done);
		expect((await command("inspect", "last", "size.output")).data.value).toEqual({ answered: false });
		expect((await command("run", "asks", "x")).data.status).toBe("waiting");
		expect((await command("resume", "last", "--unattended", nobody)).data).toMatchObject(done);
	});

	test("questions with no default are named before anything runs, unless the script answers them", async () => {
		const { command, graph, write } = workspace();
		const file = graph({ nodes: { a: human("input"), b: human("confirm") }, edges: [edge("a", "b")] });
		const refusal = (...questions) => ({ exitCode: 2, data: { error: { code: "unattended-ask", questions } } });
		const scripted = (script) => command("run", file, "--unattended", "--script", write("s.json", script), nobody);
		expect(await command("run", file, "--unattended")).toMatchObject({
			...refusal("a", "b"),
			text: expect.stringContaining("a and b"),
		});
		expect(await scripted({ a: "this" })).toMatchObject(refusal("b"));
		expect((await command("runs")).data).toEqual([]);
		expect((await scripted({ a: "this", b: true })).data.status).toBe("completed");
		await command("run", file);
		expect(await command("resume", "last", "--unattended")).toMatchObject(refusal("a", "b"));
	});
});

describe("a question with a timeout and nobody to ask", () => {
	const timed = [{ id: "q", ask: "Which?", default: "a", timeout: "1h" }];

	test("is shown with its default and a command that answers it, on a run and on a resume", async () => {
		const { start, command } = withFlows({ timed: [timed] });
		const waiting = async (...args) => {
			const owner = start(...args, "--json");
			await until(() => owner.output.stderr.includes("<answer>"));
			expect(owner.output.stderr).toMatch(/q asks:\n +Which\?\nIt waits .* until \d.*\n.*default, "a".*--unattended/);
			return owner;
		};
		const first = await waiting("run", "timed", "x");
		first.child.kill("SIGINT");
		await first.done;
		const { output, done } = await waiting("resume", "last");
		const [, runId, id] = /graphlog resume (\w+) --question '(.*)' <answer>/.exec(output.stderr);
		await command("resume", runId, "--question", id, "mine");
		expect(JSON.stringify((await done).json.result)).toContain("mine");
	});

	test.for(["--unattended", "--dry-run"])("is not shown under %s, which does not wait", async (flag) => {
		const { data, progress } = await withFlows({ timed: [timed] }).command("run", "timed", "x", flag);
		expect([data.status, progress.includes("asks:")]).toEqual(["completed", false]);
	});
});

test("explain names a choice's case once, and a failure that is allowed in words that fit a flow", async () => {
	const ask = (id, more) => ({ id, ask: "Sure?", confirm: true, default: true, ...more });
	const choice = (id, when) => ({ id, choice: [{ when, do: [ask(`in_${id}`)] }], default: [] });
	const look = { id: "look", agent: "reader", "on-fail": "continue" };
	const nodes = [look, ask("sure"), choice("read", "sure.output.yes"), choice("fixed", "true")];
	const { command, write } = withFlows({ picks: [nodes, "## look\nLook.\n"] });
	const ran = await command(
		"run",
		"picks",
		"x",
		"--unattended",
		"--script",
		write("s.json", { look: { fail: "provider" } }),
	);
	expect(ran.progress, ran.text).toContain("look: failed, which the graph allows: ");
	const { text } = await command("explain", "last");
	expect(text).toContain("look → sure: look failed, which the graph allows\n");
	expect(text).toContain("read took case 1: sure.output.yes was true\n");
	expect(text).toContain("fixed took case 1: its condition is always true\n");
});

test("a goto that would skip what its target reads offers the earliest such node", async () => {
	const ask = (id, reads) => ({ id, ask: "What?", reads });
	const { command } = withFlows({ skips: [[ask("a"), ask("p"), ask("q"), ask("z", ["q", "p"])]] });
	const { runId } = (await command("run", "skips", "x")).data;
	expect((await command("goto", runId, "z")).text).toBe(
		`z needs p, which nothing has written yet. Go to p instead.\nTry: graphlog goto ${runId} p`,
	);
	expect((await command("goto", runId, "p")).refused).toBeUndefined();
});

test("explain names a copy's ref only while that is kept", async () => {
	const writes = (word) => ({
		role: "user",
		match: `^Write ${word}`,
		tool: { name: "bash", args: { command: `echo ${word} > notes` } },
	});
	const { cwd, write, command } = await mockedWorkspace([writes("left"), writes("right"), { text: "Done" }]);
	write("agents/hand.md", "---\nname: hand\ndescription: Edits\ntools: bash\n---\nYou edit.");
	const parallel = { a: [{ id: "left", agent: "hand" }], b: [{ id: "right", agent: "hand" }] };
	const sections = "## left\nWrite left.\n## right\nWrite right.\n";
	const file = write("flows/work.md", flow("work", [{ id: "both", parallel, copies: true }], sections));
	const git = repositoryIn(cwd);
	expect((await command("run", file, "Go", "--yes")).text).toContain("4 requests");
	const { text } = await command("explain", "last", "--json");
	for (const told of [text, (await command("explain", "last")).text]) {
		expect(told.match(/(?<=its changes to 1 file )[^"\n]*/g)).toEqual([
			"have landed",
			`are kept on ${git("for-each-ref", "--format=%(refname)", "refs/graphlog")}`,
		]);
	}
});
