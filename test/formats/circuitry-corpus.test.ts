import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { mockedWorkspace, ROOT } from "../support/workspace.ts";

const CORPUS = join(ROOT, "../shared/corpus/circuitry");
const files = existsSync(CORPUS) ? globSync("*/*.yaml", { cwd: CORPUS }).map((name) => join(CORPUS, name)) : [];

/** A value for an `expect`, worked out from the file and not from the schema that is under test. */
function sampleOf(shape) {
	if (typeof shape === "string") return { str: "text", bool: true, list: [], dict: {} }[shape] ?? 1;
	if (shape.type === "list") return [sampleOf(shape.items)];
	if (shape.type === "dict") return {};
	return Object.fromEntries(Object.entries(shape).map(([key, field]) => [key, sampleOf(field)]));
}

const agentsIn = (file) =>
	Object.entries(load(readFileSync(file, "utf8")).resources).filter(([, { type }]) => type === "agent");

test.skipIf(files.length === 0)(
	"other people's graphs check, run through Pi and replay (skipped where the corpus is not beside this checkout)",
	async () => {
		const literally = (text) => text.trim().replace(/[^\w ]/g, ".");
		const rules = files.flatMap(agentsIn).map(([, agent]) => ({
			system: `${literally(agent.identity)}..${literally(agent.instructions)}`,
			text: JSON.stringify(sampleOf(agent.expect)),
		}));
		const { command } = await mockedWorkspace(rules);
		for (const file of files) {
			const agents = agentsIn(file);
			const last = agents.filter(([id]) => !agents.some(([, { inputs }]) => inputs.includes(id)));
			expect((await command("check", file)).data, file).toMatchObject({ ok: true, diagnostics: [] });
			const { data } = await command("run", file, "--model", "mock/small");
			expect(data, file).toMatchObject({ status: "completed", usage: { turns: agents.length } });
			expect(data.result, file).toEqual(Object.fromEntries(last.map(([id, agent]) => [id, sampleOf(agent.expect)])));
			expect((await command("replay", "last")).data.identical, file).toBe(true);
		}
	},
);
