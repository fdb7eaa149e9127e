import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { events, project, projections } from "../../src/index.ts";
import { agent, edge, set } from "../support/graphs.ts";
import { mockedWorkspace, workspace } from "../support/workspace.ts";

const filesUnder = (dir) =>
	readdirSync(dir, { recursive: true, withFileTypes: true })
		.filter((entry) => entry.isFile())
		.map((entry) => join(entry.parentPath, entry.name));

test("the demo needs no key, and ends with its account", async () => {
	const { code, stdout } = await workspace().cli("demo");
	expect(code).toBe(0);
	expect(stdout).toMatch(/→ writer: .*approved was false; case 1 wanted true.*completed/s);
});

test("every model and tool is checked before anything is spent", async () => {
	const { command, graph, mock, home } = await mockedWorkspace([{ text: "ok" }]);
	const nodes = { first: agent(), second: agent({ model: "nowhere/never" }), third: agent({ tools: ["raed"] }) };
	const { exitCode, text } = await command(
		"run",
		graph({ nodes, edges: [edge("first", "second"), edge("second", "third")] }),
		"--yes",
	);
	expect(text).toMatch(/second.*nowhere\/never.*third.*raed.*"read"/s);
	expect([exitCode, mock.requests(), existsSync(join(home, "runs"))]).toEqual([2, [], false]);
});

test("a bad handoff gets bounded repair in its own conversation, and nothing flows on", async () => {
	const { command, graph, mock } = await mockedWorkspace([
		{
			system: "EXTRA",
			tool: { name: "pi_graph_node_output", args: { data: { verdict: { ok: true, mood: "sunny" } } } },
		},
		{ system: "PROSE", text: "I think it is fine." },
		{ text: "" },
	]);
	const verdict = { type: "object", properties: { ok: { type: "boolean" } }, additionalProperties: false };
	const response = {
		schema: { type: "object", properties: { verdict }, required: ["verdict"], additionalProperties: false },
	};
	const entry = ["EXTRA", "PROSE", "SILENT"];
	const nodes = Object.fromEntries(entry.map((id) => [id, agent({ systemPrompt: id, response })]));
	const { exitCode } = await command(
		"run",
		graph({ entry, nodes: { ...nodes, next: set("x", 1) }, edges: [edge(entry, "next")] }),
	);

	const { route } = (await command("explain", "last", "--json")).data;
	expect([exitCode, route.map(({ node }) => node)]).toEqual([1, entry]);
	expect(route.map(({ failure }) => failure.code)).toEqual([
		"OUTPUT_SCHEMA_VALIDATION",
		"STRUCTURED_OUTPUT_MISSING",
		"EMPTY_OUTPUT",
	]);
	expect(route[0].failure.message).toMatch(/verdict.mood/);
	expect(route.map(({ attempts, usage }) => [attempts, usage.turns])).toEqual([
		[1, 3],
		[1, 3],
		[1, 3],
	]);
	expect(
		mock
			.requests()
			.at(-1)
			.body.messages.filter(({ role }) => role === "user" || role === "tool"),
	).toHaveLength(3);
	expect((await command("inspect", "last", "--full")).data.state).toEqual({ input: {} });
});

test("Pi's own retry gives one result, and the transcript and cost of every turn are in the log", async () => {
	const usage = { input: 1000, output: 100 };
	const { command, graph, mock, home } = await mockedWorkspace([
		{ times: 1, error: { status: 503 } },
		{ text: "Fine.", usage },
	]);
	const { data, progress } = await command(
		"run",
		graph({ nodes: { a: agent({ model: "mock/large", retry: { maxAttempts: 3 } }) } }),
	);
	expect([data.usage, mock.requests().length]).toEqual([
		{ turns: 1, inputTokens: 1000, outputTokens: 100, costUsd: expect.closeTo(0.012) },
		2,
	]);
	expect(progress).toContain("mock/large");
	expect((await command("explain", "last")).text).toMatch(
		/✓ a#1 .*1 request · 1100 tokens · \$0\.0120\n.*\n.*a request to mock\/large failed/,
	);

	const views = await project(events(data.runId, { home, bodies: true }), {
		transcript: projections.transcript,
		usage: projections.usage,
	});
	const [exchange, ...retries] = views.transcript.get("a#1");
	expect([exchange.sent, retries]).toEqual([{ prompt: "Work." }, []]);
	expect(JSON.stringify(exchange.messages.findLast(({ role }) => role === "assistant").body)).toContain("Fine.");
	expect(views.usage.byModel.get("mock/large")).toEqual(data.usage);
});

test("twice the laps take twice the bytes, and a system prompt is not stored for each", async () => {
	const noise = (bytes) => Buffer.from(crypto.getRandomValues(new Uint8Array(bytes / 2))).toString("hex");
	const systemPrompt = noise(100_000);
	const bytesAfter = async (laps) => {
		const { command, graph, write, home } = workspace();
		const file = graph({
			nodes: { lap: agent({ systemPrompt }) },
			edges: [edge("lap", "lap")],
			limits: { maxSteps: laps },
		});
		const script = write("script.json", { lap: Array.from({ length: laps }, () => noise(20_000)) });
		expect((await command("run", file, "--script", script)).data.steps).toBe(laps);
		return filesUnder(home).reduce((sum, path) => sum + statSync(path).size, 0);
	};
	const [half, whole] = [await bytesAfter(500), await bytesAfter(1000)];
	expect(whole / half).toBeCloseTo(2, 1);
	expect(whole / 1000).toBeLessThan(22_000);
});

test("no credential and no inherited variable reaches the store", async () => {
	const { cli, graph, mock, home } = await mockedWorkspace([
		{ role: "user", tool: { name: "bash", args: { command: "true" } } },
		{ text: "ok" },
	]);
	const models = join(mock.agentDir, "models.json");
	const config = JSON.parse(readFileSync(models, "utf8"));
	config.providers.mock.apiKey = "sk-never-stored";
	writeFileSync(models, JSON.stringify(config));
	expect((await cli("run", graph({ nodes: { a: agent({ tools: ["bash"] }) } }), "--yes")).code).toBe(0);
	const stored = filesUnder(home)
		.map((path) => readFileSync(path, "latin1"))
		.join();
	expect(["Work.", "sk-never-stored", process.env.PATH].map((text) => stored.includes(text))).toEqual([
		true,
		false,
		false,
	]);
});
