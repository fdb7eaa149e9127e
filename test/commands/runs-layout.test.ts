import { expect, test } from "vitest";
import { set } from "../support/graphs.ts";
import { workspace } from "../support/workspace.ts";

test("runs takes two lines for a run on a narrow terminal, and one in a pipe", async () => {
	const { command, graph } = workspace();
	await command("run", graph({ nodes: { a: set("a", 1) } }), "a task that is long enough to fill the row");
	expect((await command("runs")).text).toMatch(/^RUN.*\n.*completed.*a task.*1 step$/);
	expect((await command("runs", { columns: 78 })).text).toMatch(/^RUN.*COST\n.*completed.*\n {2}a task.* · 1 step$/);
});
