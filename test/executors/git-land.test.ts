import { expect, test } from "vitest";
import { project } from "./git-project.ts";

const LEFT = "git for-each-ref --format='%(refname)' refs/graphlog; git worktree list | tail -n +2";
const reasons = ({ output }) => output.map(({ landed, refused }) => refused ?? landed);

test("every kind of change lands, merged with the user's and the other copies', and nothing else is touched", async () => {
	const { sh, index, work, land } = project(
		"seq 1 9 > a; seq 20 40 > old; touch gone tool; mkdir folder; touch folder/x",
		`echo stashed >> a; git stash -q; echo 10 >> a; git add a; echo mine > untracked
		git config commit.gpgSign true; git config gpg.program false`,
	);
	const users = () => [sh("git for-each-ref refs/heads/main refs/stash; git symbolic-ref HEAD"), index()];
	const before = users();
	const seen = await Promise.all([
		work(["l"], "cat untracked; sed -i 1s/.*/left/ a; git mv old new; rm gone; chmod +x tool; ln -s a link"),
		work(["l"], "rm -r folder; printf '\\0\\377' > folder; echo odd > \"$(printf 'n\\351 \"')\""),
		work(["r"], "git switch -qc side; sed -i 5s/.*/right/ a; echo 41 >> old; git commit -q --no-gpg-sign -am Mine"),
		work(["away"], "git switch -qc away main; echo far > far"),
		work(["idle"], "true"),
	]);
	expect(seen[0].output).toBe("mine\n");
	const landed = await land(["l", "unopened", "r", "away", "idle"]);
	expect(landed.output.map(({ copy, landed }) => landed && copy)).toEqual(["l", "r", "away", "idle"]);
	expect(sh("echo $(cat link untracked far n?\\ *; tail -n 1 new; od -An -tx1 folder)")).toBe(
		"left 2 3 4 right 6 7 8 9 10 mine far odd 41 00 ff\n",
	);
	sh("test -x tool; test -L link; test ! -e gone; test ! -e old");
	expect([users(), sh(LEFT)]).toEqual([before, "refs/graphlog/run/_moved/away\n"]);
});

test("a copy that cannot land changes nothing, keeps its work and stops no other", async () => {
	const { sh, work, land } = project("seq 1 9 > a; echo .env > .gitignore", "echo secret > .env");
	await work(["first"], "sed -i 1s/.*/first/ a; echo one > é");
	await work(["second"], "sed -i 1s/.*/second/ a; echo two > é; touch beside");
	await work(["ignored"], "rm .gitignore; echo sample > .env");
	await work(["nested"], "git clone -q . inner; touch last");
	await work(["last"], "touch last");
	expect(reasons(await land(["first", "second", "ignored", "nested", "last"]))).toEqual([
		true,
		"Its changes conflict in a, é.",
		"It would overwrite what git ignores at .env.",
		expect.stringMatching(/stays in .*nested, because it holds other repositories: inner/),
		true,
	]);
	expect(sh("echo $(cat a é .env; ls; git show refs/graphlog/run/second:é)")).toBe(
		"first 2 3 4 5 6 7 8 9 one secret a last é two\n",
	);
});

test("an amended commit lands as its files stand", async () => {
	const { sh, work, land } = project("seq 1 9 > a; touch old", "echo user >> a");
	await work(["c"], "git rm -q old; echo agent >> a; git commit -q --amend -am Mine");
	expect(reasons(await land(["c"]))).toEqual([true]);
	expect(sh(`echo $(ls; tail -n 2 a; ${LEFT})`)).toBe("a user agent\n");
});

test.for(["git checkout -q HEAD~1", "git reset -q --hard main"])(
	"a commit that is left behind by %s stays on a ref, and the user's work is not undone",
	async (leave) => {
		const { sh, work, land } = project(undefined, "echo user > mine");
		const { kept } = await work(["c"], `echo found > found; git add .; git commit -qm Found; ${leave}`);
		expect(reasons(await land(["c"]))).toEqual([true]);
		expect(sh(`echo $(ls; git show $(git rev-list --grep Found ${kept.moved}):found)`)).toBe("a mine found\n");
	},
);

test("files that git ignores are set aside, and caches are not", async () => {
	const { sh, work, land } = project("printf 'out\\n*.env\\nnode_modules\\ntarget\\n' > .gitignore");
	const { kept } = await work(
		["c"],
		"mkdir out new node_modules target; echo report > out/r; echo key > new/.env; touch node_modules/x target/CACHEDIR.TAG",
	);
	await land(["c"]);
	expect(kept.ignored.paths).toEqual(["new/.env", "out"]);
	expect(sh("echo $(ls; cat out/r new/.env)", kept.ignored.dir)).toBe("new out report key\n");
});

test.for(["skip-worktree", "assume-unchanged"])(
	"an edit under %s refuses only the copy that meets it",
	async (flag) => {
		const { sh, work, land } = project(undefined, `git update-index --${flag} a; echo local >> a`);
		await work(["meets"], "sed -i 1s/.*/agent/ a; touch b");
		await work(["apart"], "touch c");
		expect(reasons(await land(["meets", "apart"]))).toEqual([expect.stringMatching(/cannot be written.*'a'/), true]);
		expect(sh("echo $(ls; tail -n 1 a)")).toBe("a c local\n");
	},
);

test("a repository with no commit is passed over in the user's tree, and keeps a copy's folder", async () => {
	const { sh, work, land } = project(undefined, "git init -q sketch; touch sketch/x");
	await work(["plain"], "touch b");
	await work(["nested"], "git init -q inner; touch inner/x");
	expect(reasons(await land(["plain", "nested"]))).toEqual([true, expect.stringMatching(/repositories: inner$/)]);
	expect(sh("echo $(ls . sketch)")).toBe(".: a b sketch sketch: x\n");
});

test("a diff in a copy has the user's uncommitted work and the agent's commits", async () => {
	const { work, attempt, perform } = project(undefined, "echo user >> a");
	await work(["out", "out/in"], "echo agent > b; git add .; git commit -qm Mine");
	const { output } = await perform(attempt({ kind: "diff", maxBytes: 60_000 }, { copies: ["out", "out/in"] }));
	expect(output.match(/^\+\w+/gm)).toEqual(["+user", "+agent"]);
});

test("a file that a copy only stops tracking is not deleted", async () => {
	const { sh, work, land } = project("echo old > .env", "echo secret > .env");
	await work(["c"], "git rm -q --cached .env; echo .env > .gitignore");
	await land(["c"]);
	expect(sh("cat .env .gitignore")).toBe("secret\n.env\n");
});

test("an inner copy lands in the one around it, and one that has landed starts afresh", async () => {
	const { sh, work, land } = project();
	await work(["out"], "echo outer > b");
	await work(["out", "out/in"], "echo inner >> b");
	expect(await land(["out/in"], ["out"])).toMatchObject({ kept: { ref: "refs/graphlog/run/out", files: 1 } });
	expect(sh("ls")).toBe("a\n");
	await land(["out"]);
	sh("echo user >> b");
	await work(["out"], "echo again >> b");
	await land(["out"]);
	expect(sh(`cat b; ${LEFT}`)).toBe("outer\ninner\nuser\nagain\n");
});

test("a file outside a sparse checkout's folders lands", async () => {
	const { sh, work, land } = project("mkdir near far; touch near/a far/old", "git sparse-checkout set near");
	await work(["c"], "mkdir -p far; echo new > far/new");
	await land(["c"]);
	expect(sh("cat far/new")).toBe("new\n");
});

test.for([
	["before any file is written", '*"read-tree -m"*', "true"],
	["with a file cut short and one missing", '*"read-tree -m"*', 'real "$@"; seq 1 3 > a; rm b'],
	["with every file written", '*"read-tree -m"*', 'real "$@"'],
	["before the ref is removed", '*"update-ref -d"*', "true"],
])("a landing that stops %s is finished once, round what the user has done since", async ([, pattern, instead]) => {
	const { sh, work, land, breaking } = project("seq 1 9 > a; seq 1 9 > c");
	await work(["c"], "echo 10 >> a; echo new > b; echo 10 >> c");
	expect(await breaking(pattern, instead, () => land(["c"]))).toMatchObject({ failure: { code: "GIT_FAILED" } });
	sh("sed -i 1s/.*/user/ c");
	expect(reasons(await land(["c"]))).toEqual([true]);
	expect(sh(`echo $(cat a b c; ${LEFT})`)).toBe("1 2 3 4 5 6 7 8 9 10 new user 2 3 4 5 6 7 8 9 10\n");
});
