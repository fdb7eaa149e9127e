import type { Landing } from "../../engine/events.ts";
import { messageOf } from "../../plan/refusal.ts";
import { Checkout, type Papers, type Run } from "./checkout.ts";
import { emptyTree, git, gitWith, idOf, type Place } from "./git.ts";
import { withFilesStaged } from "./snapshot.ts";
import { wanderings } from "./strays.ts";
import { changesBetween, ignoredUnder, mended, merged, shown } from "./trees.ts";
import { inTurn } from "./turns.ts";

/**
 * Applies each copy's changes to the tree at `around`. A copy's papers say how far it has got, so this can be run
 * again after a crash anywhere.
 */
export async function land(run: Run, copies: string[], around: Place): Promise<Landing[]> {
	const opened: { copy: string; checkout: Checkout; refused?: string }[] = [];
	for (const copy of copies) {
		const checkout = Checkout.of(run, copy);
		const papers = await checkout.papers();
		// What a crash left half written is finished before any other copy is held against the tree.
		const refused = papers?.writing && (await apply(checkout, papers.writing.of, around));
		if (papers) opened.push({ copy, checkout, refused });
	}
	const landings: Landing[] = [];
	for (const { copy, checkout, refused: unfinished } of opened) {
		const refused = unfinished ?? (await landOne(checkout, around));
		landings.push({ copy, ref: checkout.ref, ...(refused ? { landed: false, refused } : { landed: true }) });
	}
	return landings;
}

/** Gives the reason, if the copy does not land. */
async function landOne(checkout: Checkout, around: Place): Promise<string | undefined> {
	try {
		await checkout.keep();
		await checkout.checkKept();
	} catch (error) {
		return `Its work stays in ${checkout.path}, because ${messageOf(error)}`;
	}
	const { landed, since, base } = (await checkout.papers()) as Papers;
	const work = landed ? undefined : await idOf(around, checkout.ref);
	if (work && !since) await checkout.amend({ since: await forkOf(await checkout.place(), base) });
	const refused = work && work !== since ? await apply(checkout, work, around) : undefined;
	await (refused ? checkout.remove() : checkout.discard());
	return refused;
}

/**
 * Where the copy's history parts from `base`. An agent that has switched or reset to another commit has left the user's
 * uncommitted work behind, which is not the same as undoing it. One that amends has left nothing behind.
 */
async function forkOf(copy: Place | undefined, base: string): Promise<string> {
	if (!copy || !(await wanderings(copy))) return base;
	const head = await idOf(copy, "HEAD");
	const shared = head && (await gitWith(copy, { mayDecline: true }, "merge-base", head, base)).trim();
	return shared || emptyTree(copy);
}

/** Merges the commit `work` into the files at `around`, or gives the reason why not and changes none. */
function apply(checkout: Checkout, work: string, around: Place): Promise<string | undefined> {
	return inTurn(around.cwd, () =>
		withFilesStaged(around, async (scratch, from) => {
			const { since, writing } = (await checkout.papers()) as Papers;
			const sides = writing
				? { base: writing.from, ours: await mended(scratch, from, writing), theirs: writing.to }
				: { base: since as string, ours: from, theirs: work };
			const merge = await merged(around, sides);
			if ("conflicts" in merge) {
				await checkout.amend({ writing: undefined });
				const partly = writing ? ", changed since its landing was cut short. Its other files may have landed" : "";
				return `Its changes conflict in ${shown(merge.conflicts)}${partly}.`;
			}
			// An ignored file that a landing finds on its second go is one that it wrote itself.
			const added = writing ? [] : (await changesBetween(around, from, merge.tree)).filter(({ before }) => !before);
			const blocked = await ignoredUnder(
				scratch,
				added.map(({ path }) => path),
			);
			if (blocked.length > 0) return `It would overwrite what git ignores at ${shown(blocked)}.`;
			const update = ["-m", "-u", "--no-sparse-checkout", from, merge.tree];
			// Git refuses to write over an edit that it was told to overlook, as with `skip-worktree`.
			const objection = await git(scratch, "read-tree", "--dry-run", ...update).catch(messageOf);
			if (objection) return `Its changes cannot be written: ${objection}`;

			await checkout.amend({ writing: { from, to: merge.tree, of: work } });
			await git(scratch, "read-tree", ...update);
			await checkout.amend({ writing: undefined, since: work });
			return undefined;
		}),
	);
}
