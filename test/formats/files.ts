import { compileGraph } from "../../src/formats/compile.ts";
import { agent, graphFile } from "../support/graphs.ts";

export function compileText(text) {
	return compileGraph({ path: "graph.json", text });
}

/** A file that gets no diagnostic until `a` (fields of its first agent) or `graph` gives it one. */
export function fileWith(a = {}, graph = {}) {
	const nodes = { a: agent(a), b: agent(), ...graph.nodes };
	return graphFile({ limits: {}, edges: [{ from: "a", to: "b" }], ...graph, nodes });
}

/** The diagnostics, each with the text from its place to the end of that line. */
export function faultsOf(file) {
	const text = typeof file === "string" ? file : JSON.stringify(file, null, 2);
	const lines = text.split("\n");
	return compileText(text).diagnostics.map((fault) => ({
		...fault,
		at: lines[fault.line - 1].slice(fault.column - 1),
	}));
}

export function codesOf(file) {
	return faultsOf(file).map(({ code }) => code);
}
