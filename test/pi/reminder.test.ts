import { expect, test } from "vitest";
import { remind } from "../../src/commands/reminder.ts";
import { human } from "../support/graphs.ts";
import { workspace } from "../support/workspace.ts";

test("only this project's newest suspended run is mentioned, once for each suspension", async () => {
	const { command, graph, cwd, home } = workspace();
	const file = graph({ nodes: { ask: human("confirm") } });
	const heard = async (where = cwd) => {
		const told = [];
		await remind(where, (text) => told.push(text.split(" ").at(-1)));
		return told;
	};
	const suspended = async (...args) => {
		await command(...args);
		return (await command("pause", "last")).data.runId;
	};

	await command("run", file);
	expect(await heard()).toEqual([]);
	await command("pause", "last");
	const runId = await suspended("run", file);
	expect(await heard(home)).toEqual([]);
	expect([await heard(), await heard()]).toEqual([[runId], []]);
	await suspended("resume", runId);
	expect([await heard(), await heard()]).toEqual([[runId], []]);
});
