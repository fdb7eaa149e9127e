import { execFileSync } from "node:child_process";

/** Makes the folder a git repository with all that it holds committed, and gives a way to run git in it. */
export function repositoryIn(cwd) {
	const git = (...args) => execFileSync("git", args, { cwd, encoding: "utf8" }).trimEnd();
	git("init", "--quiet", "--initial-branch=main");
	git("config", "user.name", "A Tester");
	git("config", "user.email", "tester@example.com");
	git("add", "--all");
	git("commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message=Start");
	return git;
}
