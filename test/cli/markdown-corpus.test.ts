import { chmodSync, existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repositoryIn } from "../support/repository.ts";
import { mockedWorkspace, ROOT } from "../support/workspace.ts";

const CORPUS = join(ROOT, "../shared/corpus/markdown-graph");
const files = existsSync(CORPUS) ? globSync("*.md", { cwd: CORPUS }).filter((name) => name !== "SOURCES.md") : [];

if (files.length === 0) test.skip("other people's Markdown graphs: the corpus is not beside this checkout");

test.for(files)("%s checks, runs to its end through Pi in a scratch project, and replays", async (name) => {
	const file = join(CORPUS, name);
	const { command, mock, write, cwd } = await mockedWorkspace([
		{ role: "user", tool: { match: "^submit_result$", args: { data: { findings: [] } } } },
		{ text: "Done." },
	]);
	for (const [, template] of readFileSync(file, "utf8").matchAll(/^ +template: (\S+)/gm)) {
		write(`.pi/prompts/${template}.md`, `As ${template}: $ARGUMENTS`);
	}
	// The tests fail once, so that a loop on them is taken.
	const scripts = { test: "test -e tested || ! touch tested", check: "true" };
	chmodSync(join(cwd, write("scripts/release.sh", "#!/bin/sh\necho released\n")), 0o755);
	write("package.json", { name: "scratch", version: "1.0.0", private: true, scripts });
	repositoryIn(cwd);

	expect((await command("check", file)).data.ok).toBe(true);
	let { data } = await command("run", file, "Tidy up", "--model", "mock/small", "--yes");
	while (data.status === "waiting") ({ data } = await command("resume", "last", "confirmed"));
	expect(data.failure).toBeUndefined();
	expect(data).toMatchObject({ status: "completed", absorbed: [], usage: { turns: mock.requests().length } });
	expect((await command("replay", "last")).data.identical).toBe(true);
});
