import { symlinkSync, truncateSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { findGraph, listGraphs } from "../../src/catalogue/graphs.ts";
import { MAX_FILE_BYTES } from "../../src/formats/report.ts";
import { fileWith } from "../formats/files.ts";
import { scratch } from "./scratch.ts";

const SHIPPED = "research-write-review";
const graph = (name) => JSON.stringify(fileWith({}, { name }));
const codes = ({ diagnostics }) => diagnostics.map(({ code }) => code);
const refusal = (code, message = "") => expect.objectContaining({ code, message: expect.stringContaining(message) });

function catalogue(files) {
	const at = scratch(files);
	const cwd = at("project/src");
	const list = (options = {}) => listGraphs({ cwd, trusted: true, ...options });
	const find = (name, options = {}) => findGraph(name, { cwd, paths: "anywhere", ...options });
	// One shipped graph stands for them all.
	const names = async (options = {}) =>
		(await list(options)).graphs.flatMap(({ name, level }) =>
			level === "shipped" && name !== SHIPPED ? [] : `${level} ${name}`,
		);
	return { at, list, find, names };
}

describe("by name", () => {
	const levels = {
		"agent/graphs/a.json": graph("both"),
		"agent/flows/b.json": graph("mine"),
		"project/.pi/graphs/c.json": graph("both"),
		"project/.pi/flows/d.JSON": graph("ours"),
		"project/.pi/graphs/README.md": "Notes",
		"project/.pi/graphs/.#c.json": "lock",
		"project/.pi/graphs/old/e.json": graph("nested"),
		".pi/graphs/f.json": graph("further"),
	};

	test("the project hides the user, and only its nearest folders count", async () => {
		const { at, names, find, list } = catalogue(levels);
		expect(await names()).toEqual(["project both", "user mine", "project ours", `shipped ${SHIPPED}`]);
		expect(await find("both")).toMatchObject({
			level: "project",
			hides: { level: "user", path: at("agent/graphs/a.json") },
		});
		expect(await find("both")).toEqual((await list()).graphs.find(({ name }) => name === "both"));
	});

	test("content decides the format, and the file names a graph that has no name of its own", async () => {
		const markdown = "---\nbudget: 1\ngraph: {entry: a, nodes: {a: {command: [ls], next: done}}}\n---\n";
		const circuitry = {
			circuitry: "0.2",
			resources: { t: { type: "text", value: "x" }, a: { type: "agent", inputs: ["t"] } },
		};
		const yaml = `# A note\n---\ncircuitry: 0.2\nresources: ${JSON.stringify(circuitry.resources)}\n`;
		const { list, find } = catalogue({
			"project/.pi/graphs/a.md": `\uFEFF${markdown.replaceAll("\n", " \r\n")}`,
			"project/.pi/graphs/b.circuitry.yaml": yaml,
			"project/.pi/graphs/c.yml": yaml.replace("# A note\n", ""),
			"project/.pi/graphs/d.json": JSON.stringify(circuitry),
			"project/.pi/graphs/e.yaml": graph("json"),
			"project/.pi/graphs/README.md": "# Notes\n\ngraph: none\n",
			"project/.pi/flows/f.md": "---\nname: f\nnodes:\n  - graph: x\n---\n",
		});
		const { graphs } = await list({ scope: "project" });
		const kinds = graphs.map(({ name, compiled }) => `${name} ${compiled.plan?.root.body.pace ?? codes(compiled)}`);
		expect(kinds).toEqual([
			"a eager",
			"b eager",
			"c eager",
			"d eager",
			expect.stringMatching(/^f missing-key/),
			"json lockstep",
		]);
		expect(codes((await find("README")).compiled)).toEqual(["E-SOURCE-SYNTAX"]);
	});

	test("a scope leaves out the other side", async () => {
		const { names, find } = catalogue(levels);
		expect(await names({ scope: "project" })).toEqual(["project both", "project ours"]);
		expect((await find("both", { scope: "user" })).level).toBe("user");
	});

	test("an untrusted project hides nothing, and is not passed over in silence", async () => {
		const { names, list, find } = catalogue(levels);
		const trusted = false;
		expect(await names({ trusted })).toEqual(["user both", "user mine", `shipped ${SHIPPED}`]);
		expect(codes(await list({ trusted }))).toEqual(["PROJECT_GRAPH_UNTRUSTED"]);
		const { level, compiled } = await find("both", { trusted });
		expect([level, codes(compiled)]).toEqual(["user", ["PROJECT_GRAPH_UNTRUSTED"]]);
		await expect(find("ours", { trusted })).rejects.toThrow(refusal("PROJECT_GRAPH_UNTRUSTED"));
	});

	test("a broken file is listed with its faults, and still hides a lower graph", async () => {
		const { list, find } = catalogue({
			"agent/graphs/x.json": `{"name": "${SHIPPED}" oops`,
			"agent/graphs/nameless.json": "",
		});
		const broken = (await list()).graphs.filter(({ name, compiled }) => !compiled.plan || name === SHIPPED);
		expect(broken.map(({ name, compiled }) => [name, codes(compiled)])).toEqual([
			["nameless", ["GRAPH_FILE"]],
			[SHIPPED, ["GRAPH_FILE"]],
		]);
		expect(await find(SHIPPED)).toMatchObject({ level: "user", compiled: { plan: undefined } });
	});

	test("a broken file that another hides still has its faults listed", async () => {
		const { at, list } = catalogue({ "agent/graphs/x.json": "{", "project/.pi/graphs/x.json": graph("x") });
		expect((await list()).diagnostics).toMatchObject([{ code: "GRAPH_FILE", file: at("agent/graphs/x.json") }]);
	});

	test("two files with one name at one level name each other, and neither runs", async () => {
		const { at, list, find } = catalogue({ "agent/graphs/a.json": graph("x"), "agent/flows/b.json": graph("x") });
		const twins = (await list()).graphs.filter(({ name }) => name === "x");
		expect(twins.map(({ compiled }) => codes(compiled))).toEqual([["DUPLICATE_GRAPH_NAME"], ["DUPLICATE_GRAPH_NAME"]]);
		const { plan, diagnostics } = (await find("x")).compiled;
		expect(plan).toBeUndefined();
		expect(diagnostics[0].message).toContain(`${at("agent/graphs/a.json")} and ${at("agent/flows/b.json")}`);
	});

	test("an unreadable folder is a fault, and no graph below it is taken in its place", async () => {
		const { list, find } = catalogue({ "agent/graphs": "a file", "project/.pi/graphs/x.json": graph("x") });
		expect(codes(await list())).toEqual(["GRAPH_DIR_READ"]);
		await expect(find(SHIPPED)).rejects.toThrow(refusal("GRAPH_DIR_READ", "agent/graphs"));
		expect((await find("x")).level).toBe("project");
	});

	test("an unknown name gets the nearest, or the name inside the file that it matches", async () => {
		const { find } = catalogue({ "agent/graphs/deploy.json": graph("release") });
		await expect(find("relaese")).rejects.toThrow(refusal("UNKNOWN_GRAPH", 'Did you mean "release"?'));
		await expect(find("deploy")).rejects.toThrow(refusal("UNKNOWN_GRAPH", 'is named "release"'));
	});
});

describe("by path", () => {
	const files = {
		"elsewhere/g.json": graph("far"),
		"project-2/g.json": graph("next"),
		"project/src/plain": graph("near"),
	};

	test("a person may name any file", async () => {
		const { find } = catalogue(files);
		expect([await find("~/elsewhere/g.json"), await find("plain")]).toMatchObject([
			{ name: "far", level: "path" },
			{ name: "near", level: "path" },
		]);
		await expect(find("gone.json")).rejects.toThrow(refusal("UNKNOWN_GRAPH", "project/src/gone.json"));
	});

	test("a model may name only the project's files, which need its trust", async () => {
		const { at, find } = catalogue(files);
		const paths = "project";
		symlinkSync(at("elsewhere/g.json"), at("project/src/link"));
		for (const path of ["../../elsewhere/g.json", at("project-2/g.json"), "link", at("gone.json")]) {
			await expect(find(path, { paths })).rejects.toThrow(refusal("PATH_OUTSIDE_PROJECT"));
		}
		expect((await find("../src/plain", { paths })).level).toBe("project");
		await expect(find("./plain", { paths, trusted: false })).rejects.toThrow(refusal("PROJECT_GRAPH_UNTRUSTED"));
	});
});

test("a file that cannot be taken as text says why", async () => {
	const { at, list } = catalogue({
		"agent/graphs/a.json": Buffer.from(graph("café"), "latin1"),
		"agent/graphs/b.json": Buffer.from(`\uFEFF${graph("wide")}`, "utf16le"),
		"agent/graphs/c.json": "",
	});
	truncateSync(at("agent/graphs/c.json"), MAX_FILE_BYTES + 1);
	symlinkSync(at("gone"), at("agent/graphs/d.json"));
	const messages = (await list()).graphs.flatMap(({ compiled }) => compiled.diagnostics.map(({ message }) => message));
	expect(messages).toEqual(
		[/not UTF-8/, /not UTF-8/, /16 MiB/, /cannot be read/].map((cause) => expect.stringMatching(cause)),
	);
});
