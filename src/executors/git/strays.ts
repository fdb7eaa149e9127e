// What an agent can leave in a worktree that a snapshot of its files does not hold.
import { existsSync } from "node:fs";
import { cp, mkdir, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { git, idOf, type Place } from "./git.ts";

/** The reflog's words for a step that builds on the files as they were, an amend included. */
const BUILDS_ON = /^(?:commit|cherry-pick|revert|am)\b/;

const CACHE_NAMES = ["node_modules", "__pycache__"];
/** A folder that holds one of these says that a tool can make it again. */
const CACHE_MARKS = ["CACHEDIR.TAG", "pyvenv.cfg"];

/** Every commit that `HEAD` has been at, if a checkout, reset or rebase ever took it to another. */
export async function wanderings(place: Place): Promise<string[] | undefined> {
	if (!(await idOf(place, "HEAD"))) return [];
	const reflog = await git(place, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--");
	const steps = Array.from(reflog.matchAll(/^(\w+) (.*)/gm), ([, commit = "", cause = ""]) => ({ commit, cause }));
	const hasMoved = steps.some(
		({ commit, cause }, index) => commit !== (steps[index + 1]?.commit ?? commit) && !BUILDS_ON.test(cause),
	);
	return hasMoved ? steps.map(({ commit }) => commit) : undefined;
}

/** The files and whole folders that git ignores, less caches. A worktree begins with none, so all were made in it. */
export async function ignoredIn(place: Place): Promise<string[]> {
	const status = await git(
		place,
		"--no-optional-locks",
		"status",
		"-z",
		"--ignored=matching",
		"-unormal",
		"--no-renames",
	);
	const paths = status.split("\0").flatMap((entry) => /^!! (.*?)\/?$/s.exec(entry)?.[1] ?? []);
	return paths.filter(
		(path) =>
			!CACHE_NAMES.includes(basename(path)) && !CACHE_MARKS.some((mark) => existsSync(join(place.cwd, path, mark))),
	);
}

/** Moves what git ignores to the same paths under `dir`, over what an earlier worktree of that name left. */
export async function setAside(place: Place, dir: string): Promise<void> {
	for (const path of await ignoredIn(place)) {
		const to = join(dir, path);
		await mkdir(dirname(to), { recursive: true });
		const from = join(place.cwd, path);
		await (existsSync(to) ? cp(from, to, { recursive: true, verbatimSymlinks: true }) : rename(from, to));
	}
}
