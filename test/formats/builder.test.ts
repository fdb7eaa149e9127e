import { expect, test, vi } from "vitest";
import { graph, replay, resume, run } from "../../src/index.ts";
import { mockedWorkspace, workspace } from "../support/workspace.ts";

const start = graph("test");
const one = (chain) => chain.step("one", () => 1);

async function ran(built, options = {}, { home, cwd } = workspace()) {
	const outcome = await run(built, { home, cwd, input: { task: "a bb" }, durability: "process", ...options });
	expect((await replay(outcome.runId, { home })).identical).toBe(true);
	return outcome;
}

test("blocks nest, and each function reads what came before it", async () => {
	const double = graph("double", { input: { type: "number" } }).step("twice", ({ input }) => input * 2);
	const built = start
		.step("words", ({ input }) => input.task.split(" "))
		.map("grown", {
			over: ({ words }) => words,
			each: (word) =>
				word
					.loop("grow", {
						start: ({ item }) => item.length,
						body: (round) => round.call("n", double, ({ carry }) => carry).step("label", ({ item, n }) => item + n),
						until: ({ n }) => n >= 8,
						next: ({ n }) => n,
					})
					.step("said", ({ grow }) => `${grow.last.label} in ${grow.iterations}`),
		})
		.parallel("both", {
			routed: (branch) =>
				branch.route("size", {
					by: ({ grown }) => (grown.length > 1 ? "many" : "few"),
					to: { few: one, many: (many) => many.command("echo", ["echo", ({ grown }) => `$HOME; ${grown}`]) },
				}),
			tried: (branch) => branch.settle("try", (body) => body.step("boom", () => Promise.reject(new Error("No.")))),
		});
	expect((await ran(built)).result).toEqual({
		routed: { passed: true, output: "$HOME; a8 in 3,bb8 in 2\n" },
		tried: { ok: false, error: { kind: "child", message: "both/tried/try/boom: EXECUTION_ERROR: No." } },
	});
});

test("a loop fails at its bound unless told to go on, and carries its last output by default", async () => {
	const counting = (options) =>
		start
			.step("zero", () => 0)
			.loop("up", { body: (round) => round.step("n", ({ carry }) => carry + 1), until: () => false, ...options });
	expect((await ran(counting({}))).status).toBe("failed");
	expect((await ran(counting({ onMax: "continue" }))).result).toEqual({
		converged: false,
		iterations: 5,
		last: { n: 5 },
	});
});

test("a function changes only its own copy of the scope", async () => {
	const built = start
		.step("list", () => [2, 1])
		.step("sorted", (scope) => scope.list.sort() && scope.list)
		.step("both", ({ list, sorted }) => [list, sorted]);
	expect((await ran(built)).result).toEqual([
		[2, 1],
		[1, 2],
	]);
});

test.for([
	[start.ask("q", { prompt: () => undefined }), "must give text, and gave undefined"],
	[start.route("r", { by: () => "z", to: { a: one, b: one } }), 'must give "a" or "b", and gave "z"'],
	[start.loop("l", { body: one, until: () => "no" }), "must give true or false"],
	[start.map("m", { over: () => [1, 2], max: 1, each: one }), "has 2 items"],
])("a function that gives the wrong thing fails its node: %#", async ([built, message]) => {
	expect((await ran(built)).failure.message).toContain(message);
});

test("a resume takes the graph, and calls no function twice", async () => {
	const space = workspace();
	const code = vi.fn(() => "Which?");
	const built = start.ask("pick", { prompt: code, options: ["x", "y"] }).step("loud", ({ pick }) => pick.toUpperCase());
	const { runId, questions } = await ran(built, {}, space);
	expect(questions).toMatchObject([{ prompt: "Which?" }]);
	const options = { home: space.home, answer: { value: "y" } };
	await expect(resume(runId, options)).rejects.toThrow('"loud" was not given');
	expect((await resume(runId, { ...options, graph: built })).result).toBe("Y");
	expect(code).toHaveBeenCalledOnce();
});

test.for([
	[() => one(one(start)), "Two steps have this id"],
	[() => one(start).settle("s", one), "Two steps have this id"],
	[() => start.step("item", () => 1), "reserved"],
	[() => start.step("a/b", () => 1), "An id is letters"],
	[() => start.agent("a", { prompt: "Go", tool: [] }), 'no option "tool". Did you mean "tools"?'],
	[() => start.agent("a", {}), 'It needs "prompt"'],
	[() => start.agent("a", { prompt: "Go", reads: ["inputs"] }), 'Did you mean "input"?'],
	[() => start.loop("l", { body: one, until: () => true, max: Infinity }), '"max" must be a whole number'],
	[() => start.loop("l", { body: one, until: () => true, start: 1 }), "go together"],
	[() => start.settle("s", () => one(start)), "adds steps to the chain that it is given"],
	[() => one(start).route("r", { by: () => "one", to: { one: (chain) => chain } }), "has the name of a step"],
	[() => start.ask("q", { prompt: "?", options: ["a", "b"], default: "c" }), '"default" must be an answer'],
	[() => start.call("c", {}, {}), "It calls a graph"],
])("a mistake is refused as the graph is built: %#", ([build, message]) => {
	expect(build).toThrow(message);
});

test.for([
	[start, "has no steps"],
	[start.agent("a", { prompt: "Go", agent: "nobody" }), 'no agent definition "nobody"'],
	[start.call("c", "nothing", {}), 'no graph "nothing"'],
	[
		start.map("m", { over: [1, 2], each: (each) => each.agent("a", { prompt: "Go", tools: ["edit"] }) }),
		"copies: true",
	],
	[one(graph("typed", { input: { type: "object", required: ["n"] } })), '"n" is missing'],
])("a graph that cannot run is refused before it starts: %#", async ([built, message]) => {
	const space = workspace();
	vi.stubEnv("PI_CODING_AGENT_DIR", space.home);
	await expect(ran(built, {}, space)).rejects.toThrow(message);
});

test("the library runs agents through Pi, with definitions, and graphs by name", async () => {
	const space = await mockedWorkspace([
		{ match: "Pick the route", tool: { name: "submit", args: { reason: "Big", route: "split" } } },
		{ match: "Plan at most 2", tool: { name: "submit", args: { tasks: [{ worker: "scout", task: "Look left" }] } } },
		{ match: "## item\n\nLook left", system: "You scout", text: "A door" },
		{ match: "<item>.*A door.*</item>", text: "One door" },
	]);
	for (const name of ["PI_OFFLINE", "PI_CODING_AGENT_DIR"]) vi.stubEnv(name, space.mock.env[name]);
	space.write(".pi/agents/scout.md", "---\nname: scout\n---\nYou scout.");
	const copy = { type: "set", assign: [{ path: "got", from: "input.task" }] };
	space.graph({ name: "echo", nodes: { copy }, result: { paths: ["got"] } }, ".pi/graphs/echo.json");
	const workers = { scout: (task) => task.agent("look", { agent: "scout", prompt: "Do this." }) };
	const split = (chain) =>
		chain
			.orchestrate("work", { prompt: "Split it.", max: 2, workers })
			.reduce("sum", { of: "work", prompt: "Sum up." });
	const built = start
		.route("how", { by: { prompt: "How big is it?" }, to: { alone: one, split } })
		.call("echoed", "echo", ({ how }) => ({ task: how }));

	await expect(ran(built, {}, space)).rejects.toThrow("not trusted");
	expect(await ran(built, { projectTrusted: true }, space)).toMatchObject({ result: { got: "One door" } });
	const [pick, , look] = space.mock.requests().map(({ body }) => body);
	expect(JSON.stringify(pick.messages)).toContain("a bb");
	expect(look.tools.map((tool) => tool.function.name).sort()).toEqual(["find", "grep", "ls", "read"]);
});
