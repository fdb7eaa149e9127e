import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Diagnostic } from "../formats/diagnostic.ts";
import { GRAPH_FILE_ENDING } from "../formats/recognise.ts";
import { faultOf } from "../formats/report.ts";
import { messageOf } from "../plan/refusal.ts";
import type { Level } from "./graph-file.ts";
import { agentDir, nearestHolding, PROJECT_FOLDERS } from "./places.ts";

export const SHIPPED_GRAPHS: string = fileURLToPath(new URL("../../graphs", import.meta.url));

/** The shipped graphs count as the user's. */
export type Scope = "user" | "project" | "both";

/** One level of the catalogue: its graph files, none of them opened yet, and the folders that could not be read. */
export type Shelf = { level: Level; paths: string[]; faults: Diagnostic[] };

/** Highest first. */
export function shelvesOf(cwd: string, scope: Scope): Shelf[] {
	const project = scope === "user" ? undefined : nearestHolding(cwd, PROJECT_FOLDERS);
	const shelves = project ? [shelfOf("project", ...PROJECT_FOLDERS.map((folder) => join(project, folder)))] : [];
	if (scope === "project") return shelves;
	const user = shelfOf("user", join(agentDir(), "graphs"), join(agentDir(), "flows"));
	return [...shelves, user, shelfOf("shipped", SHIPPED_GRAPHS)];
}

function shelfOf(level: Level, ...folders: string[]): Shelf {
	const faults: Diagnostic[] = [];
	const paths = folders.flatMap((folder) => {
		try {
			return graphFilesIn(folder);
		} catch (error) {
			if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
			faults.push(faultOf(folder, "GRAPH_DIR_READ", `The folder cannot be read: ${messageOf(error)}.`));
			return [];
		}
	});
	return { level, paths, faults };
}

/** Hidden files are editors' locks and the like. */
function graphFilesIn(folder: string): string[] {
	return readdirSync(folder, { withFileTypes: true })
		.filter((file) => !file.isDirectory() && !file.name.startsWith(".") && GRAPH_FILE_ENDING.test(file.name))
		.map(({ name }) => join(folder, name))
		.sort();
}
