import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mockedWorkspace, ROOT } from "../support/workspace.ts";

const CORPUS = join(ROOT, "../shared/corpus/json-graph");
const files = existsSync(CORPUS) ? globSync("*/*.json", { cwd: CORPUS }) : [];

/** The least value that fits a schema. An enum takes its last member, which is how these graphs' debates end. */
function sampleOf(schema) {
	if (schema.enum) return schema.enum.at(-1);
	if (schema.type !== "object") return { string: "text", array: [], boolean: true }[schema.type] ?? 1;
	return Object.fromEntries(Object.entries(schema.properties).map(([key, property]) => [key, sampleOf(property)]));
}

/** The model disagrees for its first replies, so that the graphs take their loops, and then agrees with everything. */
function rulesFor(graph) {
	const escaped = (text) => text.replace(/[^\w ]/g, ".");
	const submissions = Object.values(graph.nodes).flatMap(({ prompt, response }) =>
		response?.schema
			? {
					match: escaped(prompt.slice(0, 30)),
					tool: { name: "pi_graph_node_output", args: { data: sampleOf(response.schema) } },
				}
			: [],
	);
	const verdict = (yes) => JSON.stringify({ approved: yes, sufficient: yes, score: 0.9, has_critical_conflicts: !yes });
	return [...submissions, { times: 4, text: verdict(false) }, { text: verdict(true) }];
}

if (files.length === 0) test.skip("other people's graphs: the corpus is not beside this checkout");

test.for(files)("%s runs to its end through Pi, and replays", async (name) => {
	const file = join(CORPUS, name);
	const { command, mock } = await mockedWorkspace(rulesFor(JSON.parse(readFileSync(file, "utf8"))));
	let { data } = await command("run", file, "Why is the sky blue?", "--yes", "--model", "mock/small");
	while (data.status === "waiting") ({ data } = await command("resume", "last", "approve"));
	expect(data).toMatchObject({ status: "completed", absorbed: [], usage: { turns: mock.requests().length } });
	expect(JSON.stringify(mock.requests()[0].body)).toContain("Why is the sky blue?");
	expect((await command("replay", "last")).data.identical).toBe(true);
});
