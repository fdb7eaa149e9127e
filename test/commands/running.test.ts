import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { COMMANDS } from "../../src/commands/table.ts";
import { agent, edge, graphFile, human, set } from "../support/graphs.ts";
import { ROOT, workspace } from "../support/workspace.ts";

const echo = { nodes: { copy: { type: "set", assign: [{ path: "got", from: "input" }] } }, result: { paths: ["got"] } };

describe("arguments", () => {
	test("input comes as text, JSON, a file as Windows saves it, or standard input", async () => {
		const { command, graph, write } = workspace();
		const got = async (...args) => (await command("run", graph(echo), ...args)).data.result.got;
		expect(await got("fix", "007", "--", "--force")).toEqual({ task: "fix 007 --force" });
		expect(await got("new", "--input", '{"task": "old", "n": 1}')).toEqual({ task: "new", n: 1 });
		expect(await got("--input", `@${write("in put.json", '\uFEFF{\r\n"é": 1}\r\n')}`)).toEqual({ é: 1 });
		expect(await got("--input", "-", { readStdin: async () => '{"n": 2}' })).toEqual({ n: 2 });
	});

	test.each([
		[["rnu"], /Did you mean "run"/],
		[["run"], /needs <graph>/],
		[["status", "a", "b"], /does not take "b"/],
		[["run", "graph.json", "--modle", "x"], /no flag --modle. Did you mean "model"/],
		[["run", "graph.json", "--model"], /--model needs a value/],
		[["run", "graph.json", "--input", '{\n  "a": ,}'], /input:2:8/],
		[["run", "graph.json", "--input", "[1]"], /must be a JSON object/],
		[["run", "graph.json", "--input", '{"a": {"__proto__": 1}}'], /__proto__/],
		[["run", "graph.json", "--input", "@gone.json"], /gone.json cannot be read/],
		[["run", "graph.json", "--timeout", "5"], /not a duration/],
		[["run", "graph.json", "--limit", "maxSteps"], /name=number/],
		[["run", "graph.json", "--limit", "maxCost=1"], /no limit "maxCost"/],
		[["run", "graph.json", "--scope", "mine"], /user, project or both/],
		[["status", "last"], /no runs yet/],
		[["explain", "../.."], /no run "..\/.."/],
	])("%j is refused", async (args, message) => {
		const { command, graph, home } = workspace();
		graph(echo);
		expect(await command(...args)).toMatchObject({ exitCode: 2, text: expect.stringMatching(message) });
		expect(existsSync(join(home, "runs"))).toBe(false);
	});

	test("help and the manual cover every command and flag", async () => {
		const { command } = workspace();
		const manual = readFileSync(join(ROOT, "docs/commands.md"), "utf8");
		for (const { name, flags } of COMMANDS) {
			expect((await command()).text).toContain(`graphlog ${name}`);
			expect(manual).toContain(`| \`${name}`);
			for (const flag of Object.keys(flags)) {
				expect((await command(name, "--help")).text).toContain(`--${flag}`);
				expect(manual).toContain(`--${flag}`);
			}
		}
	});
});

describe("before spending", () => {
	test("an invalid graph is refused whole, with every fault and its place", async () => {
		const { command, graph, home } = workspace();
		const file = graph({
			nodes: { first: set("a", 1), second: set("b", 1) },
			edges: [edge("first", "secnod"), edge("nobody", "first")],
		});
		const { exitCode, text, data } = await command("run", file);
		expect(text).toMatch(/graph.json:\d+:\d+: error UNKNOWN_TARGET: .*Did you mean "second".*error EDGE_SOURCE/s);
		expect([exitCode, existsSync(join(home, "runs"))]).toEqual([2, false]);
		const checked = await command("check", file);
		expect([checked.exitCode, checked.data.ok, checked.data.diagnostics]).toEqual([2, false, data.error.diagnostics]);
	});

	test("a project's graph runs by name only once trusted, and one confirmation is remembered", async () => {
		const { command, graph } = workspace();
		const file = graph(
			{ ...echo, policy: { allowNonInteractive: true, confirmProjectGraph: false } },
			".pi/graphs/example.json",
		);
		const exit = async (...args) => (await command("run", ...args)).exitCode;
		expect([await exit("example"), await exit(file), await exit("example", "--yes"), await exit("example")]).toEqual([
			2, 0, 0, 2,
		]);
		expect(await exit(file, { driver: "model" })).toBe(2);
		expect(await exit("example", "--yes", { driver: "model" })).toBe(2);
		expect(await exit("example", { confirm: async () => false })).toBe(2);
		expect([await exit("example", { confirm: async () => true }), await exit("example")]).toEqual([0, 0]);
	});

	test("policy keeps a graph from running, or changing files, with nobody there", async () => {
		const { command, graph, write } = workspace();
		const script = ["--script", write("script.json", { coder: "done" })];
		const run = async (policy, ...args) => {
			const { data } = await command(
				"run",
				graph({ nodes: { coder: agent({ tools: ["edit"] }) }, policy }),
				...script,
				...args,
			);
			return data.error?.code ?? data.status;
		};
		expect(await run({})).toBe("NEEDS_A_PERSON");
		expect(await run({ allowNonInteractive: true })).toBe("NEEDS_A_PERSON");
		expect(await run({}, { driver: "model", confirm: async () => true })).toBe("NEEDS_A_PERSON");
		expect(await run({ allowNonInteractive: true, allowNonInteractiveMutations: true })).toBe("completed");
		expect(await run({}, "--yes")).toBe("completed");

		const asked = [];
		const confirm = async (question) => asked.push(question) > 1;
		expect([await run({}, { confirm }), await run({}, { confirm }), await run({}, { confirm })]).toEqual([
			"DECLINED",
			"completed",
			"completed",
		]);
		expect(asked).toEqual([expect.stringContaining("coder"), asked[0]]);
	});
});

describe("a run's life", () => {
	test("three branches ask at once; answers in any order reach their askers, and no others are taken", async () => {
		const { command, graph } = workspace();
		const nodes = Object.fromEntries(["q1", "q2", "q3"].map((id) => [id, human("input")]));
		const started = await command(
			"run",
			graph({ entry: Object.keys(nodes), nodes, result: { paths: ["outputs"] } }),
			"--yes",
		);
		expect([started.exitCode, started.data.questions.map(({ id }) => id)]).toEqual([3, ["q1#1", "q2#1", "q3#1"]]);
		const answer = async (...args) => {
			const { exitCode, data } = await command("resume", "last", ...args);
			return data.result ?? data.error?.code ?? exitCode;
		};
		expect(await answer("who is this for")).toBe("WHICH_QUESTION");
		expect(await answer("--question", "q3#1", '{"n": 3}')).toBe(3);
		expect(await answer("--question", "q3#1", "again")).toBe("WHICH_QUESTION");
		expect(await answer("--question", "q1", "one", "word")).toBe(3);
		expect(await answer()).toBe(3);
		expect(await answer("--question", "q2#1", "2")).toEqual({ outputs: { q1: "one word", q2: 2, q3: { n: 3 } } });
		expect(await answer("more")).toBe("RUN_COMPLETED");
	});

	test("a dialog answers on the spot, except for a node that says pause", async () => {
		const { command, graph } = workspace();
		const nodes = { now: human("confirm"), later: human("confirm", { pause: true }) };
		const { data } = await command("run", graph({ nodes, edges: [edge("now", "later")] }), {
			ask: async () => ({ value: true }),
		});
		expect(data).toMatchObject({ status: "waiting", questions: [{ id: "later#1" }] });
	});

	test("resume goes on with the recorded graph, and says that the file has changed", async () => {
		const { command, graph } = workspace();
		const version = (value) =>
			graph({ nodes: { q: human("confirm"), s: set("result", value) }, edges: [edge("q", "s")] });
		await command("run", version("old"));
		version("new");
		const { data, progress } = await command("resume", "last", "yes");
		expect([data.result, progress]).toEqual([{ result: "old" }, expect.stringContaining("graph.json has changed")]);
	});

	test("an absorbed failure is shown, and fails the command only under --strict", async () => {
		const { command, graph, write } = workspace();
		const args = [
			"run",
			graph({ nodes: { a: agent({ onError: { strategy: "continue" } }) } }),
			"--script",
			write("s.yaml", "a: { fail: provider }"),
		];
		expect(await command(...args)).toMatchObject({
			exitCode: 0,
			text: expect.stringMatching(/Absorbed: a#1 failed with AGENT_FAILED.*scripted/s),
		});
		expect((await command(...args, "--strict")).exitCode).toBe(1);
	});

	test("runs lists this project's runs, newest first, and delete removes one", async () => {
		const { command, graph, home, cwd } = workspace();
		const first = (await command("run", graph(echo), "one")).data.runId;
		const second = (await command("run", graph({ nodes: { q: human("confirm") } }), "two")).data.runId;
		const listed = [
			{ runId: second, status: "waiting", input: "two", awaits: ["q#1"] },
			{ runId: first, graph: "example" },
		];
		expect((await command("runs")).data).toMatchObject(listed);
		const elsewhere = { cwd: join(cwd, "..") };
		expect([(await command("runs", elsewhere)).data, (await command("runs", "--all", elsewhere)).data.length]).toEqual([
			[],
			2,
		]);
		expect((await command("delete", second, { confirm: async () => false })).exitCode).toBe(2);
		expect((await command("delete", second.slice(0, 6))).exitCode).toBe(0);
		expect(readdirSync(join(home, "runs"))).toEqual([first]);
	});

	test("inspect gives a value, an inventory or the state, within its cap", async () => {
		const { command, graph } = workspace();
		await command(
			"run",
			graph({ initialState: { review: { notes: "é".repeat(40_000), ok: false } }, nodes: { s: set("x", 1) } }),
		);
		const inspect = async (...args) => (await command("inspect", "last", ...args)).data;
		expect((await inspect("review.ok")).value).toBe(false);
		expect(await inspect("review.notes")).toMatchObject({
			truncated: true,
			bytes: 80_002,
			preview: "é".repeat(32_768),
		});
		expect((await inspect("--full", "--max-bytes", "90000")).state.x).toBe(1);
		expect((await inspect("--inventory")).inventory[0]).toEqual({ path: "review.notes", bytes: 80_002 });
		expect((await inspect("review.note")).error.message).toContain('Did you mean "notes"?');
	});

	test("what a model says reaches the terminal only as text, and JSON keeps it exact", async () => {
		const { command, graph, write } = workspace();
		const reply = "a\u001b]0;title\u0007\u009b2J\rb\u202e";
		const nodes = { a: agent({ output: "result" }), q: human("confirm", { prompt: "{{result}}" }) };
		const outputs = [
			await command("run", graph({ nodes, edges: [edge("a", "q")] }), "--script", write("s.json", { a: reply })),
		];
		for (const args of [
			["explain", "last"],
			["events", "last", "--bodies"],
			["resume", "last", "y"],
			["status", "last", "--json"],
		]) {
			outputs.push(await command(...args));
		}
		for (const { text, printed } of outputs) expect(text + printed).toMatch(/^[^\p{Cc}\u202e]*(\n[^\p{Cc}\u202e]*)*$/u);
		expect(JSON.parse(outputs.at(-1).text).result).toEqual({ result: reply });
	});

	test("a damaged log is reported with its sequence number by whatever reads it, and can still be deleted", async () => {
		const { command, graph, home } = workspace();
		const { runId } = (await command("run", graph({ nodes: { q: human("confirm") } }))).data;
		const dir = join(home, "runs", runId);
		const file = join(
			dir,
			readdirSync(dir, { recursive: true }).find((name) => name.endsWith(".log")),
		);
		const bytes = readFileSync(file);
		bytes[bytes.length - 20] ^= 1;
		writeFileSync(file, bytes);
		for (const name of ["explain", "replay", "inspect", "events", "resume", "stop"]) {
			const { exitCode, data } = await command(name, runId);
			expect([exitCode, data.error]).toMatchObject([
				2,
				{ code: "LOG_DAMAGED", message: expect.stringMatching(/\b1\b/) },
			]);
		}
		expect((await command("delete", runId)).exitCode).toBe(0);
	});
});

test("list shows a broken file with its faults, and show draws a graph", async () => {
	const { command, write, graph } = workspace();
	write("../agent/graphs/broken.json", { ...graphFile(echo), name: "broken", entry: "gone" });
	const { data, text } = await command("list");
	expect(data.filter(({ ok }) => !ok)).toMatchObject([{ name: "broken", source: "user" }]);
	expect(data).toContainEqual(expect.objectContaining({ name: "research-write-review", ok: true }));
	expect(text).toMatch(/broken.json:\d+:\d+: error/);

	const file = graph({
		nodes: { 'a"]<b>': agent({ prompt: "{{input.topic}}" }), last: set("x", 1) },
		edges: [edge('a"]<b>', "last")],
	});
	expect((await command("show", file)).text).toMatch(/input\.topic.*│ last │/s);
	expect((await command("show", file, "--mermaid")).text).toContain('n0["a#34;]#60;b#62;"]');
});

test("a call gives a Circuitry graph its text, and refuses an input that it does not have", async () => {
	const { command, write, graph } = workspace();
	const resources = {
		topic: { type: "text", value: "DEFAULT" },
		poet: { type: "agent", inputs: ["topic"], instructions: "Write." },
	};
	write("../agent/graphs/poem.circuitry.yaml", { circuitry: "0.2", resources });
	const each = { type: "call", graph: "poem", forEach: { in: "input.topics", max: 2 } };
	const run = (topics) =>
		command(
			"run",
			graph({ nodes: { each } }),
			"--input",
			JSON.stringify({ topics }),
			"--script",
			write("s.json", { "each/poet": "A poem." }),
		);
	expect((await run(["rain", { topic: "snow" }])).data.status).toBe("completed");
	const { printed } = await command("events", "last", "--bodies", "--json");
	expect(
		printed.split("\n").flatMap((line) => JSON.parse(line).body?.prompt?.match(/rain|snow|DEFAULT/) ?? []),
	).toEqual(["rain", "snow"]);
	expect((await run([{ topik: "hail" }])).data.failure).toMatchObject({
		code: "BAD_INPUT",
		message: expect.stringContaining('Did you mean "topic"'),
	});
});
