import { mkdir } from "node:fs/promises";
import { resolve } from "node:path";
import type { AttemptResult, Kept } from "../../engine/events.ts";
import { isRefusal, messageOf, Refusal } from "../../plan/refusal.ts";
import type { AgentAttempt, AgentExecutor } from "../attempt.ts";
import { nameOfVisit } from "../visit-name.ts";
import { Checkout } from "./checkout.ts";
import { git } from "./git.ts";
import { snapshot } from "./snapshot.ts";

/** Gives each visit of a `worktree` task a worktree to work in. Other tasks pass straight through. */
export function inWorktrees(execute: AgentExecutor): AgentExecutor {
	return async (attempt) => {
		if (!attempt.task.worktree) return execute(attempt);
		const checkout = new Checkout(attempt, nameOfVisit(attempt.visit));
		let cwd: string;
		try {
			cwd = await enter(checkout, attempt);
		} catch (error) {
			return failed("WORKTREE_FAILED", `The node's worktree cannot be made: ${messageOf(error)}`);
		}
		let result: AttemptResult;
		try {
			result = await execute({ ...attempt, task: { ...attempt.task, cwd } });
		} catch (error) {
			// The log has failed, so nothing can be reported. The worktree waits for the resume.
			if (isRefusal(error)) throw error;
			result = failed("AGENT_RUNTIME_ERROR", messageOf(error));
		}
		return leave(checkout, result);
	};
}

/** Gives the folder of the worktree that stands for the run's own. */
async function enter(checkout: Checkout, attempt: AgentAttempt): Promise<string> {
	const root = await repositoryOf(attempt.cwd);
	await checkout.open(
		root,
		async () => (await keptEarlier(root, attempt)) ?? snapshot({ cwd: root }, "Uncommitted work"),
	);
	const cwd = resolve(checkout.path, await git({ cwd: attempt.cwd }, "rev-parse", "--show-prefix"));
	// Git knows no empty or ignored folder.
	await mkdir(cwd, { recursive: true });
	return cwd;
}

/** The commit of the node's latest visit that kept one: for `a#3[2]`, that of `a#2[2]` or else `a#1[2]`. */
async function keptEarlier(root: string, attempt: AgentAttempt): Promise<string | undefined> {
	const [, node, count, item] = /^(.*#)(\d+)(\[\d+\]|)$/.exec(attempt.visit) ?? [];
	if (!(Number(count) > 1)) return undefined;
	const refs = await git(
		{ cwd: root },
		"for-each-ref",
		"--format=%(refname) %(objectname)",
		`refs/graphlog/${attempt.runId}`,
	);
	const commits = new Map(refs.split("\n").map((line) => line.split(" ") as [string, string]));
	for (let earlier = Number(count) - 1; earlier > 0; earlier--) {
		const commit = commits.get(new Checkout(attempt, nameOfVisit(`${node}${earlier}${item}`)).ref);
		if (commit) return commit;
	}
	return undefined;
}

async function leave(checkout: Checkout, result: AttemptResult): Promise<AttemptResult> {
	let kept: Kept | undefined;
	try {
		kept = await checkout.keep();
	} catch (error) {
		return failed(
			"WORKTREE_FAILED",
			`The work in ${checkout.path} is still there, and is on no ref: ${messageOf(error)}`,
		);
	}
	try {
		if ("output" in result && (await checkout.unkept()).length === 0) await checkout.remove();
	} catch {
		// The work is safe, so a folder that will not go is no reason to fail. `rescueWorktrees` tries again.
	}
	return kept ? { ...result, kept } : result;
}

/** `unfinished`, so that a resume takes up the conversation and pays for none of it again. */
function failed(code: string, message: string): AttemptResult {
	return { failure: { code, message, retryable: true, unfinished: true } };
}

/** The top folder of the repository that holds `cwd`. */
export function repositoryOf(cwd: string): Promise<string> {
	return git({ cwd }, "rev-parse", "--show-toplevel");
}

/** Keeps and removes the worktrees that a run has left. If any holds work that cannot be kept, it refuses and removes none. */
export async function rescueWorktrees(dir: string, runId: string): Promise<Kept[]> {
	const checkouts = await Checkout.allOf({ dir, runId });
	const rescued: Kept[] = [];
	for (const checkout of checkouts) {
		try {
			const kept = await checkout.keep();
			if (kept) rescued.push(kept);
			const nested = await checkout.unkept();
			if (nested.length > 0) throw new Error(`it holds other repositories: ${nested.join(", ")}`);
		} catch (error) {
			const fault = `The work in ${checkout.path} cannot all be kept on a ref: ${messageOf(error)}`;
			throw new Refusal("WORKTREE_UNKEPT", `${fault}\nMove or delete that folder, and try again.`);
		}
	}
	for (const checkout of checkouts) await checkout.remove();
	return rescued;
}
