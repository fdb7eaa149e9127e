import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { runGit } from "../../src/executors/git/tasks.ts";
import { inWorktrees } from "../../src/executors/git/worktree.ts";
import { repositoryIn } from "../support/repository.ts";
import { agent, attemptOf, passed } from "./attempts.ts";
import { scratch } from "./scratch.ts";

const GIT = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();

/** A repository in which what `first` makes is committed and what `then` makes is not. Its agents are shell scripts. */
export function project(first = "seq 1 9 > a", then = "") {
	const home = scratch();
	const [cwd, dir] = [join(home, "my project"), join(home, "run")];
	const sh = (script, at = cwd) => execFileSync("sh", ["-ec", script], { cwd: at, encoding: "utf8", stdio: "pipe" });
	mkdirSync(cwd);
	sh(first);
	const git = repositoryIn(cwd);
	sh(then);
	const attempt = (task, fields) => attemptOf(task, { cwd, dir, runInput: "Fix it", ...fields });
	const perform = inWorktrees(runGit);
	return {
		cwd,
		dir,
		sh,
		git,
		attempt,
		perform,
		index: () => readFileSync(join(cwd, ".git/index")),
		work: (copies, script) =>
			inWorktrees(async ({ task }) => passed(sh(script, task.cwd)))(attempt(agent({ tools: ["bash"] }), { copies })),
		land: (input, copies = []) => perform(attempt({ kind: "land" }, { input, copies })),
		/** Does `work` with a git that runs `instead`, and then fails, when its arguments match the shell pattern. */
		async breaking(pattern, instead, work) {
			const shim = `#!/bin/sh\nreal() { ${GIT} "$@"; }\ncase "$*" in ${pattern}) ${instead}; exit 128;; esac\nreal "$@"`;
			writeFileSync(join(home, "git"), shim, { mode: 0o755 });
			vi.stubEnv("PATH", `${home}:${process.env.PATH}`);
			return work().finally(() => vi.unstubAllEnvs());
		},
	};
}
