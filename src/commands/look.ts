import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_FOLDERS, projectRoot } from "../catalogue/places.ts";

const MAX_FOLDERS = 200;
const PASSED_OVER = /^(?:\.(?!pi$)|node_modules$)/;

/** Whether a file's name matches, in the project's shallowest folders. It opens no file and follows no link. */
export function projectHolds(cwd: string, name: RegExp): boolean {
	const root = projectRoot(cwd);
	const folders = new Set([cwd, root, ...PROJECT_FOLDERS.map((folder) => join(root, folder))]);
	for (const folder of folders) {
		for (const entry of entriesOf(folder)) {
			if (!entry.isDirectory()) {
				if (name.test(entry.name)) return true;
			} else if (folders.size < MAX_FOLDERS && !PASSED_OVER.test(entry.name)) folders.add(join(folder, entry.name));
		}
	}
	return false;
}

function entriesOf(folder: string): Dirent[] {
	try {
		return readdirSync(folder, { withFileTypes: true });
	} catch {
		return [];
	}
}
