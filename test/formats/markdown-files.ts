import { compileGraph } from "../../src/formats/compile.ts";

const TEMPLATES = { a: "Do a. $@", b: "Do b.", c: "Do c.", d: "Do d.", draft: "Draft $1.", empty: " " };
const AGENTS = { auditor: { system: "You audit.", model: "mock/small", thinking: "high", tools: ["read"] } };
const GRAPHS = {
	inner:
		"---\nbudget: 2\ngraph: {entry: a, nodes: {a: {agent: auditor, task: '{input.task}', output: x, next: done}}}\nresult: {paths: [x]}\n---\n",
};

function shelf(known, read) {
	return (name) => {
		if (name === "broken") return { fault: "broken.md:2:1: It is not valid YAML." };
		if (!Object.hasOwn(known, name)) return { known: Object.keys(known) };
		return { found: read(name, known[name]), source: { path: `/${name}.md`, text: "" } };
	};
}

export function compileText(text, templates = TEMPLATES) {
	return compileGraph(
		{ path: "/graphs/example.md", text },
		{
			template: shelf(templates, (name, body) => ({ name, text: body })),
			agent: shelf(AGENTS, (name, definition) => ({ name, ...definition })),
			graph: shelf(GRAPHS, (_, source) => compileText(source)),
			file: () => ({ known: [] }),
		},
	);
}

/** A file from its nodes, each a line of YAML without its braces, or from a chain. The entry is the first node. */
export function file(nodes, top = "") {
	const head = `---\n${top.includes("budget") ? "" : "budget: 30\n"}${top}\n`;
	if (typeof nodes === "string") return `${head}graph: ${nodes}\n---\n`;
	const lines = Object.entries(nodes).map(([id, node]) => `    ${id}: { ${node} }\n`);
	return `${head}graph:\n  entry: ${Object.keys(nodes)[0]}\n  nodes:\n${lines.join("")}---\nProse.\n`;
}

/** The diagnostics, each with the text from its place to the end of that line. */
export function faultsOf(text) {
	const lines = text.split(/\r?\n/);
	return compileText(text).diagnostics.map((fault) => ({
		...fault,
		at: lines[fault.line - 1].slice(fault.column - 1),
	}));
}

export function planOf(nodes, top?, templates?) {
	const { plan, diagnostics } = compileText(file(nodes, top), templates);
	if (!plan) throw new Error(diagnostics.map(({ code, message }) => `${code}: ${message}`).join("\n"));
	return plan;
}
