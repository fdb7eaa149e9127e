import { writeFile } from "node:fs/promises";
import type { AttemptResult } from "../../engine/events.ts";
import { isRefusal, messageOf } from "../../plan/refusal.ts";
import { asText } from "../../plan/text.ts";
import type { Note } from "../agent/entries.ts";
import type { GitAttempt } from "../attempt.ts";
import { BoundedOutput } from "../bounded-output.ts";
import { runRecorded } from "../command.ts";
import { emptyTree, environmentAt, git, idOf, type Place } from "./git.ts";
import { type Scratch, withFilesStaged } from "./snapshot.ts";

type Intent = Extract<Note, { type: "commit" }>;

const SLUG_LENGTH = 40;
const REASON_BYTES = 4096;

/** Commits the whole tree as the user would. Whatever the result, it names the branch once that is the run's. */
export async function commit(attempt: GitAttempt, prefix: string, place: Place): Promise<AttemptResult> {
	const earlier = (attempt.recorded as Intent[]).findLast(({ type }) => type === "commit");
	const made = earlier && (await madeBy(earlier, place));
	if (made) return committed(earlier.branch, made, place);

	const [merging, unmerged] = await Promise.all([idOf(place, "MERGE_HEAD"), git(place, "ls-files", "--unmerged")]);
	if (merging || unmerged) throw new Error("A merge or its conflicts are unfinished. Finish or abort it, and resume.");
	const [current, parent] = await Promise.all([branchAt(place), idOf(place, "HEAD")]);
	const started = earlier && (current === earlier.branch || (await tipOf(earlier.branch, place)));
	const branch = attempt.branch ?? (started ? earlier.branch : await freeBranch(prefix + slugOf(attempt), place));
	const tip = await tipOf(branch, place);
	if (current !== branch && (attempt.branch || (tip && tip !== parent)))
		throw new Error(`HEAD has left the run's branch. Go back with: git switch ${branch}`);

	const intent: Intent = { type: "commit", branch, ...(parent && { parent }), seconds: Math.floor(Date.now() / 1000) };
	await attempt.record({ role: "note", name: "commit", body: intent });
	if (parent && !tip)
		await git(place, "update-ref", "-m", "branch: Created from HEAD", `refs/heads/${branch}`, parent, "");
	if (current !== branch) {
		const reason = `checkout: moving from ${current || parent} to ${branch}`;
		await git(place, "symbolic-ref", "-m", reason, "HEAD", `refs/heads/${branch}`);
	}
	return { ...(await commitOnBranch(attempt, intent, place).catch(gitFailure)), branch };
}

async function commitOnBranch(attempt: GitAttempt, intent: Intent, place: Place): Promise<AttemptResult> {
	const { branch, parent } = intent;
	// In an index of its own, so that a refusal or a crash leaves the user's as it was, and unlocked.
	return withFilesStaged(place, async (scratch, tree) => {
		if (tree === (await (parent ? idOf(place, `${parent}^{tree}`) : emptyTree(place))))
			return { output: { committed: false, branch } };
		const said = await commitAsUser(attempt, intent, scratch);
		const made = await madeBy(intent, place);
		if (made) return committed(branch, made, place);
		if (attempt.signal.aborted) return { interrupted: true };
		throw new Error(`git commit failed: ${said || "a hook refused it, and gave no reason"}`);
	});
}

/** With the user's identity, hooks and signing. Gives the last of what they and git said. */
async function commitAsUser(attempt: GitAttempt, { seconds }: Intent, scratch: Scratch): Promise<string> {
	const file = `${scratch.index}-message`;
	await writeFile(file, asText(attempt.input ?? ""));
	const said = new BoundedOutput(2 * REASON_BYTES);
	const ending = await runRecorded(
		attempt,
		["git", "commit", "--quiet", "--cleanup=whitespace", `--date=@${seconds}`, "--file", file],
		{
			cwd: scratch.cwd,
			env: environmentAt(scratch),
			onData: (data) => said.add(data),
		},
	);
	return "unstarted" in ending ? ending.unstarted : said.tail(REASON_BYTES).trim();
}

async function committed(branch: string, sha: string, place: Place): Promise<AttemptResult> {
	// An index that lagged behind would show the commit as undone.
	if ((await idOf(place, "HEAD")) === sha) await git(place, "reset", "--quiet", sha, "--", ".");
	return { output: { committed: true, sha, branch }, branch };
}

async function madeBy({ branch, parent, seconds }: Intent, place: Place): Promise<string | undefined> {
	const tip = await tipOf(branch, place);
	if (!tip) return undefined;
	const range = parent ? `${parent}..${tip}` : tip;
	const since = await git(place, "rev-list", "--first-parent", "--no-commit-header", "--format=%H %at", range);
	const [sha, time] = since.slice(since.lastIndexOf("\n") + 1).split(" ");
	return Number(time) === seconds ? sha : undefined;
}

/** Empty when `HEAD` is detached. */
function branchAt(place: Place): Promise<string> {
	return git(place, "branch", "--show-current");
}

function tipOf(branch: string, place: Place): Promise<string | undefined> {
	return idOf(place, `refs/heads/${branch}`);
}

function slugOf({ runInput }: GitAttempt): string {
	const dashed = asText(runInput ?? "")
		.toLowerCase()
		.replace(/[^a-z0-9]+/g, "-");
	return dashed.replace(/^-|-$/g, "").slice(0, SLUG_LENGTH) || "work";
}

/** A name is also taken by a branch below it, such as `name/more`. */
async function freeBranch(wanted: string, place: Place): Promise<string> {
	for (let count = 1; ; count++) {
		const name = count === 1 ? wanted : `${wanted}-${count}`;
		if (!(await git(place, "for-each-ref", "--count=1", `refs/heads/${name}`))) return name;
	}
}

/** A log that cannot be written is the run's trouble, and no failure of git's. */
export function gitFailure(error: unknown): AttemptResult {
	if (isRefusal(error)) throw error;
	return { failure: { code: "GIT_FAILED", message: messageOf(error) } };
}
