import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../plan/refusal.ts";

/** Why a node cannot work in this folder, if it cannot. */
export function directoryFault(cwd: string): string | undefined {
	try {
		return statSync(cwd).isDirectory() ? undefined : `Its working directory ${cwd} is a file.`;
	} catch (error) {
		const absent = (error as NodeJS.ErrnoException).code === "ENOENT";
		return `Its working directory ${cwd} ${absent ? "does not exist" : `cannot be used: ${messageOf(error)}`}.`;
	}
}

/** The top of the repository or worktree that holds the folder, or outside one, the folder itself. It starts no git. */
export function topOf(cwd: string): string {
	const real = realpathSync(cwd);
	for (let folder = real; ; folder = dirname(folder)) {
		if (existsSync(join(folder, ".git"))) return folder;
		if (folder === dirname(folder)) return real;
	}
}
