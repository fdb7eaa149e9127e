import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Kept } from "../../engine/events.ts";
import { nameOfVisit } from "../visit-name.ts";
import { git, idOf, type Place } from "./git.ts";
import { descendant, nestedRepositories, snapshot } from "./snapshot.ts";
import { ignoredIn, setAside, wanderings } from "./strays.ts";
import { inTurn } from "./turns.ts";

/** What a worktree is made from. With `head`, that is checked out, and what `base` adds to it is left uncommitted. */
export type Origin = {
	base: string;
	head?: string;
	/** For a branch's copy: the last commit of the tree around it, from which a diff counts. */
	committed?: string;
};

/** Stored beside the worktree's folder, and for longer. */
export type Papers = Origin & {
	/** The user's own tree. */
	root: string;
	/** There only while the folder is a whole checkout. */
	gitDir?: string;
	/** What its changes are counted from when they land, once that is settled. */
	since?: string;
	/** The files around it are on their way from one tree to another, which brings in its commit `of`. */
	writing?: { from: string; to: string; of: string };
	/** All of it has landed, so what is left of it is litter. */
	landed?: true;
};

export type Run = { dir: string; runId: string };

/** No visit's name begins with an underscore. */
const WHOLE_RUN = "_run";
const MOST_NAMED = 10;

/** One worktree. A crash between any two steps leaves it in a state from which `open` and `keep` go on. */
export class Checkout {
	readonly path: string;
	readonly ref: string;
	readonly #name: string;
	/** Holds every commit of a worktree whose `HEAD` has wandered. Unlike `ref`, it stays after a landing. */
	readonly #movedRef: string;
	readonly #ignoredDir: string;

	constructor({ dir, runId }: Run, name: string) {
		this.path = join(dir, "worktrees", name);
		this.ref = `refs/graphlog/${runId}/${name}`;
		this.#name = name;
		this.#movedRef = `refs/graphlog/${runId}/_moved/${name}`;
		this.#ignoredDir = join(dir, "ignored", name);
	}

	/** `visit` is empty for the run's own. */
	static of(run: Run, visit: string): Checkout {
		return new Checkout(run, visit === "" ? WHOLE_RUN : nameOfVisit(visit));
	}

	static async allOf(run: Run): Promise<Checkout[]> {
		const folder = join(run.dir, "worktrees");
		const files = existsSync(folder) ? await readdir(folder) : [];
		return files
			.filter((file) => file.endsWith(".json"))
			.map((file) => new Checkout(run, file.slice(0, -".json".length)));
	}

	/**
	 * Leaves a worktree that is there as it is. One that has gone is made again from what was kept of it, and one that
	 * has landed starts afresh.
	 */
	async open(root: string, origin: () => Promise<Origin>): Promise<Place> {
		return (await this.place()) ?? inTurn(this.path, async () => (await this.place()) ?? this.#make(root, origin));
	}

	async #make(root: string, origin: () => Promise<Origin>): Promise<Place> {
		const old = await this.papers();
		if (old?.landed) await this.discard();
		const papers = { ...(old && !old.landed ? old : await origin()), root, gitDir: undefined };
		await this.#write(papers);
		await rm(this.path, { recursive: true, force: true });
		const kept = await idOf({ cwd: root }, this.ref);
		const head = kept ?? papers.head ?? papers.base;
		await worktreeCommand(root, "add", "--force", "--force", "--detach", "--no-checkout", this.path, head);
		const place = { cwd: this.path, gitDir: await git({ cwd: this.path }, "rev-parse", "--absolute-git-dir") };
		await git(place, "read-tree", "--reset", "-u", kept ?? papers.base);
		await this.#write({ ...papers, gitDir: place.gitDir });
		return place;
	}

	/** Puts the worktree's commits and files on the ref. What an earlier attempt put there stays in its history. */
	keep(): Promise<Kept | undefined> {
		return inTurn(this.path, async () => {
			const place = await this.place();
			if (!place) return undefined;
			const { base } = (await this.papers()) as Papers;
			const commit = await snapshot(place, `Keep the work of ${this.#name}`, [base, await idOf(place, this.ref)]);
			const strays = await this.#keepStrays(place, commit);
			if (commit === base && !strays.moved && !strays.ignored) return undefined;
			await git(place, "update-ref", this.ref, commit);
			const changed = await git(place, "diff-tree", "-r", "--name-only", "-z", base, commit);
			const kept = { ref: this.ref, commit, files: changed.split("\0").length - 1, ...strays };
			return this.#name === WHOLE_RUN ? { ...kept, base } : kept;
		});
	}

	async #keepStrays(place: Place, commit: string): Promise<Pick<Kept, "moved" | "ignored">> {
		const [visited, earlier, paths] = await Promise.all([
			wanderings(place),
			idOf(place, this.#movedRef),
			ignoredIn(place),
		]);
		if (paths.length === 0 && existsSync(this.#ignoredDir)) paths.push(...(await readdir(this.#ignoredDir)));
		if (visited) {
			const tree = (await idOf(place, `${commit}^{tree}`)) as string;
			const all = await descendant(place, tree, `Keep every commit of ${this.#name}`, [commit, earlier, ...visited]);
			await git(place, "update-ref", this.#movedRef, all);
		}
		return {
			...((visited || earlier) && { moved: this.#movedRef }),
			...(paths.length > 0 && { ignored: { dir: this.#ignoredDir, paths: paths.slice(0, MOST_NAMED) } }),
		};
	}

	/** After `keep`: throws if there are repositories inside the worktree, whose files the ref cannot hold. */
	async checkKept(): Promise<void> {
		const place = await this.place();
		if (!place) return;
		const commit = (await idOf(place, this.ref)) ?? ((await this.papers()) as Papers).base;
		const nested = await nestedRepositories(place, commit);
		if (nested.length > 0) throw new Error(`it holds other repositories: ${nested.join(", ")}`);
	}

	/** Removes the folder, and leaves the ref. */
	async remove(changes: Partial<Papers> = {}): Promise<void> {
		const place = await this.place();
		if (place) await setAside(place, this.#ignoredDir);
		const { root } = await this.amend({ ...changes, gitDir: undefined });
		await rm(this.path, { recursive: true, force: true });
		// Git may have forgotten it already, or the project may be gone. What is left is at most an entry that it prunes.
		await worktreeCommand(root, "remove", "--force", "--force", this.path).catch(() => {});
	}

	/** Removes the folder and the ref of one whose work has landed. */
	async discard(): Promise<void> {
		await this.remove({ landed: true });
		const { root } = (await this.papers()) as Papers;
		await git({ cwd: root }, "update-ref", "-d", this.ref);
	}

	/** Where to run git in it, while it is whole. */
	async place(): Promise<Place | undefined> {
		const gitDir = (await this.papers())?.gitDir;
		return gitDir && existsSync(this.path) ? { cwd: this.path, gitDir } : undefined;
	}

	/** There are none until it is first opened. */
	async papers(): Promise<Papers | undefined> {
		const file = `${this.path}.json`;
		return existsSync(file) ? JSON.parse(await readFile(file, "utf8")) : undefined;
	}

	async amend(changes: Partial<Papers>): Promise<Papers> {
		const papers = { ...((await this.papers()) as Papers), ...changes };
		await this.#write(papers);
		return papers;
	}

	async #write(papers: Papers): Promise<void> {
		await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
		await writeFile(`${this.path}.tmp`, JSON.stringify(papers), { flush: true });
		await rename(`${this.path}.tmp`, `${this.path}.json`);
	}
}

/** One at a time: each reads the entries of all worktrees, and fails on one that is half written. */
function worktreeCommand(root: string, ...args: string[]): Promise<string> {
	return inTurn("git worktree", () => git({ cwd: root }, "worktree", ...args));
}
