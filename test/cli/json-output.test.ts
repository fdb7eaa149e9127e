import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, workspace } from "../support/workspace.ts";

const LOUD = `import { log } from "node:console";
import { graph } from ${JSON.stringify(join(ROOT, "src/index.ts"))};
console.log("loading");
export default graph("loud").step("say", () => {
	log("logged");
	process.stdout.write("written\\n");
	return 1;
});`;

test("what a graph's code prints goes to stderr under --json, and otherwise to stdout", async () => {
	const { cli, write } = workspace();
	const file = write("loud.graph.ts", LOUD);
	expect(await cli("check", file, "--json")).toMatchObject({ json: { ok: true }, stderr: "loading\n" });
	expect(await cli("run", file, "x", "--json")).toMatchObject({
		json: { result: 1 },
		stderr: expect.stringContaining("logged\nwritten\n"),
	});
	expect((await cli("run", file, "x")).stdout).toContain("loading\nlogged\nwritten\n");
});
