import { compileGraph } from "../../src/formats/compile.ts";

export function graphFile(graph) {
	const entry = Object.keys(graph.nodes)[0];
	return { schemaVersion: 2, name: "example", entry, policy: { allowNonInteractive: true }, ...graph };
}

/** Compiles a JSON graph whose entry is its first node unless it says otherwise. */
export function planOf(graph) {
	const { plan, diagnostics } = compileGraph({ path: "example.json", text: JSON.stringify(graphFile(graph)) });
	if (!plan) throw new Error(diagnostics.map(({ code, message }) => `${code}: ${message}`).join("\n"));
	return plan;
}

export function agent(fields = {}) {
	return { type: "agent", prompt: "Work.", tools: [], context: { mode: "isolated" }, ...fields };
}

export function set(path, value, fields = {}) {
	return { type: "set", assign: [{ path, value, ...fields }] };
}

export function human(kind, fields = {}) {
	return { type: "human", kind, prompt: "Well?", ...fields };
}

export function edge(from, to) {
	return { from, to };
}

export function when(from, [path, op, value], to, otherwise?) {
	return { from, cases: [{ when: { path, op, value }, to }], default: otherwise };
}
