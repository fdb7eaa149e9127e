import { existsSync } from "node:fs";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { commitOf, git, gitWith, idOf, type Place } from "./git.ts";

/** A place whose index is a throwaway one. */
export type Scratch = Place & { index: string };

/**
 * A commit of the files as they stand, less those that git ignores, which descends from `HEAD` and all of `after`.
 * No ref moves, and the index stays as it is.
 */
export async function snapshot(place: Place, message: string, after: (string | undefined)[] = []): Promise<string> {
	const [base] = after;
	const [tree, head] = await Promise.all([
		withFilesStaged(place, async (scratch, staged) => (base ? withUntracked(scratch, staged, base) : staged)),
		idOf(place, "HEAD"),
	]);
	return descendant(place, tree, message, [head, ...after]);
}

/** A commit of `tree` that descends from all of `after`. When one of those already is such a commit, it is that one. */
export async function descendant(
	place: Place,
	tree: string,
	message: string,
	after: (string | undefined)[],
): Promise<string> {
	let parents = [...new Set(after)].filter((commit) => commit !== undefined);
	if (parents.length > 1) parents = (await git(place, "merge-base", "--independent", ...parents)).split("\n");
	const [only] = parents;
	if (only && parents.length === 1 && (await idOf(place, `${only}^{tree}`)) === tree) return only;
	return commitOf(place, tree, message, parents);
}

/** Adds the files of `base` that are still there but are now ignored. Left out, they would land as deletions. */
async function withUntracked(scratch: Scratch, tree: string, base: string): Promise<string> {
	const dropped = await git(scratch, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=D", base, tree);
	if (!dropped) return tree;
	const ignored = new Set((await git(scratch, "ls-files", "-z", "--others")).split("\0"));
	const present = dropped.split("\0").filter((path) => path && ignored.has(path));
	await gitWith(
		scratch,
		{ input: present.map((path) => `${path}\0`).join("") },
		"update-index",
		"--add",
		"-z",
		"--stdin",
	);
	return git(scratch, "write-tree");
}

export function treeOfFiles(place: Place): Promise<string> {
	return withFilesStaged(place, async (_, tree) => tree);
}

/** Gives `work` an index of the files as they stand, and their tree. */
export async function withFilesStaged<Result>(
	place: Place,
	work: (scratch: Scratch, tree: string) => Promise<Result>,
): Promise<Result> {
	const real = resolve(place.cwd, await git(place, "rev-parse", "--git-path", "index"));
	const folder = await mkdtemp(join(tmpdir(), "graphlog-index-"));
	const scratch = { ...place, index: join(folder, "index") };
	try {
		// A copy spares git reading every file. It needs the index's own time to know which entries to distrust.
		if (existsSync(real)) await cp(real, scratch.index, { preserveTimestamps: true });
		// Without `--sparse`, a file outside a sparse checkout's folders would be left out.
		const stage = (without: string[]): Promise<string> =>
			git(scratch, "add", "--all", "--sparse", "--", ".", ...without.map((path) => `:(exclude,literal)${path}`));
		// Git gives up on a repository with no commit, and on a file that another node removes as it reads.
		const again = async (): Promise<string> => stage(await unbornRepositories(scratch));
		await stage([]).catch(again).catch(again);
		return await work(scratch, await git(scratch, "write-tree"));
	} finally {
		await rm(folder, { recursive: true, force: true });
	}
}

/** The repositories inside the folder. Of each, a commit holds an id and none of the files. */
export async function nestedRepositories(place: Place, commit: string): Promise<string[]> {
	const entries = (await git(place, "ls-tree", "-r", "-d", "-z", commit)).split("\0");
	return entries
		.filter((entry) => entry.startsWith("160000 "))
		.map((entry) => entry.slice(entry.indexOf("\t") + 1))
		.filter((path) => existsSync(join(place.cwd, path, ".git")))
		.concat(await unbornRepositories(place));
}

/** The repositories inside the folder that have no commit yet. Git lists a repository as one name with a slash. */
async function unbornRepositories(place: Place): Promise<string[]> {
	const others = (await git(place, "ls-files", "-z", "--others", "--exclude-standard")).split("\0");
	const paths = others.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
	const heads = await Promise.all(paths.map((path) => idOf({ cwd: join(place.cwd, path) }, "HEAD")));
	return paths.filter((_, index) => !heads[index]);
}
