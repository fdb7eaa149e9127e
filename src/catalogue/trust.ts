import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Source } from "../formats/diagnostic.ts";
import { isObject, type JsonObject } from "../plan/json.ts";
import { messageOf, Refusal } from "../plan/refusal.ts";
import { agentDir, graphlogHome, nearestHolding, PROJECT_FOLDERS, projectRoot, realPath } from "./places.ts";

/** "denied" is a "no" that was saved in Pi. With "undecided", a person may be asked. */
export type Trust = "trusted" | "denied" | "undecided";

/** What a person can approve of one version of a file: that it comes from the project, or that its agents change files. */
export type Confirmation = "projectFile" | "mutations";

/** A "no" in Pi outweighs a confirmation here, whichever came first. */
export function projectTrust(cwd: string): Trust {
	const saved = savedInPi();
	const folders = trustFolders(cwd);
	if ([realPath(cwd), ...folders].some((folder) => decisionOn(folder, saved) === false)) return "denied";
	const isTrusted = (folder: string): boolean => decisionOn(folder, saved) ?? existsSync(markOf("project", folder));
	return folders.every(isTrusted) ? "trusted" : "undecided";
}

/**
 * The folders that trusting the project means, for a question to name. There are two where the graphs lie above
 * the repository: trust in either says nothing of who wrote the other.
 */
export function trustFolders(cwd: string): string[] {
	const root = projectRoot(cwd);
	return [...new Set([root, nearestHolding(cwd, PROJECT_FOLDERS) ?? root])];
}

export function rememberTrust(cwd: string): void {
	for (const folder of trustFolders(cwd)) remember("project", folder);
}

export function isConfirmed({ path, text }: Source, what: Confirmation): boolean {
	return existsSync(markOf(what, realPath(path), text));
}

export function rememberConfirmed({ path, text }: Source, what: Confirmation): void {
	remember(what, realPath(path), text);
}

/** Each approval is a file of its own, whose existence is the whole fact, so processes cannot undo one another's. */
function markOf(what: string, path: string, text = ""): string {
	const hash = createHash("sha256").update(`${what}\0${path}\0`).update(text).digest("hex");
	return join(graphlogHome(), "trust", hash);
}

function remember(what: string, path: string, text?: string): void {
	const mark = markOf(what, path, text);
	try {
		mkdirSync(dirname(mark), { recursive: true, mode: 0o700 });
		// The content is for a person who wants to find an approval and take it back.
		writeFileSync(mark, `${what} ${path}\n`, { mode: 0o600 });
	} catch (error) {
		throw new Refusal("TRUST_STORE", `The confirmation cannot be saved: ${messageOf(error)}.`);
	}
}

/** Pi's decisions by folder. They are read here, because importing Pi takes half a second; a test holds the two together. */
function savedInPi(): JsonObject {
	const path = join(agentDir(), "trust.json");
	try {
		const saved: unknown = existsSync(path) ? JSON.parse(new TextDecoder().decode(readFileSync(path))) : {};
		if (isObject(saved) && Object.values(saved).every((value) => value === null || typeof value === "boolean"))
			return saved;
		throw new Error("it must map folders to true, false or null");
	} catch (error) {
		throw new Refusal("TRUST_STORE", `Pi's trust decisions in ${path} cannot be read: ${messageOf(error)}.`);
	}
}

/** As in Pi, the decision on the nearest folder that has one. */
function decisionOn(folder: string, saved: JsonObject): boolean | undefined {
	const key =
		process.platform === "win32"
			? Object.keys(saved).find((each) => each.toLowerCase() === folder.toLowerCase())
			: folder;
	const decision = saved[key ?? folder];
	if (typeof decision === "boolean") return decision;
	return dirname(folder) === folder ? undefined : decisionOn(dirname(folder), saved);
}
