import { describe, expect, test } from "vitest";
import { findGraph } from "../../src/catalogue/graphs.ts";
import { codesOf, fileWith } from "../formats/files.ts";
import { agent, graphFile, planOf, set } from "../support/graphs.ts";
import { workspace } from "../support/workspace.ts";
import { scratch } from "./scratch.ts";

const call = (graph, fields = {}) => ({ type: "call", graph, ...fields });
const forEach = { in: "input.files", max: 5 };

/** Compiles the first of these JSON graphs, which are the user's. */
async function compile(graphs) {
	const files = Object.entries(graphs).map(([name, graph]) => [
		`agent/graphs/${name}.json`,
		JSON.stringify(graphFile({ name, ...graph }), null, 1),
	]);
	const at = scratch(Object.fromEntries(files));
	const { compiled } = await findGraph(Object.keys(graphs)[0], { cwd: at("project"), paths: "anywhere" });
	return { ...compiled, errors: compiled.diagnostics.filter(({ severity }) => severity === "error") };
}

function tower(height, calls) {
	const floor = (level) =>
		Object.fromEntries(calls.map((id) => [id, level < height ? call(`g${level + 1}`) : set("x", 1)]));
	return Object.fromEntries(Array.from({ length: height + 1 }, (_, level) => [`g${level}`, { nodes: floor(level) }]));
}

describe("forEach", () => {
	test("an attempt's settings go to the item, and the list's stay with the node", () => {
		const fields = { forEach: { ...forEach, concurrency: 2 }, context: undefined, retry: { maxAttempts: 2 } };
		const node = agent({
			...fields,
			prompt: "{{item.name}}",
			limits: { timeoutMs: 9 },
			onError: { strategy: "continue" },
		});
		const [fan] = planOf({ nodes: { a: node } }).root.body.nodes;
		expect(Object.keys(fan)).not.toContain("retry");
		expect(fan).toMatchObject({ writes: [{ path: ["outputs", "a"] }], onError: {}, body: { max: 5, width: 2 } });
		expect(fan.body.body).toMatchObject({
			retry: { attempts: 2 },
			timeoutMs: 9,
			body: { thread: undefined, prompt: { args: [{ ref: { of: "item", path: ["name"] } }] } },
		});
	});

	test("only its own node can read the item", () => {
		expect(codesOf(fileWith({ forEach, prompt: "{{item}}", reads: ["item2"] }))).toEqual(["UNWRITTEN_PATH"]);
		expect(codesOf(fileWith({ forEach }, { nodes: { b: agent({ prompt: "{{item}}" }) } }))).toEqual(["UNWRITTEN_PATH"]);
		expect(codesOf(fileWith({ forEach: { in: "item", max: 1 } }))).toEqual(["UNWRITTEN_PATH"]);
	});
});

describe("call", () => {
	test("a callee keeps its limits, is compiled once, and lends its sources and its policy", async () => {
		const lax = { allowNonInteractive: true, allowNonInteractiveMutations: true, confirmMutatingNodes: false };
		const { plan, sources } = await compile({
			outer: { policy: lax, nodes: { a: call("middle"), b: call("middle") } },
			middle: { policy: lax, limits: { maxSteps: 7 }, nodes: { a: call("inner") } },
			inner: { policy: {}, nodes: { a: agent() } },
		});
		const [a, b] = plan.root.body.nodes;
		expect(a.body.limits).toContainEqual(expect.objectContaining({ name: "maxSteps", max: 7 }));
		expect(a.body.nodes).toBe(b.body.nodes);
		expect(sources.map(({ text }) => JSON.parse(text).name)).toEqual(["middle", "inner"]);
		expect(plan.policy).toMatchObject({ headless: false, headlessMutations: false, confirmMutations: true });
	});

	test.each([
		[{ other: { nodes: { a: agent() } } }, "otehr", /no graph "otehr". Did you mean "other"/],
		[{ other: { nodes: { a: agent({ modle: 1 }) } } }, "other", /broken: .*other\.json:\d+:\d+: .*"modle"/],
		[{ other: { nodes: { a: call("outer") } } }, "other", /other\.json:.*outer -> other -> outer/],
		[{}, "outer", /outer -> outer/],
	])("a callee that cannot be used is a fault at the calling line (%#)", async (others, name, message) => {
		const { errors } = await compile({ outer: { nodes: { a: call(name) } }, ...others });
		expect(errors).toMatchObject([
			{ code: "CALL_GRAPH", file: expect.stringMatching(/outer/), line: 11, message: expect.stringMatching(message) },
		]);
	});

	test("calls that multiply, or nest too deep, are refused", async () => {
		expect((await compile(tower(30, ["a", "b", "c"]))).errors[0].message).toContain("more than 8 MiB");
		expect((await compile(tower(33, ["a"]))).errors[0].message).toContain("more than 32 deep");
		expect((await compile(tower(32, ["a"]))).errors).toEqual([]);
	});
});

describe("in a run", () => {
	const echo = `---\nbudget: 1\nresult: {paths: [said]}\ngraph: {entry: a, nodes: {a: {command: [printf, "%s", "{input.task}"], output: said, next: done}}}\n---\n`;

	test("a JSON graph calls a Markdown one for each item, and its commands count as changing files", async () => {
		const { write, graph, command } = workspace();
		write(".pi/graphs/echo.md", echo);
		const file = graph({ nodes: { each: call("echo", { forEach, output: "result" }) } });
		const run = (...more) => command("run", file, "--input", '{"files": ["one", {"task": "two"}]}', "--json", ...more);
		expect((await run()).text).toContain("each/a may change files");
		expect(JSON.parse((await run("--yes")).text).result).toEqual({ result: [{ said: "one" }, { said: "two" }] });
	});

	test("a callee that needs a person refuses its caller under its own code", async () => {
		const { write, graph, command } = workspace();
		write(".pi/graphs/echo.md", echo.replace("budget", "policy: {requireInteractive: true}\nbudget"));
		const { text } = await command("run", graph({ nodes: { a: call("echo") } }), "--json");
		expect(text).toContain("RUN-CONFIRMATION-REQUIRED");
	});
});
