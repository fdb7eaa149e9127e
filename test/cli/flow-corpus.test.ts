import { cpSync, existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { repositoryIn } from "../support/repository.ts";
import { mockedWorkspace, ROOT, until } from "../support/workspace.ts";
import { luck } from "../support/world.ts";

const FLOWS = join(ROOT, "../shared/corpus/flow/flows");
const withCorpus = test.skipIf(!existsSync(FLOWS));
if (!existsSync(FLOWS)) test.skip("other people's flows: the corpus is not beside this checkout");

const write = (part) => ({ name: "write", args: { path: `part-${part}.txt`, content: "done\n" } });
const QUESTION = { question: "Which colour?", options: [{ label: "Red" }, { label: "Blue" }] };
const submit = (args) => ({ match: "^submit$", args });

const RULES = [
	{ match: "## item.text.*## code", tool: { match: "^verdict$", args: { approved: true } } },
	{ match: "## deliver.ledger", tool: { match: "^verdict$", args: { approved: true } } },
	{ role: "user", match: "## item.text\\s+First", tool: write(1) },
	{ role: "user", match: "## item.text\\s+Second", tool: write(2) },
	// The mock cannot tell whose call was cut short, so it makes both.
	{ role: "tool", match: "outcome is unknown", tool: [write(1), write(2)] },
	{ match: "## locate", tool: submit({ subtasks: [{ text: "First part" }, { text: "Second part" }] }) },
	{ match: "## interview.previous.gate", tool: submit({}) },
	{ tool: submit({ question: QUESTION }) },
	{ text: "Add both parts" },
];

async function project() {
	const space = await mockedWorkspace(RULES);
	space.write(".pi/checks/test.sh", "test -e part-1.txt && test -e part-2.txt\n");
	const git = repositoryIn(space.cwd);
	space.write("notes.txt", "Not yet committed.\n");
	return { ...space, git, tree: () => git("add", "--all") + git("write-tree") };
}

withCorpus.for(["explore", "interview", "build", "build-attended"])(
	"%s runs to its end through Pi, and replays",
	async (name) => {
		const { command, mock, git } = await project();
		// The flows call one another by name, so the catalogue must hold them.
		cpSync(join(FLOWS, ".."), mock.agentDir, { recursive: true });
		let { data } = await command("run", name, "Add two parts", "--yes");
		while (data.status === "waiting")
			({ data } = await command("resume", "last", data.questions[0].options?.[0] ?? "yes", "--yes"));
		expect([data.error, data.failure]).toEqual([undefined, undefined]);
		expect(data).toMatchObject({
			status: "completed",
			absorbed: [],
			kept: [],
			usage: { turns: mock.requests().length },
		});
		expect((await command("replay", "last")).data.identical).toBe(true);
		if (name === "build") expect(git("status", "--porcelain")).toBe("?? notes.txt\n?? part-1.txt\n?? part-2.txt");
		if (name === "build-attended")
			expect(git("log", "-1", "--format=%s%d")).toBe("Add both parts (HEAD -> combo/add-two-parts)");
	},
);

withCorpus(
	"build is killed at ten random points, and still ends with the same tree",
	{ timeout: 120_000 },
	async () => {
		const run = ["run", join(FLOWS, "build.md"), "Add two parts"];
		const whole = await project();
		const { data } = await whole.command(...run);
		const events = (await whole.command("events", "last")).printed.split("\n").length;
		// Each kill comes a moment after the log has grown past a random event, so they fall inside git's work too.
		const points = Array.from(
			{ length: 10 },
			(_, kill) => Math.floor(((kill + (luck(kill) % 100) / 100) * events) / 11) + 1,
		);

		const { start, command, tree, git, home } = await project();
		for (const [kill, point] of points.entries()) {
			const before = headOf(home) || 0;
			const { child, done } = start(...(kill === 0 ? run : ["resume", "last"]));
			await until(() => ownerOf(home) === child.pid && headOf(home) >= Math.max(point, before + 1), 1);
			await sleep(luck("delay", kill) % 5);
			child.kill("SIGKILL");
			await done;
		}
		const resumed = await command("resume", "last");
		expect(resumed.data).toMatchObject({ status: "completed", result: data.result, kept: [] });
		expect([tree(), git("worktree", "list").split("\n").length, git("for-each-ref", "refs/graphlog")]).toEqual([
			whole.tree(),
			1,
			"",
		]);
		expect((await command("events", "last")).printed.match(/owner_lost/g)).toHaveLength(10);
		expect((await command("replay", "last")).data.identical).toBe(true);
	},
);

/** A file of the only run, or nothing while it is being written. */
function runFile(home, name) {
	try {
		return readFileSync(globSync(join(home, "runs/*", name))[0], "utf8");
	} catch {
		return "";
	}
}

const ownerOf = (home) => Number(/"pid":(\d+)/.exec(runFile(home, "summary.json"))?.[1]);
const headOf = (home) => Number(runFile(home, "head").split(" ")[2]);
