import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../pi/pi-process.ts";
import { workspace } from "../support/workspace.ts";

const HEAD = 'import { graph } from "pi-graphlog";\ntype Unused = number;\n';
const asking = (value) =>
	`export default graph("asking").confirm("go", { prompt: "Go?" }).step("end", () => ${value});`;

/** A graph that leaves a mark whenever it is loaded. */
function marking(name = "x.graph.ts") {
	const space = workspace();
	const mark = join(space.cwd, "loaded");
	space.write(name, `${HEAD}import fs from "node:fs";\nfs.writeFileSync(${JSON.stringify(mark)}, "");\n${asking(1)}`);
	const wasLoaded = () => {
		const was = existsSync(mark);
		rmSync(mark, { force: true });
		return was;
	};
	return { ...space, wasLoaded };
}

test("a resume runs the recorded text, whatever became of the file, with its imports as they are now", async () => {
	const { write, command, cwd } = workspace();
	write("word.ts", `${HEAD}export const word = graph("helper") && "old";`);
	write(
		"x.graph.ts",
		`\uFEFF${HEAD}import { word } from "./word.ts";\n${asking('["old", word]')}`.replaceAll("\n", "\r\n"),
	);
	const { runId } = (await command("run", "x.graph.ts", "hi")).data;
	write("x.graph.ts", HEAD + asking('"edited"'));
	expect((await command("run", "x.graph.ts", "hi", { ask: async () => ({ value: true }) })).data.result).toBe("edited");
	for (const name of ["x.graph.ts", "word.ts"]) rmSync(join(cwd, name));
	expect(JSON.stringify(await command("resume", runId, "yes"))).toContain("Cannot find module './word.ts'");
	write("word.ts", 'export const word = "new";');
	expect((await command("resume", runId, "yes")).data.result).toEqual(["old", "new"]);
});

test("only a person's path loads a file of an untrusted project", async () => {
	const path = ".pi/graphs/x.graph.ts";
	const { command, wasLoaded } = marking(path);
	const model = { driver: "model" };
	for (const args of [
		["list", "--yes"],
		["check", "--yes"],
		["run", "x", "hi"],
		["check", path, model],
		["run", path, "hi", "--yes", model],
		["show", path, { ...model, confirm: async () => false }],
	]) {
		await command(...args);
		expect([args, wasLoaded()]).toEqual([args, false]);
	}
	expect([(await command("run", path, "hi")).exitCode, wasLoaded()]).toEqual([3, true]);
	for (const name of ["explain", "replay"]) expect((await command(name, "last")).exitCode).not.toBe(2);
	expect([(await command("resume", "last", "yes", model)).exitCode, wasLoaded()]).toEqual([2, false]);

	await command("check", path, { ...model, confirm: async () => true });
	expect(wasLoaded()).toBe(true);
	expect((await command("resume", "last", "yes", model)).data.result).toBe(1);
});

test.for([
	["const x = ;", 3, "Unexpected token"],
	["\nmissing();", 4, "missing is not defined"],
	['import "./nothing.ts";', 3, "Cannot find module './nothing.ts'"],
	[
		'export default graph("g")\n.step("a", () => 1)\n.step("a", () => 2);',
		5,
		'"a": Two steps have this id. Rename one.',
	],
	[
		'export default graph("g")\n.agent("a", { prompt: "Go", agent: "nobody" });',
		4,
		'There is no agent definition "nobody".',
	],
	["export default {};", 1, expect.stringContaining("default export must be a graph")],
])("a fault names its line: %s", async ([text, line, message]) => {
	const { write, command, cwd } = workspace();
	const { data } = await command("check", write("x.graph.ts", HEAD + text));
	expect(data.diagnostics).toMatchObject([{ file: join(cwd, "x.graph.ts"), line, message }]);
});

test("Pi runs a file, with TypeBox and an agent", async (t) => {
	const { headless, write, cwd } = await project(t, {}, [
		{ match: "Count hi", tool: { name: "submit", args: { n: 2 } } },
	]);
	const steps =
		'.agent("a", { prompt: ({ input }) => "Count " + input.task, output: Type.Object({ n: Type.Number() }) }).step("b", ({ a }) => a.n + 1)';
	write(join(cwd, "x.graph.ts"), `${HEAD}import { Type } from "typebox";\nexport default graph("g")${steps};`);
	const { stdout } = await headless("-p", "/graph run ./x.graph.ts hi --json").done;
	expect(JSON.parse(stdout)).toMatchObject({ status: "completed", result: 3 });
});

test.for([
	['{ type: "string" }', ["hi"], "hi"],
	["{}", [], {}],
	['{ properties: { a: { type: "string" }, b: { type: "string" } }, required: ["b"] }', ["hi"], { b: "hi" }],
])("text on the command line goes where the input %s has room for it", async ([schema, words, result]) => {
	const { write, command } = workspace();
	const file = write("x.graph.ts", `${HEAD}export default graph("g", { input: ${schema} }).step("a", (s) => s.input);`);
	expect((await command("run", file, ...words)).data.result).toEqual(result);
});
