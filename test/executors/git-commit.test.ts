import { expect, test } from "vitest";
import { project } from "./git-project.ts";

const COMMIT = { kind: "commit", branchPrefix: "combo/" };
const BRANCHES = ["branch", "--format=%(refname:short)"];
const hook = (name, script) =>
	`mkdir -p .git/hooks; printf '#!/bin/sh\\n${script}' > .git/hooks/${name}; chmod +x .git/hooks/${name}`;

test("a diff has staged, unstaged and untracked changes, runs no driver and is cut to size", async () => {
	const { attempt, perform, index } = project(
		"echo 1 > a; echo 1 > b; echo built > .gitignore; echo '* diff=mine' > .gitattributes",
		`echo staged > a; git add a; echo unstaged > b; echo new > é; seq 1 9000 > z; touch built
		git config diff.external false; git config diff.mine.textconv false; git config color.ui always`,
	);
	const before = index();
	const diff = async (maxBytes) => (await perform(attempt({ kind: "diff", maxBytes }))).output;
	const whole = await diff(60_000);
	expect(whole.match(/^\+\D+?$/gm)).toEqual([
		"+++ b/a",
		"+staged",
		"+++ b/b",
		"+unstaged",
		"+++ b/z",
		"+++ b/é",
		"+new",
	]);
	expect(await diff(100)).toBe(`${whole.slice(0, 65)}\n[The rest of the diff is left out]`);
	expect(index()).toEqual(before);
});

test("commits go on a new branch that is named after the input, as the user and through their hooks", async () => {
	const taken = "combo/add-dark-mode-to-the-settings-page-and-m";
	const { attempt, perform, git, sh } = project(
		undefined,
		`git branch ${taken}; git branch ${taken}-2/x; touch new; ${hook("commit-msg", 'echo Hooked >> "$1"')}`,
	);
	const [runInput, branch] = ["“Add dark mode” to the settings page, and more", `${taken}-3`];
	const commit = (input, fields = { branch }) => perform(attempt(COMMIT, { input, runInput, ...fields }));
	expect(await commit(" \n", {})).toMatchObject({ failure: { code: "EMPTY_MESSAGE", repeats: true } });
	const first = await commit("--Subject\n\n# Body\n", {});
	expect(first).toEqual({ output: { committed: true, sha: git("rev-parse", "HEAD"), branch }, branch });
	expect(git("log", "-1", "--format=%an %cn %B")).toBe("A Tester A Tester --Subject\n\n# Body\nHooked");
	expect([git("status", "--short"), git("rev-list", "--count", "main")]).toEqual(["", "1"]);
	expect((await commit("Nothing")).output).toEqual({ committed: false, branch });
	sh("git switch -q main; touch more");
	expect((await commit("Astray")).failure).toEqual({
		code: "GIT_FAILED",
		message: `HEAD has left the run's branch. Go back with: git switch ${branch}`,
	});
});

test.for([
	["a hook", hook("pre-commit", "echo Not today >&2; exit 1"), "Not today"],
	["broken signing", "git config commit.gpgSign true; git config gpg.program false", "failed to sign"],
])("a refusal by %s fails, names the branch and leaves the index", async ([, setup, reason]) => {
	const { attempt, perform, index } = project(undefined, `touch new; ${setup}`);
	const before = index();
	expect(await perform(attempt(COMMIT, { input: "Go", runInput: "!" }))).toEqual({
		failure: { code: "GIT_FAILED", message: expect.stringContaining(reason) },
		branch: "combo/work",
	});
	expect(index()).toEqual(before);
});

test("a repository with no commit gets its first", async () => {
	const { attempt, perform, git } = project(undefined, "git update-ref -d refs/heads/main");
	const { output } = await perform(attempt(COMMIT, { input: "First" }));
	expect(git("rev-list", "--all")).toBe(output.sha);
});

test("a commit does not conclude the user's unfinished merge", async () => {
	const { attempt, perform, git } = project(
		undefined,
		"git switch -qc side; echo x > a; git commit -qam X; git switch -q main; echo y > a; git commit -qam Y; git merge side || true",
	);
	const { failure } = await perform(attempt(COMMIT, { input: "Go" }));
	expect([failure.message, git(...BRANCHES)]).toEqual([expect.stringContaining("Finish or abort"), "main\nside"]);
});

test.for(["update-ref", "symbolic-ref", "commit", "reset"])(
	"a commit that stops at git %s is made once, and reported the same from then on",
	async (step) => {
		const { attempt, perform, git, sh, breaking } = project(undefined, "touch new");
		const first = attempt(COMMIT, { input: "Go" });
		const pattern = step === "commit" ? '"commit "*' : `*" ${step} "*`;
		expect(await breaking(pattern, "true", () => perform(first))).toMatchObject({ failure: { code: "GIT_FAILED" } });
		const again = async () => {
			const next = attempt(COMMIT, { input: "Go", recorded: first.messages.map(({ body }) => body) });
			const { output } = await perform(next);
			first.messages.push(...next.messages);
			return output;
		};
		const output = await again();
		expect([output.sha, git("status", "--short")]).toEqual([git("rev-parse", "HEAD"), ""]);
		sh("git commit -q --allow-empty -m Later; touch more");
		expect(await again()).toEqual(output);
		expect([git(...BRANCHES), git("log", "--format=%s")]).toEqual(["combo/fix-it\nmain", "Later\nGo\nStart"]);
	},
);
