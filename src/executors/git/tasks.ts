import type { AttemptResult } from "../../engine/events.ts";
import { asText, byteLength, cutToBytes } from "../../plan/text.ts";
import type { GitAttempt, GitExecutor } from "../attempt.ts";
import { endLeftoversOf } from "../leftovers.ts";
import { Checkout } from "./checkout.ts";
import { commit, gitFailure } from "./commit.ts";
import { emptyTree, gitWith, idOf, type Place, repositoryOf } from "./git.ts";
import { land } from "./land.ts";
import { treeOfFiles } from "./snapshot.ts";
import { inTurn } from "./turns.ts";
import { openCopies } from "./worktree.ts";

const CUT = "\n[The rest of the diff is left out]";

export const runGit: GitExecutor = (attempt) => perform(attempt).catch(gitFailure);

async function perform(attempt: GitAttempt): Promise<AttemptResult> {
	const { task, input } = attempt;
	if (task.kind === "commit" && asText(input ?? "").trim() === "")
		return { failure: { code: "EMPTY_MESSAGE", message: "The commit's message is blank.", repeats: true } };
	await endLeftoversOf(attempt.recorded, attempt.runId);
	const place = await openCopies(attempt, await repositoryOf(attempt.cwd));
	switch (task.kind) {
		case "diff": {
			const outermost = attempt.copies.find((name) => name !== "");
			const papers = outermost === undefined ? undefined : await Checkout.of(attempt, outermost).papers();
			return { output: await inTurn(place.cwd, () => diff(place, papers?.committed ?? "HEAD", task.maxBytes)) };
		}
		case "commit":
			return inTurn(place.cwd, () => commit(attempt, task.branchPrefix, place));
		case "land":
			return { output: await land(attempt, input as string[], place) };
	}
}

/** `diff-tree` is plumbing, so none of the user's drivers, colours or prefixes apply. */
async function diff(place: Place, since: string, maxBytes: number): Promise<string> {
	const [head, tree] = await Promise.all([idOf(place, since), treeOfFiles(place)]);
	const from = head ?? (await emptyTree(place));
	const text = await gitWith(place, { maxBytes: maxBytes + 1 }, "diff-tree", "--patch", "--find-renames", from, tree);
	return byteLength(text) > maxBytes ? cutToBytes(text, Math.max(0, maxBytes - CUT.length)) + CUT : text;
}
