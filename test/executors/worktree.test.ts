import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inWorktrees, rescueWorktrees } from "../../src/executors/git/worktree.ts";
import { agent, attemptOf, passed } from "./attempts.ts";
import { scratch } from "./scratch.ts";

const COMMIT = "git -c user.name=u -c user.email=u@localhost -c core.hooksPath=/dev/null commit -q --no-gpg-sign";
const FIRST = `mkdir sub; echo one > sub/a; echo built > .gitignore; git add .; ${COMMIT} -m first`;

/** A repository with no identity, whose signing and hooks are broken. Its agents are shell scripts. */
function project(setup = FIRST) {
	const home = scratch();
	const [root, dir] = [join(home, "project"), join(home, "run")];
	const env = { PATH: process.env.PATH, HOME: home };
	const sh = (script, cwd = root) => execFileSync("sh", ["-ec", script], { cwd, env, encoding: "utf8", stdio: "pipe" });
	mkdirSync(root);
	sh(`git init -q; ${setup}; mkdir -p sub .git/hooks; git config commit.gpgSign true; git config gpg.program false
		git config user.useConfigOnly true; git config user.name ''
		for hook in post-checkout reference-transaction post-index-change pre-commit; do
			printf '#!/bin/sh\\ntouch ${home}/hooked; exit 1' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done`);
	const visit = (path, script, result = undefined) =>
		inWorktrees(async ({ task }) => {
			const output = sh(script, task.cwd);
			return result ?? passed(output);
		})(attemptOf(agent({ worktree: "keep" }), { visit: path, cwd: join(root, "sub"), dir }));
	const worktrees = () => sh("git worktree list").trim().split("\n").length - 1;
	return { home, root, dir, sh, visit, worktrees };
}

test("a visit starts from the uncommitted work, and its changes go to a ref and nowhere else", async () => {
	const { home, root, sh, visit, worktrees } = project(
		`${FIRST}; echo two >> sub/a; git add .; echo new > sub/b; touch built`,
	);
	const users = () => [sh("cat sub/*; git for-each-ref refs/heads refs/stash"), readFileSync(join(root, ".git/index"))];
	const before = users();
	const { output, kept } = await visit("a#1", "cat a b; ls ..; echo three > c; rm b");
	expect(output).toBe("one\ntwo\nnew\nsub\n");
	expect(kept).toEqual({
		ref: "refs/graphlog/run/a.1",
		commit: sh("git rev-parse refs/graphlog/run/a.1").trim(),
		files: 2,
	});
	expect(sh(`git diff --name-status ${kept.ref}~ ${kept.ref}`)).toBe("D\tsub/b\nA\tsub/c\n");
	expect([users(), worktrees(), existsSync(join(home, "hooked"))]).toEqual([before, 0, false]);
});

test("a later visit starts from what the last one kept, and an idle one keeps nothing", async () => {
	const { sh, visit } = project();
	const { kept } = await visit("a#1", `echo mine > a; ${COMMIT} -am 'By the agent'`);
	expect(sh(`git log --format=%s ${kept.ref}`)).toBe("By the agent\nfirst\n");
	expect(await visit("a#2", "cat a")).toEqual(passed("mine\n"));
	const together = await Promise.all(["a#3", "a-b#1", "c#1[1]", "c#1[2]"].map((path) => visit(path, "cat a")));
	expect(together.map(({ output }) => output)).toEqual(["mine\n", "one\n", "one\n", "one\n"]);
});

test("an attempt finds the worktree as the one before left it, even if its result was never stored", async () => {
	const { sh, visit, worktrees } = project();
	const first = await visit("a#1", "echo draft > b; echo cache > built", { interrupted: true });
	expect([first.interrupted, first.kept.files, worktrees()]).toEqual([true, 1, 1]);
	const second = await visit("a#1", "cat b built; echo final > b; exit 1");
	expect(second).toMatchObject({ failure: { code: "AGENT_RUNTIME_ERROR" }, kept: { files: 1 } });
	expect(sh(`git show ${second.kept.ref}~:sub/b`)).toBe("draft\n");
	expect(await visit("a#1", "cat b built")).toEqual({ ...passed("final\ncache\n"), kept: second.kept });
	expect(await visit("a#1", "cat b")).toMatchObject({
		...passed("final\n"),
		kept: { ...second.kept, ignored: { paths: ["sub"] } },
	});
	expect(worktrees()).toBe(0);
});

test("a repository with no commit will do", async () => {
	const { visit } = project("echo hi > top");
	expect(await visit("a#1", "cat ../top; touch b")).toMatchObject({ output: "hi\n", kept: { files: 1 } });
});

test("in a sparse checkout, a file outside its folders is kept and the absent ones are not deleted", async () => {
	const { sh, visit } = project(`mkdir far; touch far/old; ${FIRST}; git sparse-checkout set sub`);
	const { kept } = await visit("a#1", "mkdir -p ../far; touch ../far/new");
	expect(sh(`git diff --name-status HEAD ${kept.ref}`)).toBe("A\tfar/new\n");
});

test("worktrees that are left are kept and removed, unless they hold what no ref can", async () => {
	const { home, root, dir, sh, visit, worktrees } = project();
	expect(await rescueWorktrees(dir, "run")).toEqual([]);
	await visit("a#1", "true", { interrupted: true });
	sh("echo late > late; rm .git", join(dir, "worktrees/a.1"));
	await visit("b#1", `git init -q inner; cd inner; touch only-copy; git add .; ${COMMIT} -m inner`);
	await expect(rescueWorktrees(dir, "run")).rejects.toThrow("it holds other repositories: sub/inner");
	renameSync(join(dir, "worktrees/b.1/sub/inner"), join(home, "inner"));

	renameSync(root, join(home, "moved"));
	await expect(rescueWorktrees(dir, "run")).rejects.toMatchObject({ code: "WORKTREE_UNKEPT" });
	renameSync(join(home, "moved"), root);

	const [{ ref }] = await rescueWorktrees(dir, "run");
	expect([sh(`git show ${ref}:late`), worktrees()]).toEqual(["late\n", 0]);
});
