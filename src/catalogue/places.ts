import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** Where a project keeps its graphs, from its root. */
export const PROJECT_FOLDERS: readonly string[] = [join(".pi", "graphs"), join(".pi", "flows")];

/** Pi's own folder, worked out without importing Pi. It is never cached, since Pi's `--agent-dir` sets it late. */
export function agentDir(): string {
	return absolute(process.env.PI_CODING_AGENT_DIR || join("~", ".pi", "agent"));
}

/** Where runs and remembered confirmations are kept. */
export function graphlogHome(): string {
	return absolute(process.env.GRAPHLOG_HOME || join(agentDir(), "graphlog"));
}

/** The folder that identifies a project. It is a real path, so a project is the same through any link to it. */
export function projectRoot(cwd: string): string {
	return nearestHolding(cwd, [...PROJECT_FOLDERS, ".git"]) ?? realPath(cwd);
}

/** The real path of `cwd`, or of its nearest ancestor, that holds any of `names`. */
export function nearestHolding(cwd: string, names: readonly string[]): string | undefined {
	for (let folder = realPath(cwd); ; folder = dirname(folder)) {
		if (names.some((name) => existsSync(join(folder, name)))) return folder;
		if (dirname(folder) === folder) return undefined;
	}
}

/** With a leading `~` expanded, as no shell has done that for a variable or a command typed in Pi. */
export function absolute(path: string, cwd = "."): string {
	return /^~(?:$|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : resolve(cwd, path);
}

/** With links resolved, as far down as it exists. */
export function realPath(path: string): string {
	try {
		return realpathSync.native(path);
	} catch {
		const whole = resolve(path);
		return dirname(whole) === whole ? whole : join(realPath(dirname(whole)), basename(whole));
	}
}

export function isInside(path: string, folder: string): boolean {
	const inner = relative(folder, path);
	return inner.split(sep)[0] !== ".." && !isAbsolute(inner);
}
