import { findGraph } from "../../src/catalogue/graphs.ts";
import { scratch } from "../catalogue/scratch.ts";
import { Simulation } from "../support/simulation.ts";

export const agentFile = (name, more = "") =>
	`---\nname: ${name}\ndescription: The ${name}\n${more}\n---\nBe the ${name}.\n`;

/** Each of `nodes` is one line of the file, from line 6 on. By default each agent node gets a section. */
export function flowFile(nodes, { name = "main", input = "string", head = "", body = undefined } = {}) {
	const lines = [nodes].flat().map((node) => `  - ${node}`);
	const ids = new Set([...lines.join().matchAll(/id: ([\w-]+), agent/g)].map(([, id]) => id));
	const sections = body ?? [...ids].map((id) => `## ${id}\nDo ${id}.\n`).join("\n");
	return `---\nname: ${name}\ndescription: A test\ninput: ${input}\nnodes:\n${lines.join("\n")}\n${head}\n---\n${sections}`;
}

/** A project with two agents, of which `mason` changes files, and `files` under its `.pi`. */
export function project(files) {
	const all = {
		"agents/owl.md": agentFile("owl"),
		"agents/mason.md": agentFile("mason", "tools: read, edit\nmodel: own"),
		"ok.sh": "true\r\n",
		...files,
	};
	return scratch(Object.fromEntries(Object.entries(all).map(([name, text]) => [`project/.pi/${name}`, text])))(
		"project/src",
	);
}

export async function compileFlow(text, files = {}, name = "main") {
	const cwd = project({ [`flows/${name}.md`]: text, ...files });
	return (await findGraph(name, { cwd, paths: "anywhere" })).compiled;
}

export async function simulate(text, input = "the job", files = {}) {
	const { plan, diagnostics } = await compileFlow(text, files);
	if (!plan) throw new Error(diagnostics.map(({ message }) => message).join("\n"));
	return Simulation.of(JSON.parse(JSON.stringify(plan)), { input });
}
