import { existsSync, realpathSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join, relative, resolve, sep } from "node:path";
import { mutates } from "../../agent-tools.ts";
import type { AttemptResult, Kept } from "../../engine/events.ts";
import { isRefusal, messageOf, Refusal } from "../../plan/refusal.ts";
import type { AgentAttempt, CommandAttempt, GitAttempt } from "../attempt.ts";
import { Checkout, type Origin, type Run } from "./checkout.ts";
import { emptyTree, git, idOf, type Place, repositoryOf } from "./git.ts";
import { snapshot } from "./snapshot.ts";
import { inTurn } from "./turns.ts";

type Attempt = AgentAttempt | CommandAttempt | GitAttempt;
type Executor<Given> = (attempt: Given) => Promise<AttemptResult>;

/** Moves each attempt into the copy that it is inside, or a `worktree` task into one of its own. Others pass through. */
export function inWorktrees<Given extends Attempt>(execute: Executor<Given>): Executor<Given> {
	return async (attempt) => {
		const { task, copies } = attempt;
		const own = task.kind === "agent" && task.worktree ? ownName(attempt) : undefined;
		const innermost = own ?? copies.at(-1);
		if (innermost === undefined) return execute(attempt);
		const checkout = Checkout.of(attempt, innermost);
		let moved: Given;
		try {
			const root = await repositoryOf(attempt.cwd);
			const around = await openCopies(attempt, root);
			if (own) await checkout.open(root, async () => (await keptEarlier(attempt, root)) ?? originIn(around));
			moved = { ...attempt, task: await taskIn(checkout.path, attempt, root) };
		} catch (error) {
			return failed("WORKTREE_FAILED", `The node's worktree cannot be made: ${messageOf(error)}`);
		}
		const result = await execute(moved).catch((error: unknown) => {
			// The log has failed, so nothing can be reported. The worktree waits for the resume.
			if (isRefusal(error)) throw error;
			return failed(task.kind === "agent" ? "AGENT_RUNTIME_ERROR" : "EXECUTION_ERROR", messageOf(error));
		});
		const onlyReads = task.kind === "diff" || (task.kind === "agent" && !own && !mutates(task));
		if (onlyReads) return result;
		const reported = await withKept(checkout, result);
		if (own && "output" in reported) await tidy(checkout);
		return reported;
	};
}

/** An agent that is a fan's whole body has the same path as the copy around it. */
function ownName({ visit, copies }: Attempt): string {
	return copies.includes(visit) ? `${visit}/own` : visit;
}

/** Opens each copy that the attempt is inside from the one before, and gives the tree that it works in. */
export async function openCopies(attempt: Attempt, root: string): Promise<Place> {
	let place: Place = { cwd: root };
	for (const name of attempt.copies) {
		const around = place;
		place = await Checkout.of(attempt, name).open(root, async () => {
			const [origin, head] = await Promise.all([originIn(around), idOf(around, "HEAD")]);
			// The whole run's commits must follow the user's. In a branch, whose changes land, the user's work is
			// committed, so that an agent that discards its own changes cannot discard that too.
			return name === "" ? { ...origin, head } : { ...origin, committed: head ?? (await emptyTree(around)) };
		});
	}
	return place;
}

async function originIn(around: Place): Promise<Origin> {
	return { base: await inTurn(around.cwd, () => snapshot(around, "Uncommitted work")) };
}

/** The task, with its folder moved to the worktree at `top`. A folder outside the repository has no counterpart. */
async function taskIn(top: string, { task, cwd: runCwd }: Attempt, root: string): Promise<Attempt["task"]> {
	if (task.kind !== "agent" && task.kind !== "command") return task;
	if (task.kind === "command" && task.atRoot) return { ...task, cwd: top };
	const named = resolve(realpathSync(runCwd), task.kind === "agent" && task.worktree ? "." : (task.cwd ?? "."));
	const exists = existsSync(named);
	const inside = relative(root, exists ? realpathSync(named) : named);
	if (inside.split(sep)[0] === "..") return task;
	const cwd = join(top, inside);
	// Git knows no empty or ignored folder.
	if (exists) await mkdir(cwd, { recursive: true });
	return { ...task, cwd };
}

/** The commit of the node's latest visit that kept one: for `a#3[2]`, that of `a#2[2]` or else `a#1[2]`. */
async function keptEarlier(attempt: Attempt, root: string): Promise<Origin | undefined> {
	const [, node, count, item] = /^(.*#)(\d+)(\[\d+\]|)$/.exec(ownName(attempt)) ?? [];
	if (!(Number(count) > 1)) return undefined;
	const refs = await git(
		{ cwd: root },
		"for-each-ref",
		"--format=%(refname) %(objectname)",
		`refs/graphlog/${attempt.runId}`,
	);
	const commits = new Map(refs.split("\n").map((line) => line.split(" ") as [string, string]));
	for (let earlier = Number(count) - 1; earlier > 0; earlier--) {
		const base = commits.get(Checkout.of(attempt, `${node}${earlier}${item}`).ref);
		if (base) return { base };
	}
	return undefined;
}

async function withKept(checkout: Checkout, result: AttemptResult): Promise<AttemptResult> {
	try {
		const kept = await checkout.keep();
		return kept ? { ...result, kept } : result;
	} catch (error) {
		const message = `The work in ${checkout.path} is still there, and is on no ref: ${messageOf(error)}`;
		return { ...failed("WORKTREE_FAILED", message), branch: result.branch };
	}
}

/** Removes the folder of a worktree that has been kept, unless it holds what its ref cannot. */
async function tidy(checkout: Checkout): Promise<void> {
	try {
		await checkout.checkKept();
		await checkout.remove();
	} catch {
		// The work is safe, so a folder that will not go is no reason to fail. `rescueWorktrees` tries again.
	}
}

/** `unfinished`, so that a resume takes up the conversation and pays for none of it again. */
function failed(code: string, message: string): AttemptResult {
	return { failure: { code, message, retryable: true, unfinished: true } };
}

/** For a run that has completed: its own worktree, and any that a cancelled branch or a `goto` left. */
export async function closeWorktrees(run: Run): Promise<void> {
	for (const checkout of await Checkout.allOf(run)) {
		if (!(await checkout.place())) continue;
		// One that cannot be kept stays as it is.
		await checkout.keep().then(
			() => tidy(checkout),
			() => {},
		);
	}
}

/** Keeps and removes the worktrees that a run has left. If any holds work that cannot be kept, it refuses and removes none. */
export async function rescueWorktrees(dir: string, runId: string): Promise<Kept[]> {
	const checkouts = await Checkout.allOf({ dir, runId });
	const rescued: Kept[] = [];
	for (const checkout of checkouts) {
		try {
			const kept = await checkout.keep();
			if (kept) rescued.push(kept);
			await checkout.checkKept();
		} catch (error) {
			const fault = `The work in ${checkout.path} cannot all be kept on a ref: ${messageOf(error)}`;
			throw new Refusal("WORKTREE_UNKEPT", `${fault}\nMove or delete that folder, and try again.`);
		}
	}
	for (const checkout of checkouts) await checkout.remove();
	return rescued;
}
