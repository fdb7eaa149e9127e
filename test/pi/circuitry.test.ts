import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { projectHolds } from "../../src/commands/look.ts";
import { CIRCUITRY_FILE } from "../../src/pi/circuitry-tools.ts";
import { workspace } from "../support/workspace.ts";
import { project } from "./pi-process.ts";

const FILE = "work/g.circuitry.yaml";
const graph = (tools = "") => `circuitry: "0.2"
resources:
  topic: {type: text, value: cats}
  good: {type: agent, inputs: [topic], instructions: Be good, tools: [${tools}]}
`;
const FAILING = `${graph()}  bad: {type: agent, expect: {n: int}}\n  after: {type: agent, inputs: [bad]}\n`;

/** Each call is made when the person says its key. `ask` gives its result, with the first part parsed where it is JSON. */
async function session(t, calls) {
	const rules = Object.entries(calls).map(([key, [verb, args]]) => ({
		role: "user",
		match: `^${key}$`,
		tool: { name: `circuitry_${verb}_graph`, args },
	}));
	const place = await project(t, {}, rules);
	const start = (...args) => {
		const pi = place.rpc("--approve", ...args);
		const ask = async (key) => {
			const [result] = await pi.chat(key);
			return result.text.startsWith("{") ? { ...result, ...JSON.parse(result.text) } : result;
		};
		return { ...pi, ask };
	};
	const toolsOf = ({ body }) => (body.tools ?? []).map((tool) => tool.function.name);
	const lastNode = () =>
		place.mock.requests().findLast(({ body }) => JSON.stringify(body.messages[0]).includes("Be good"));
	return { ...place, start, toolsOf, lastNode };
}

describe.concurrent("the circuitry tools", () => {
	test("write, run and read the current graph; lastRun outlives Pi", async (t) => {
		const { start, cwd, write, mock, lastNode } = await session(t, {
			current: ["run", { inputs: { topic: { pet: "dog" } } }],
			broken: ["write", { text: FAILING.replace("[topic]", "[topik]") }],
			create: ["write", { filename: FILE, text: graph() }],
			replace: ["write", { text: FAILING }],
			misnamed: ["run", { inputs: { topik: "x" } }],
			validate: ["validate", { text: "circuitry: 0.2\nresources:\n\ta: 1" }],
			named: ["read", { filename: FILE }],
			read: ["read", {}],
		});
		const [pi, path] = [start("--circuitry"), join(cwd, FILE)];
		t.expect((await pi.ask("current")).text).toMatch(/No graph has been/);
		t.expect(await pi.ask("create")).toMatchObject({ written: true, issues: [] });
		t.expect((await pi.ask("read")).lastRun).toBe(null);
		t.expect(await pi.ask("broken")).toMatchObject({ isError: true, issues: [{ code: "UNKNOWN_INPUT", line: 4 }] });
		t.expect(readFileSync(path, "utf8")).toBe(graph());
		chmodSync(path, 0o600);
		await pi.ask("replace");
		t.expect([readdirSync(join(cwd, "work")), statSync(path).mode & 0o777]).toEqual([["g.circuitry.yaml"], 0o600]);
		t.expect(await pi.ask("validate")).toMatchObject({ valid: false, issues: [{ line: 3, column: 1 }] });
		t.expect((await pi.ask("misnamed")).text).toContain('Did you mean "topic"?');

		const nodes = { status: "failed", outputs: { good: "chat" }, errors: { bad: {} }, unfinished: ["after"] };
		const { runId, ...ran } = await pi.ask("current");
		t.expect(ran).toMatchObject({ isError: true, ...nodes });
		t.expect(JSON.stringify(lastNode().body)).toContain('\\"pet\\": \\"dog\\"');
		await pi.quit();

		write(path, `${FAILING}# a remark\n`);
		const next = start();
		t.expect((await next.ask("read")).text).toMatch(/No graph has been/);
		t.expect((await next.ask("named")).lastRun).toMatchObject({ runId, edited: true, ...nodes });
		t.expect(JSON.stringify(mock.requests().at(-1).body.messages.at(-1))).toContain("# a remark");
	});

	test("they come with a file, keep to the project, and give agents no tool that the session lacks", async (t) => {
		const writing = (filename, text = graph()) => ["write", { filename, text }];
		const refused = {
			"outside the project": ["../x.circuitry.yaml", "out/new/x.circuitry.yaml", "far.circuitry.yaml"],
			"is not named": ["notes.yaml", "near.circuitry.yaml"],
		};
		const { start, cwd, write, mock, toolsOf, lastNode } = await session(t, {
			...Object.fromEntries(Object.values(refused).flatMap((names) => names.map((name) => [name, writing(name)]))),
			markdown: ["run", { text: "---\ngraph: {nodes: {a: {command: [ls]}}}\n---\n" }],
			greedy: writing("x.circuitry.yaml", graph("read, bash")),
			inline: ["run", { text: graph("read, bash") }],
			file: ["run", { filename: FILE }],
			read: ["read", {}],
		});
		const pi = start("--exclude-tools", "bash");
		await pi.chat("hello");
		t.expect(toolsOf(mock.requests()[0]).join()).not.toContain("circuitry");

		write(join(cwd, FILE), graph("bash, write"));
		const kept = [join(cwd, "notes.yaml"), join(mock.dir, "out/far.circuitry.yaml")];
		for (const path of kept) write(path, "kept");
		symlinkSync(kept[0], join(cwd, "near.circuitry.yaml"));
		symlinkSync(kept[1], join(cwd, "far.circuitry.yaml"));
		symlinkSync(join(mock.dir, "out"), join(cwd, "out"));
		for (const [cause, names] of Object.entries(refused)) {
			for (const name of names) t.expect((await pi.ask(name)).text).toContain(cause);
		}
		t.expect([...kept.map((path) => readFileSync(path, "utf8")), readdirSync(join(mock.dir, "out")).length]).toEqual([
			"kept",
			"kept",
			1,
		]);
		t.expect((await pi.ask("markdown")).text).toContain("not a Circuitry graph");
		t.expect((await pi.ask("greedy")).text).toContain("good lists bash");

		const { runId, notes } = await pi.ask("inline");
		t.expect([toolsOf(lastNode()), notes[0]]).toEqual([["read"], t.expect.stringContaining("good runs without bash")]);
		t.expect((await pi.ask("read")).lastRun.runId).toBe(runId);
		await pi.ask("file");
		t.expect(toolsOf(lastNode())).toEqual(["write"]);
	});
});

test("the look covers the project from any of its folders, and is bounded", () => {
	const { cwd, write } = workspace();
	for (let n = 0; n < 250; n++) mkdirSync(join(cwd, `d${n}`));
	for (const folder of ["node_modules", ".git", "d0/deep"]) write(`${folder}/a.circuitry.yaml`, "");
	expect(projectHolds(cwd, CIRCUITRY_FILE)).toBe(false);
	write(".pi/graphs/a.circuitry.json", "");
	expect(projectHolds(join(cwd, "d1"), CIRCUITRY_FILE)).toBe(true);
});
