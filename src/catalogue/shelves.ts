import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Diagnostic } from "../formats/diagnostic.ts";
import { GRAPH_FILE_ENDING, stemOf } from "../formats/recognise.ts";
import { faultOf } from "../formats/report.ts";
import { filesIn } from "./files.ts";
import { type GraphFile, isProse, type Level, readGraphFile } from "./graph-file.ts";
import { agentDir, nearestHolding, PROJECT_FOLDERS } from "./places.ts";

export const SHIPPED_GRAPHS: string = fileURLToPath(new URL("../../graphs", import.meta.url));
export const SHIPPED_AGENTS: string = join(SHIPPED_GRAPHS, "agents");

/** The shipped graphs count as the user's. */
export type Scope = "user" | "project" | "both";

/** One level of the catalogue: its graphs by name, its other Markdown, and the folders that could not be read. */
export type Shelf = {
	level: Level;
	graphs: Map<string, GraphFile[]>;
	prose: GraphFile[];
	/** They are listed with their fault, and hide no graph. */
	pipelines: GraphFile[];
	faults: Diagnostic[];
};

/** What a name means. `barred` would have been chosen if the project were trusted. */
export type Choice = { found?: GraphFile; hidden?: GraphFile; barred?: GraphFile; fault?: Diagnostic };

/** Highest first. */
export function shelvesOf(cwd: string, scope: Scope): Shelf[] {
	const project = scope === "user" ? undefined : nearestHolding(cwd, PROJECT_FOLDERS);
	const shelves = project ? [shelfOf("project", ...PROJECT_FOLDERS.map((folder) => join(project, folder)))] : [];
	if (scope === "project") return shelves;
	const user = shelfOf("user", join(agentDir(), "graphs"), join(agentDir(), "flows"));
	return [...shelves, user, shelfOf("shipped", SHIPPED_GRAPHS)];
}

export function openShelves(shelves: Shelf[], trusted: boolean): Shelf[] {
	return shelves.filter(({ level }) => trusted || level !== "project");
}

export function graphsOn(shelves: Shelf[]): GraphFile[] {
	return shelves.flatMap(({ graphs }) => [...graphs.values()].flat());
}

export function choose(name: string, shelves: Shelf[], trusted: boolean): Choice {
	const open = openShelves(shelves, trusted);
	const named = (among: Shelf[]): GraphFile[] => among.flatMap(({ graphs }) => graphs.get(name)?.[0] ?? []);
	const [found, hidden] = named(open);
	const [barred] = named(shelves.filter((shelf) => !open.includes(shelf)));
	// A folder that cannot be read may hold the graph that is meant, so none below it is used.
	const fault = open.find(({ level, faults }) => faults.length > 0 || level === found?.level)?.faults[0];
	return fault ? { fault } : { found, hidden, barred };
}

function shelfOf(level: Level, ...folders: string[]): Shelf {
	const faults: Diagnostic[] = [];
	const files = folders.flatMap((folder) => {
		const { paths, fault } = filesIn(folder, GRAPH_FILE_ENDING);
		if (fault) faults.push(faultOf(folder, "GRAPH_DIR_READ", fault));
		return paths.map((path) => readGraphFile(path, level));
	});
	const { prose = [], graph = [] } = Object.groupBy(files, (file) => (isProse(file) ? "prose" : "graph"));
	const graphs = Map.groupBy(graph, ({ name }) => name);
	for (const peers of graphs.values()) {
		for (const file of peers) file.rival = peers.find((peer) => peer !== file)?.source.path;
	}
	const pipelines = folders
		.filter((folder) => basename(folder) === "flows")
		.flatMap((folder) => filesIn(join(dirname(folder), "pipelines"), /./).paths)
		.map((path): GraphFile => ({ name: stemOf(path), level, source: { path, text: "" }, isPipeline: true }));
	return { level, graphs, prose, pipelines, faults };
}
