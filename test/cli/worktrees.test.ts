import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { markdownFile, sh } from "../support/markdown.ts";
import { repositoryIn } from "../support/repository.ts";
import { mockedWorkspace, until, workspace } from "../support/workspace.ts";

function flowIn({ write }, nodes, sections = {}) {
	const body = Object.entries(sections).map(([id, text]) => `## ${id}\n${text}\n`);
	const head = JSON.stringify({ name: "work", description: "Work", input: "string", nodes });
	return write("flows/work.md", `---\n${head}\n---\n${body.join("")}`);
}

const commandIn = ({ write }, name, script, more = {}) =>
	write(name, markdownFile({ only: { command: sh(script), next: "done", ...more } }));
const read = ({ cwd }, name) => readFileSync(join(cwd, name), "utf8");

test.for([
	["apart", 9, false],
	["on the same line", 1, false],
	["with commit signing broken", 9, true],
])("two writers in copies, %s, and then a reviewer", async ([, line, signs]) => {
	const edit = (word, at) => ({
		role: "user",
		match: `^Write ${word}`,
		tool: { name: "bash", args: { command: `sed -i ${at}s/.*/${word}/ notes` } },
	});
	const space = await mockedWorkspace([edit("left", 1), edit("right", line), { text: "Done" }]);
	space.write("agents/hand.md", "---\nname: hand\ndescription: Edits\ntools: bash\n---\nYou edit.");
	space.write("notes", "1\n2\n3\n4\n5\n6\n7\n8\n9\n");
	const parallel = { a: [{ id: "left", agent: "hand" }], b: [{ id: "right", agent: "hand" }] };
	const flow = flowIn(
		space,
		[
			{ id: "both", parallel, copies: true },
			{ id: "review", agent: "hand", reads: ["diff", "both"] },
		],
		{ left: "Write left.", right: "Write right.", review: "Review." },
	);
	const git = repositoryIn(space.cwd);
	if (signs) execSync("git config commit.gpgSign true; git config gpg.program false", { cwd: space.cwd });

	const { data, text } = await space.command("run", flow, "Go", "--yes");
	expect(data.status).toBe("completed");
	const seen = JSON.stringify(space.mock.requests().at(-1).body.messages.at(-1));
	expect(seen).toContain("+left");
	if (line === 1) {
		expect([seen.includes("conflict in notes"), seen.includes("+right")]).toEqual([true, false]);
		expect(text).toContain("Conflict: both/b did not land: Its changes conflict in notes.");
		expect([git("show", `${data.kept[0].ref}:notes`), read(space, "notes")]).toEqual([
			"right\n2\n3\n4\n5\n6\n7\n8\n9",
			"left\n2\n3\n4\n5\n6\n7\n8\n9\n",
		]);
	} else expect([seen.includes("+right"), data.kept, git("for-each-ref", "refs/graphlog")]).toEqual([true, [], ""]);
	expect((await space.command("replay", "last")).data.identical).toBe(true);
});

test("an agent in a copy cannot pop the user's stash, and the outcome says where its ignored files are", async () => {
	const bash = (command) => ({ name: "bash", args: { command } });
	const space = await mockedWorkspace([
		{ role: "user", tool: [bash("git stash; git stash pop"), bash("git stash list > seen; echo report > out.log")] },
		{ text: "Done" },
	]);
	space.write("agents/hand.md", "---\nname: hand\ndescription: Edits\ntools: bash\n---\nYou edit.");
	space.write(".gitignore", "*.log\n");
	const flow = flowIn(space, [{ id: "each", map: ["one"], copies: true, do: [{ id: "x", agent: "hand" }] }], {
		x: "Go.",
	});
	const git = repositoryIn(space.cwd);
	space.write("shelved", "mine\n");
	git("stash", "--include-untracked");

	const { text } = await space.command("run", flow, "Go", "--yes");
	expect([read(space, "seen"), git("status", "--short")]).toEqual([`${git("stash", "list")}\n`, "?? seen"]);
	expect(read(space, "seen")).toContain("stash@{0}");
	expect(text.match(/Kept.*/g)).toEqual([expect.stringContaining("git ignores (out.log)")]);
	expect(readFileSync(join(/set aside in (.*)/.exec(text)[1], "out.log"), "utf8")).toBe("report\n");
	expect((await space.command("explain", "last")).text).toMatch(/1 file have landed\s+it made files that git ignores/);
});

test("a run in a worktree leaves the user's files, and prints the command that applies its changes", async () => {
	const space = workspace();
	space.write("check.sh", "cat draft >&2; echo more | tee -a draft; printf '\\0' > blob");
	const flow = flowIn(space, [
		{ id: "write", check: "check.sh" },
		{ id: "save", commit: "write.output.report" },
	]);
	expect((await space.command("run", flow, "Go", "--yes")).data).toMatchObject({ error: { code: "not-a-repository" } });
	const git = repositoryIn(space.cwd);
	space.write("draft", "mine\n");

	const { data, text } = await space.command("run", flow, "Say more", "--yes", "--worktree");
	expect([data.result.branch, git("log", "-1", "--format=%B", "combo/say-more")]).toEqual([
		"combo/say-more",
		"mine\nmore",
	]);
	expect([git("status", "--short", "--branch"), git("worktree", "list").includes("\n")]).toEqual([
		"## main\n?? draft",
		false,
	]);
	execSync(/git diff-tree .*/.exec(text)[0], { cwd: space.cwd });
	expect([read(space, "draft"), read(space, "blob")]).toEqual(["mine\nmore\n", "\0"]);
});

test("a second run that would write to the tree is refused for as long as the first is alive", async () => {
	const space = workspace();
	const { command, cwd } = space;
	const quick = commandIn(space, "sub/quick.md", "true");
	const slow = commandIn(space, "slow.md", "test -e started || (touch started; sleep 30)", { idempotent: true });
	const asks = space.write(
		"asks.md",
		markdownFile({ ask: { human: "Go?", kind: "confirm", next: "do" }, do: { command: ["true"], next: "done" } }),
	);
	repositoryIn(cwd);
	const waiting = (await command("run", asks, "--yes")).data;
	expect(waiting.status).toBe("waiting");
	const first = space.start("run", slow, "--yes");
	await until(() => existsSync(join(cwd, "started")));
	const { runId } = (await command("status", "last")).data;

	const refusal = { error: { code: "TREE_BUSY", message: expect.stringMatching(`Run ${runId} is live.*--worktree`) } };
	expect((await command("run", "quick.md", "--yes", { cwd: join(cwd, "sub") })).data).toMatchObject(refusal);
	expect((await command("resume", waiting.runId, "yes")).data).toMatchObject(refusal);
	for (const flag of ["--worktree", "--dry-run"])
		expect((await command("run", quick, "--yes", flag)).data.status).toBe("completed");

	first.child.kill("SIGKILL");
	await first.done;
	expect((await command("resume", runId)).data.status).toBe("completed");
	const gated = commandIn(space, "gated.md", "until [ -e go ]; do sleep 0.01; done");
	const racing = [command("run", gated, "--yes"), command("run", gated, "--yes")];
	expect((await Promise.race(racing)).data).toMatchObject({ error: { code: "TREE_BUSY" } });
	space.write("go", "");
	expect((await Promise.all(racing)).filter(({ data }) => data.status === "completed")).toHaveLength(1);
});
