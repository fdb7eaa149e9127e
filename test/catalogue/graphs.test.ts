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
	const names = (options = {}) => list(options).graphs.map(({ name, level }) => `${level} ${name}`);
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

	test("the project hides the user, and only its nearest folders count", () => {
		const { at, names, find, list } = catalogue(levels);
		expect(names()).toEqual(["project both", "user mine", "project ours", `shipped ${SHIPPED}`]);
		expect(find("both")).toMatchObject({ level: "project", hides: { level: "user", path: at("agent/graphs/a.json") } });
		expect(find("both")).toEqual(list().graphs[0]);
	});

	test("a scope leaves out the other side", () => {
		const { names, find } = catalogue(levels);
		expect(names({ scope: "project" })).toEqual(["project both", "project ours"]);
		expect(find("both", { scope: "user" }).level).toBe("user");
	});

	test("an untrusted project hides nothing, and is not passed over in silence", () => {
		const { names, list, find } = catalogue(levels);
		const trusted = false;
		expect(names({ trusted })).toEqual(["user both", "user mine", `shipped ${SHIPPED}`]);
		expect(codes(list({ trusted }))).toEqual(["PROJECT_GRAPH_UNTRUSTED"]);
		const { level, compiled } = find("both", { trusted });
		expect([level, codes(compiled)]).toEqual(["user", ["PROJECT_GRAPH_UNTRUSTED"]]);
		expect(() => find("ours", { trusted })).toThrow(refusal("PROJECT_GRAPH_UNTRUSTED"));
	});

	test("a broken file is listed with its faults, and still hides a lower graph", () => {
		const { list, find } = catalogue({
			"agent/graphs/x.json": `{"name": "${SHIPPED}" oops`,
			"agent/graphs/nameless.json": "",
		});
		expect(list().graphs.map(({ name, compiled }) => [name, codes(compiled)])).toEqual([
			["nameless", ["GRAPH_FILE"]],
			[SHIPPED, ["GRAPH_FILE"]],
		]);
		expect(find(SHIPPED)).toMatchObject({ level: "user", compiled: { plan: undefined } });
	});

	test("a broken file that another hides still has its faults listed", () => {
		const { at, list } = catalogue({ "agent/graphs/x.json": "{", "project/.pi/graphs/x.json": graph("x") });
		expect(list().diagnostics).toMatchObject([{ code: "GRAPH_FILE", file: at("agent/graphs/x.json") }]);
	});

	test("two files with one name at one level name each other, and neither runs", () => {
		const { at, list, find } = catalogue({ "agent/graphs/a.json": graph("x"), "agent/flows/b.json": graph("x") });
		const twins = list().graphs.filter(({ name }) => name === "x");
		expect(twins.map(({ compiled }) => codes(compiled))).toEqual([["DUPLICATE_GRAPH_NAME"], ["DUPLICATE_GRAPH_NAME"]]);
		const { plan, diagnostics } = find("x").compiled;
		expect(plan).toBeUndefined();
		expect(diagnostics[0].message).toContain(`${at("agent/graphs/a.json")} and ${at("agent/flows/b.json")}`);
	});

	test("an unreadable folder is a fault, and no graph below it is taken in its place", () => {
		const { list, find } = catalogue({ "agent/graphs": "a file", "project/.pi/graphs/x.json": graph("x") });
		expect(codes(list())).toEqual(["GRAPH_DIR_READ"]);
		expect(() => find(SHIPPED)).toThrow(refusal("GRAPH_DIR_READ", "agent/graphs"));
		expect(find("x").level).toBe("project");
	});

	test("an unknown name gets the nearest, or the name inside the file that it matches", () => {
		const { find } = catalogue({ "agent/graphs/deploy.json": graph("release") });
		expect(() => find("relaese")).toThrow(refusal("UNKNOWN_GRAPH", 'Did you mean "release"?'));
		expect(() => find("deploy")).toThrow(refusal("UNKNOWN_GRAPH", 'is named "release"'));
	});
});

describe("by path", () => {
	const files = {
		"elsewhere/g.json": graph("far"),
		"project-2/g.json": graph("next"),
		"project/src/plain": graph("near"),
	};

	test("a person may name any file", () => {
		const { find } = catalogue(files);
		expect([find("~/elsewhere/g.json"), find("plain")]).toMatchObject([
			{ name: "far", level: "path" },
			{ name: "near", level: "path" },
		]);
		expect(() => find("gone.json")).toThrow(refusal("UNKNOWN_GRAPH", "project/src/gone.json"));
	});

	test("a model may name only the project's files, which need its trust", () => {
		const { at, find } = catalogue(files);
		const paths = "project";
		symlinkSync(at("elsewhere/g.json"), at("project/src/link"));
		for (const path of ["../../elsewhere/g.json", at("project-2/g.json"), "link", at("gone.json")]) {
			expect(() => find(path, { paths })).toThrow(refusal("PATH_OUTSIDE_PROJECT"));
		}
		expect(find("../src/plain", { paths }).level).toBe("project");
		expect(() => find("./plain", { paths, trusted: false })).toThrow(refusal("PROJECT_GRAPH_UNTRUSTED"));
	});
});

test("a file that cannot be taken as text says why", () => {
	const { at, list } = catalogue({
		"agent/graphs/a.json": Buffer.from(graph("café"), "latin1"),
		"agent/graphs/b.json": Buffer.from(`\uFEFF${graph("wide")}`, "utf16le"),
		"agent/graphs/c.json": "",
	});
	truncateSync(at("agent/graphs/c.json"), MAX_FILE_BYTES + 1);
	symlinkSync(at("gone"), at("agent/graphs/d.json"));
	const messages = list().graphs.flatMap(({ compiled }) => compiled.diagnostics.map(({ message }) => message));
	expect(messages).toEqual(
		[/not UTF-8/, /not UTF-8/, /16 MiB/, /cannot be read/].map((cause) => expect.stringMatching(cause)),
	);
});
