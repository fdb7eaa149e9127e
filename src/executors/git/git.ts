import { execFile } from "node:child_process";

/** Where git is run: in a folder, or on a repository that is named outright and so cannot be mistaken for another. */
export type Place = { cwd: string; gitDir?: string; index?: string };

const SETTINGS = [
	"core.hooksPath=/dev/null",
	"core.fsmonitor=false",
	// A worktree is deleted on the strength of its ref, which must therefore survive a power cut.
	"core.fsync=objects,reference",
	"core.fsyncMethod=batch",
	"core.ignoreStat=false",
	"core.splitIndex=false",
	"core.safecrlf=false",
	"submodule.recurse=false",
].flatMap((setting) => ["-c", setting]);

const IDENTITY = {
	GIT_AUTHOR_NAME: "graphlog",
	GIT_AUTHOR_EMAIL: "graphlog@localhost",
	GIT_COMMITTER_NAME: "graphlog",
	GIT_COMMITTER_EMAIL: "graphlog@localhost",
};

/** Gives what git printed, less the last line break. No hook runs, and commits are made in this package's name. */
export function git({ cwd, gitDir, index }: Place, ...args: string[]): Promise<string> {
	// A run that was started from a git hook inherits these, and they would point at the user's own index.
	const place = { GIT_DIR: gitDir, GIT_WORK_TREE: gitDir && cwd, GIT_INDEX_FILE: index, GIT_COMMON_DIR: undefined };
	const options = { cwd, env: { ...process.env, ...IDENTITY, ...place }, maxBuffer: Number.POSITIVE_INFINITY };
	return new Promise((resolve, reject) => {
		execFile("git", [...SETTINGS, ...args], options, (error, stdout, stderr) => {
			if (error) reject(new Error(`git ${args[0]} failed: ${stderr.trim() || error.message}`));
			else resolve(stdout.replace(/\n$/, ""));
		});
	});
}

/** The id of a commit or a tree, if there is one of that name. */
export async function idOf(place: Place, name: string): Promise<string | undefined> {
	return (await git(place, "rev-parse", "--revs-only", name)) || undefined;
}
