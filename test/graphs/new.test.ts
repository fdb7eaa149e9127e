import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, workspace } from "../support/workspace.ts";

const read = (...parts) => readFileSync(join(...parts), "utf8");
const calling = (agent) =>
	`---\nbudget: 1\ngraph: {entry: a, nodes: {a: {agent: ${agent}, task: Go, next: done}}}\n---\n`;

test.for([
	["small", "123.json"],
	["audit-files", "123.json"],
	["plan-and-build", "123.json"],
	["fix-until-green", "123.md"],
	["review-diff", "123.md"],
	["explore-repo", "123.circuitry.yaml"],
])("a copy of %s checks cleanly under its own name, and refers to its schema", async ([from, file]) => {
	const { command, cwd } = workspace();
	const { data, text } = await command("new", "123", ...(from === "small" ? [] : ["--from", from]));
	expect(data.file, text).toBe(join(cwd, ".pi/graphs", file));
	expect(text).toContain(`graphlog run .pi/graphs/${file}`);
	expect((await command("list", "--yes")).data.filter(({ source }) => source === "project")).toMatchObject([
		{ name: "123", ok: true, diagnostics: [] },
	]);
	const [reference] = /\.\/schemas\/[\w.-]+/.exec(read(data.file));
	expect(read(dirname(data.file), reference)).toBe(read(ROOT, reference));

	const again = await command("new", "again", "--from", "123", "--yes");
	expect(read(again.data.file).match(/\$schema/g)).toHaveLength(1);
	expect(again.data.written).toHaveLength(1);
});

test("a program is renamed too", async () => {
	const { command } = workspace();
	const { data } = await command("new", "notes", "--from", "release-notes");
	expect(data.file).toMatch(/notes\.graph\.ts$/);
	expect((await command("check", data.file)).text).toMatch(/^notes is valid/);
});

test("a name that is taken, in any format, or that is none, writes nothing", async () => {
	const { command, write, cwd } = workspace();
	for (const name of ["../up", "a b", "a.json", "_a", "a".repeat(65)]) {
		expect((await command("new", name)).text).toMatch(/cannot name a graph/);
	}
	expect((await command("new", "a", "--from", "audit-file")).text).toMatch(/Did you mean "audit-files"/);
	expect((await command("new", "resume", "--from", "review-diff")).text).toMatch(/reserved-name.*not kept/s);
	expect(readdirSync(cwd)).toEqual([]);

	write(".pi/flows/a.md", calling("any"));
	write(".pi/graphs/b.json", { name: "other" });
	for (const name of ["a", "b", "other"]) expect((await command("new", name)).data.error.code).toBe("GRAPH_EXISTS");
	expect(readdirSync(join(cwd, ".pi/graphs"))).toEqual(["b.json"]);
	expect(JSON.parse(read(cwd, ".pi/graphs/b.json"))).toEqual({ name: "other" });
});

test("it says when the copy hides a graph, and when it cannot write", async () => {
	const { command, write } = workspace();
	expect((await command("new", "audit-files", "--from", "audit-files")).text).toMatch(/hides the shipped graph/);
	const blocked = workspace();
	blocked.write(".pi", "a file");
	expect((await blocked.command("new", "a")).data.error.code).toBe("UNWRITABLE_FILE");
	write(".pi/graphs/theirs.md", calling("graphlog-fixer"));
	expect((await command("new", "a", "--from", "theirs")).data.error.code).toBe("PROJECT_GRAPH_UNTRUSTED");
});

test("agents that lie beside the original come along, and replace none", async () => {
	const { command, write, cwd } = workspace();
	write("../agent/graphs/mine.md", `\uFEFF${calling("scout").replaceAll("\n", "\r\n")}`);
	write("../agent/graphs/agents/looker.md", "---\nname: scout\n---\nLook.");
	write("../agent/graphs/agents/scout/skills/dig/SKILL.md", "Dig.");
	expect((await command("new", "a", "--from", "mine")).exitCode).toBe(0);
	expect(read(cwd, ".pi/graphs/agents/scout/skills/dig/SKILL.md")).toBe("Dig.");
	expect((await command("new", "b", "--from", "mine")).data.written).toHaveLength(1);

	write(".pi/graphs/agents/looker.md", "---\nname: scout\n---\nEdited.");
	expect((await command("new", "c", "--from", "mine")).text).toMatch(/looker.md differs/);
	expect(existsSync(join(cwd, ".pi/graphs/c.md"))).toBe(false);
});

test.for([
	["a.circuitry.yaml", "circuitry: '0.2'\nlinks: ['part.yaml']\nresources: {a: {type: agent, inputs: [t]}}"],
	["a.circuitry.yaml", "{circuitry: '0.2', links: [part.yaml], resources: {a: {type: agent, inputs: [t]}}}"],
	["a.circuitry.json", { circuitry: "0.2", links: ["part.yaml"], resources: { a: { type: "agent", inputs: ["t"] } } }],
])("the links of %s still lead to their files", async ([file, content]) => {
	const { command, write } = workspace();
	write("parts/part.yaml", "circuitry: '0.2'\nresources: {t: {type: text}}");
	const { data, text } = await command("new", "b", "--from", write(`parts/${file}`, content));
	expect(data.file, text).toContain(file.replace("a", "b"));
	expect((await command("check", data.file)).data).toMatchObject({ ok: true, diagnostics: [] });
});
