import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Kept } from "../../engine/events.ts";
import { git, idOf, type Place } from "./git.ts";
import { nestedRepositories, snapshot } from "./snapshot.ts";

/** Stored beside the worktree's folder, and for longer. `gitDir` is there only while the folder is a whole checkout. */
type Papers = { root: string; base: string; gitDir?: string };

export type Run = { dir: string; runId: string };

/** One visit's worktree. A crash between any two steps leaves it in a state from which `open` and `keep` go on. */
export class Checkout {
	readonly path: string;
	readonly ref: string;
	readonly #name: string;

	constructor({ dir, runId }: Run, name: string) {
		this.path = join(dir, "worktrees", name);
		this.ref = `refs/graphlog/${runId}/${name}`;
		this.#name = name;
	}

	static async allOf(run: Run): Promise<Checkout[]> {
		const folder = join(run.dir, "worktrees");
		const files = existsSync(folder) ? await readdir(folder) : [];
		return files
			.filter((file) => file.endsWith(".json"))
			.map((file) => new Checkout(run, file.slice(0, -".json".length)));
	}

	/** Leaves a worktree that is there as it is. One that has gone is made again from what was kept of it. */
	async open(root: string, firstBase: () => Promise<string>): Promise<void> {
		const papers = await this.#read();
		if (papers?.gitDir && existsSync(this.path)) return;
		const base = papers?.base ?? (await firstBase());
		await this.#write({ root, base });
		await rm(this.path, { recursive: true, force: true });
		const start = (await idOf({ cwd: root }, this.ref)) ?? base;
		await worktreeCommand(root, "add", "--force", "--force", "--detach", "--no-checkout", this.path, start);
		const gitDir = await git({ cwd: this.path }, "rev-parse", "--absolute-git-dir");
		await git({ cwd: this.path, gitDir }, "read-tree", "--reset", "-u", "HEAD");
		await this.#write({ root, base, gitDir });
	}

	/** Puts the worktree's commits and files on the ref. What an earlier attempt put there stays in its history. */
	async keep(): Promise<Kept | undefined> {
		const whole = await this.#whole();
		if (!whole) return undefined;
		const { place, base } = whole;
		const commit = await snapshot(place, `Keep the work of ${this.#name}`, [base, await idOf(place, this.ref)]);
		if (commit === base) return undefined;
		await git(place, "update-ref", this.ref, commit);
		const changed = await git(place, "diff-tree", "-r", "--name-only", "-z", base, commit);
		return { ref: this.ref, commit, files: changed.split("\0").length - 1 };
	}

	/** After `keep`: the repositories inside the worktree, whose files the ref cannot hold. */
	async unkept(): Promise<string[]> {
		const whole = await this.#whole();
		return whole ? nestedRepositories(whole.place, (await idOf(whole.place, this.ref)) ?? whole.base) : [];
	}

	async remove(): Promise<void> {
		const { gitDir, ...papers } = (await this.#read()) as Papers;
		await this.#write(papers);
		await rm(this.path, { recursive: true, force: true });
		// Git may have forgotten it already, or the project may be gone. What is left is at most an entry that it prunes.
		await worktreeCommand(papers.root, "remove", "--force", "--force", this.path).catch(() => {});
	}

	async #whole(): Promise<{ place: Place; base: string } | undefined> {
		const papers = await this.#read();
		if (!papers?.gitDir || !existsSync(this.path)) return undefined;
		return { place: { cwd: this.path, gitDir: papers.gitDir }, base: papers.base };
	}

	async #read(): Promise<Papers | undefined> {
		const file = `${this.path}.json`;
		return existsSync(file) ? JSON.parse(await readFile(file, "utf8")) : undefined;
	}

	async #write(papers: Papers): Promise<void> {
		await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
		await writeFile(`${this.path}.tmp`, JSON.stringify(papers), { flush: true });
		await rename(`${this.path}.tmp`, `${this.path}.json`);
	}
}

let lastCommand: Promise<unknown> = Promise.resolve();

/** One at a time: each reads the entries of all worktrees, and fails on one that is half written. */
function worktreeCommand(root: string, ...args: string[]): Promise<string> {
	const command = lastCommand.then(() => git({ cwd: root }, "worktree", ...args));
	lastCommand = command.catch(() => {});
	return command;
}
