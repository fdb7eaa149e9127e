// Comparing, merging and writing out git trees. Paths are latin1, which carries any name; `shown` is for people.
import { lstatSync } from "node:fs";
import { commitOf, git, gitWith, type Place } from "./git.ts";
import type { Scratch } from "./snapshot.ts";

const BYTES = { encoding: "latin1" } as const;

/** `before` and `after` are ids, and absent where there is no file. */
export type Change = { path: string; mode: string; before?: string; after?: string };

export async function changesBetween(place: Place, from: string, to: string): Promise<Change[]> {
	const listing = await gitWith(place, BYTES, "diff-tree", "-r", "-z", "--no-renames", from, to);
	const idIn = (id = ""): string | undefined => (/^0+$/.test(id) ? undefined : id);
	return Array.from(listing.matchAll(/:\d+ (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g), ([, mode, before, after, path]) => ({
		path: path as string,
		mode: mode as string,
		before: idIn(before),
		after: idIn(after),
	}));
}

export function shown(paths: string[]): string {
	return paths.map((path) => Buffer.from(path, "latin1").toString()).join(", ");
}

/** A three-way merge that touches no file. Each side is a tree or a commit, whose history is ignored. */
export async function merged(
	place: Place,
	sides: { base: string; ours: string; theirs: string },
): Promise<{ tree: string } | { conflicts: string[] }> {
	const commit = (side: string, ...parents: string[]): Promise<string> =>
		commitOf(place, `${side}^{tree}`, "Landing", parents);
	const base = await commit(sides.base);
	const tips = await Promise.all([commit(sides.ours, base), commit(sides.theirs, base)]);
	const answer = await gitWith(
		place,
		{ ...BYTES, mayDecline: true },
		"merge-tree",
		"--write-tree",
		"--name-only",
		"-z",
		...tips,
	);
	// A clean merge prints its tree alone. Otherwise the files follow, and then an empty field and git's remarks.
	const [tree = "", ...rest] = answer.split("\0");
	if (rest.length === 1) return { tree };
	// A file that is in a folder's way is listed under a name that ends with its side's id.
	return { conflicts: [...new Set(rest.slice(0, rest.indexOf("")).map((path) => path.replace(/~[\da-f]{40,}$/, "")))] };
}

/** The tree of `scratch`, in which each file that a crash left missing or cut short on its way to `to` is made whole. */
export async function mended(scratch: Scratch, now: string, writing: { from: string; to: string }): Promise<string> {
	const meant = new Set((await changesBetween(scratch, writing.from, writing.to)).map(({ path }) => path));
	const content = (id: string): Promise<string> => gitWith(scratch, BYTES, "cat-file", "blob", id);
	let entries = "";
	for (const { path, mode, before, after } of await changesBetween(scratch, now, writing.to)) {
		if (!after || !meant.has(path)) continue;
		const isTorn = !before || (mode !== "160000" && (await content(after)).startsWith(await content(before)));
		if (isTorn) entries += `${mode} ${after}\t${path}\0`;
	}
	const other = { ...scratch, index: `${scratch.index}-mended` };
	await git(other, "read-tree", now);
	await gitWith(other, { ...BYTES, input: entries }, "update-index", "-z", "--index-info");
	return git(other, "write-tree");
}

/** Those of the new paths that would replace something that `scratch` does not hold. Git overwrites an ignored file without a word. */
export async function ignoredUnder(scratch: Scratch, added: string[]): Promise<string[]> {
	if (added.length === 0) return [];
	const listing = await gitWith(scratch, BYTES, "ls-files", "-z", "--others", "--directory", "--no-empty-directory");
	const ignored = new Set(listing.split("\0"));
	const holders = new Set([...ignored].flatMap(foldersOf));
	return added.filter(
		(path) =>
			ignored.has(path) ||
			holders.has(path) ||
			foldersOf(path).some((folder) => ignored.has(folder) || (ignored.has(`${folder}/`) && isTaken(scratch, path))),
	);
}

/** `a` and `a/b`, for `a/b/c`. */
function foldersOf(path: string): string[] {
	return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

function isTaken({ cwd }: Place, path: string): boolean {
	try {
		return Boolean(lstatSync(Buffer.concat([Buffer.from(`${cwd}/`), Buffer.from(path, "latin1")])));
	} catch (error) {
		return (error as NodeJS.ErrnoException).code !== "ENOENT";
	}
}
