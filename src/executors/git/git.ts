import { execFile } from "node:child_process";

/** Where git is run: in a folder, or on a repository that is named outright and so cannot be mistaken for another. */
export type Place = { cwd: string; gitDir?: string; index?: string };

const SETTINGS = [
	"core.hooksPath=/dev/null",
	"core.fsmonitor=false",
	// A worktree is deleted on the strength of its ref, which must therefore survive a power cut.
	"core.fsync=objects,reference",
	"core.fsyncMethod=batch",
	// A worktree's reflog is how the commits that its agent has left behind are found.
	"core.logAllRefUpdates=true",
	"core.ignoreStat=false",
	"core.splitIndex=false",
	"core.safecrlf=false",
	"core.quotePath=false",
	"merge.directoryRenames=false",
	"submodule.recurse=false",
].flatMap((setting) => ["-c", setting]);

const IDENTITY = {
	GIT_AUTHOR_NAME: "graphlog",
	GIT_AUTHOR_EMAIL: "graphlog@localhost",
	GIT_COMMITTER_NAME: "graphlog",
	GIT_COMMITTER_EMAIL: "graphlog@localhost",
};

export type Options = {
	input?: string;
	/** `latin1` carries any bytes through unchanged, as file names and contents need. */
	encoding?: "utf8" | "latin1";
	/** Git is ended once it has printed this much. */
	maxBytes?: number;
	/** Exit code 1 is an answer, and no failure. */
	mayDecline?: true;
};

/** Gives what git printed, less the last line break. No hook runs, and commits are made in this package's name. */
export async function git(place: Place, ...args: string[]): Promise<string> {
	return (await gitWith(place, {}, ...args)).replace(/\n$/, "");
}

/** The same, with all that it printed. */
export function gitWith(place: Place, options: Options, ...args: string[]): Promise<string> {
	const { input = "", encoding = "utf8", maxBytes: maxBuffer = Number.POSITIVE_INFINITY, mayDecline } = options;
	const how = { cwd: place.cwd, env: { ...environmentAt(place), ...IDENTITY }, maxBuffer, encoding: "buffer" } as const;
	return new Promise((resolve, reject) => {
		const child = execFile("git", [...SETTINGS, ...args], how, (error, stdout, stderr) => {
			const isAnswer = error?.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER" || (mayDecline && error?.code === 1);
			if (error && !isAnswer) reject(new Error(`git ${args[0]} failed: ${String(stderr).trim() || error.message}`));
			else resolve(stdout.toString(encoding));
		});
		// A git that stops reading says why when it exits.
		child.stdin?.on("error", () => {}).end(input, encoding);
	});
}

/** A run that was started from a git hook inherits these variables, and they would point at the user's own index. */
export function environmentAt({ cwd, gitDir, index }: Place): NodeJS.ProcessEnv {
	const place = { GIT_DIR: gitDir, GIT_WORK_TREE: gitDir && cwd, GIT_INDEX_FILE: index, GIT_COMMON_DIR: undefined };
	return { ...process.env, ...place };
}

/** The top folder of the repository that holds `cwd`. */
export function repositoryOf(cwd: string): Promise<string> {
	return git({ cwd }, "rev-parse", "--show-toplevel");
}

/** A tree with no files. */
export function emptyTree(place: Place): Promise<string> {
	return git(place, "mktree");
}

export function commitOf(place: Place, tree: string, message: string, parents: string[] = []): Promise<string> {
	return git(place, "commit-tree", "--no-gpg-sign", "-m", message, ...parents.flatMap((each) => ["-p", each]), tree);
}

/** The id of a commit or a tree, if there is one of that name. */
export async function idOf(place: Place, name: string): Promise<string | undefined> {
	return (await git(place, "rev-parse", "--revs-only", name)) || undefined;
}
