import { rmSync, symlinkSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { findGraph } from "../../src/catalogue/graphs.ts";
import { agentsOf } from "../../src/plan/walk.ts";
import { workspace } from "../support/workspace.ts";
import { scratch } from "./scratch.ts";

const using = (node) => `---\nbudget: 3\ngraph: {entry: a, nodes: {a: {${node}, next: done}}}\n---\n`;
const scout = (system, more = "") => `---\nname: scout\n${more}---\n${system}`;
const linking = (path) => `circuitry: "0.2"\nlinks: [${path}]\nresources: {a: {type: agent, inputs: [t]}}`;
const LINKED = 'circuitry: "0.2"\nresources: {t: {type: text, value: x}}';
const said = ({ compiled }) => compiled.diagnostics.map(({ code, message }) => `${code} ${message}`).join("\n");
const used = ({ compiled }) => compiled.sources.map(({ path }) => path);

function catalogue(files) {
	const at = scratch(files);
	return {
		at,
		find: (graph, options = {}) => findGraph(graph, { cwd: at("project/src"), paths: "anywhere", ...options }),
	};
}

describe("agents", () => {
	test("each folder hides those below it", async () => {
		const folders = [
			"pack/graphs/agents",
			"pack/agents",
			"project/.pi/agents",
			"project/.agents/agents",
			"project/.agents",
			".agents/agents",
			"agent/agents",
			".agents",
		];
		const files = Object.fromEntries(folders.map((folder) => [`${folder}/any.md`, scout(folder)]));
		const { at, find } = catalogue({
			...files,
			"pack/graphs/g.md": using("agent: scout"),
			".agents/x.chain.md": scout(""),
		});
		for (const folder of folders) {
			const entry = await find("~/pack/graphs/g.md");
			expect(used(entry)).toEqual([at(`${folder}/any.md`)]);
			expect(JSON.stringify(agentsOf(entry.compiled.plan)[0].task.system)).toContain(folder);
			rmSync(at(`${folder}/any.md`));
		}
		expect(said(await find("~/pack/graphs/g.md"))).toMatch(/^E-UNKNOWN-AGENT/);
	});

	test.each([
		[{ "project/.agents/x.md": scout("", "model: []\n") }, /broken: .*x\.md:3:8: "model" must be text/],
		[{ "project/.agents/scout.md": "No frontmatter." }, /broken: .*scout\.md:1:1/],
		[{ "project/.agents/x.md": scout(""), "project/.agents/y.md": scout("") }, /y\.md:1:1: .*x\.md also defines/],
	])("a broken definition hides the lower one (%#)", async (files, message) => {
		const { find } = catalogue({
			...files,
			".agents/scout.md": scout("Low."),
			"agent/graphs/g.md": using("agent: scout"),
		});
		expect(said(await find("g"))).toMatch(message);
	});

	test("an unknown level of thinking is a warning in the definition", async () => {
		const { at, find } = catalogue({
			".agents/s.md": scout("", "thinking: lots\n"),
			"agent/graphs/g.md": using("agent: scout"),
		});
		const { plan, diagnostics } = (await find("g")).compiled;
		expect(plan).toBeDefined();
		expect(diagnostics).toMatchObject([{ code: "AGENT_SETTING_IGNORED", file: at(".agents/s.md"), line: 3 }]);
	});
});

describe("trust", () => {
	test.each([
		["agent: scout", "project/.agents/s.md", ".agents/s.md", scout("Look.")],
		["template: tidy", "project/.pi/prompts/tidy.md", "agent/prompts/tidy.md", "Tidy $1."],
		["call: inner", "project/.pi/graphs/inner.md", "agent/graphs/inner.md", using("command: [ls]")],
	])("the project's %s needs trust or a typed path", async (node, ours, mine, text) => {
		const { at, find } = catalogue({ [ours]: text, [mine]: text, "agent/graphs/g.md": using(node) });
		const trusted = false;
		const [open, closed, typed] = [
			await find("g"),
			await find("g", { trusted }),
			await find("~/agent/graphs/g.md", { trusted }),
		];
		expect([open, closed, typed].map((entry) => [...used(entry), entry.needsTrust])).toEqual([
			[at(ours), true],
			[at(mine), false],
			[at(ours), false],
		]);
		expect(said(closed)).toMatch(/^PROJECT_GRAPH_UNTRUSTED/);
		rmSync(at(mine));
		expect(said(await find("g", { trusted }))).toContain(`${at(ours)} belongs to a project that is not trusted`);
	});

	test("links leave the project only from a graph that a person named", async () => {
		const { at, find } = catalogue({
			"far.yaml": LINKED,
			"project/g.yaml": linking("../far.yaml"),
			"project/h.yaml": linking("near.yaml"),
			"agent/graphs/mine.yaml": linking("parts/p.yaml"),
			"agent/graphs/parts/p.yaml": LINKED,
		});
		symlinkSync(at("far.yaml"), at("project/near.yaml"));
		const paths = "project";
		expect(used(await find("../g.yaml", { trusted: false }))).toEqual([at("far.yaml")]);
		expect(said(await find("../g.yaml", { paths }))).toContain("outside the project");
		expect(said(await find("../h.yaml", { paths }))).toContain("outside the project");
		expect(said(await find({ path: at("project/inline"), text: linking("../far.yaml") }))).toContain(
			"outside the project",
		);
		expect(said(await find("mine", { paths, trusted: false }))).toBe("");
	});

	test("inline text needs no trust, but the project's files that it links do", async () => {
		const { at, find } = catalogue({ "project/part.yaml": LINKED });
		const inline = (text) => find({ path: at("project/inline"), text }, { paths: "project", trusted: false });
		expect(await inline(using("command: [ls]"))).toMatchObject({ level: "inline", compiled: { diagnostics: [] } });
		expect(said(await inline(linking("part.yaml")))).toContain("not trusted");
	});

	test("a person is asked once before the user's graph uses the project's agent", async () => {
		const { write, command } = workspace();
		write("../agent/graphs/g.md", using("agent: scout"));
		write(".agents/s.md", scout("Look."));
		expect((await command("check", "g", { confirm: async () => false })).text).toContain("uses files of a project");
		const confirm = vi.fn(async () => true);
		for (const _ of [1, 2]) expect((await command("check", "g", { confirm })).exitCode).toBe(0);
		expect(confirm).toHaveBeenCalledOnce();
	});
});

describe("templates beyond the folders", () => {
	test("inside Pi, they are those that Pi lists", async () => {
		const { at, find } = catalogue({
			"pack/t.md": "---\ndescription: x\n---\nTidy.",
			"agent/graphs/g.md": using("template: tidy"),
		});
		expect((await find("g")).lacksTemplate).toBe(true);
		expect(used(await find("g", { templates: [{ name: "tidy", path: at("pack/t.md") }] }))).toEqual([at("pack/t.md")]);
	});

	test("in a shell, Pi is asked for its packages', and for a trusted project's settings", async () => {
		const { write, command } = workspace();
		write("../agent/settings.json", { packages: ["../pack"] });
		write("../pack/prompts/tidy.md", "Tidy.");
		write(".pi/settings.json", { prompts: ["../more"] });
		write("more/mend.md", "Mend.");
		write("../agent/graphs/g.md", using("template: tidy"));
		write("../agent/graphs/h.md", using("template: mend"));
		expect((await command("check", "g")).exitCode).toBe(0);
		expect((await command("check", "h")).text).toMatch(/E-UNKNOWN-TEMPLATE.*settings\.json.*not trusted/s);
		expect((await command("check", "--yes")).exitCode).toBe(0);
	});
});

test("expand prints a shorthand's long form, and checks any other graph", async () => {
	const { write, command } = workspace();
	write(".pi/prompts/tidy.md", "Tidy.");
	const { text } = await command("expand", write("short.md", "---\nbudget: 3\ngraph: tidy -> done\n---\n"));
	expect(JSON.parse(text)).toEqual({
		budget: 3,
		graph: { entry: "tidy", nodes: { tidy: { template: "tidy", next: "done" } } },
	});
	for (const file of [write("long.md", using("template: tidy")), write("bad.md", "---\ngraph: tidy -> done\n---\n")]) {
		expect(await command("expand", file)).toEqual(await command("check", file));
	}
});
