import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, workspace } from "../support/workspace.ts";

const examplesIn = (page) =>
	[...readFileSync(join(ROOT, "docs", page), "utf8").matchAll(/^```[jt]s\n(.*?)^```/gms)].map(([, code]) => code);
const examples = Object.fromEntries(
	examplesIn("builder.md").map((code) => [/default graph\("(\w+)"/.exec(code)[1], code]),
);
const [program] = examplesIn("library.md");

const RUNS = {
	triage: { script: { rate: { level: "low" } }, result: "For later: the task" },
	audit: { script: { files: [["a.ts", "b.ts"]], "findings/audit": "Fine", report: "All fine" }, result: "All fine" },
	green: { script: { "fix/edit": "Edited" }, result: "Green after 1: Edited" },
	survey: {
		script: {
			"work-plan": { tasks: [{ worker: "reader", task: "What?" }] },
			"work/by-worker/reader/read/answer": "This",
			answer: "That",
		},
		result: true,
	},
};

function consumer() {
	const space = workspace();
	space.write("package.json", { type: "module" });
	mkdirSync(join(space.cwd, "node_modules"));
	symlinkSync(ROOT, join(space.cwd, "node_modules/pi-graphlog"));
	symlinkSync(join(ROOT, "node_modules/typebox"), join(space.cwd, "node_modules/typebox"));
	return space;
}

test.for(Object.keys(examples))("the example %s runs", async (name) => {
	const { write, command } = workspace();
	const { script, result } = RUNS[name];
	const file = write(`${name}.graph.ts`, examples[name]);
	const ran = await command("run", file, "the task", "--script", write("script.json", script), {
		ask: async () => ({ value: true }),
	});
	expect(ran.data).toMatchObject({ status: "completed", result });
	expect((await command("replay", "last")).exitCode).toBe(0);
	expect((await command("show", file)).data.inputs).toEqual(["input.task"]);
});

test("a consumer's strict tsc passes the examples, infers each step and rejects wrong chains", async () => {
	const { write, program: start } = consumer();
	const typed = readFileSync(join(ROOT, "test/fixtures/builder/typed.ts"), "utf8");
	const files = Object.entries({ ...examples, program, typed }).map(([name, code]) => write(`${name}.ts`, code));
	const flags = ["--strict", "--module", "nodenext", "--noEmit"];
	const { code, stdout } = await start(join(ROOT, "node_modules/.bin/tsc"), [...flags, ...files]).done;
	expect([stdout, code]).toEqual(["", 0]);
});
