import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { compileAlone } from "../formats/compile-with.ts";
import { type Diagnostic, isError, type Source } from "../formats/diagnostic.ts";
import { GRAPH_FILE_ENDING, PROGRAM_ENDING, stemOf } from "../formats/recognise.ts";
import { faultOf, quoted } from "../formats/report.ts";
import { didYouMean } from "../plan/nearest.ts";
import { Refusal } from "../plan/refusal.ts";
import { plural } from "../plan/text.ts";
import type { Site } from "./compilation.ts";
import { isKind } from "./files.ts";
import {
	type Entry,
	type GraphFile,
	graphFileOf,
	passedOver,
	readGraphFile,
	untrustedText,
	withFileFaults,
} from "./graph-file.ts";
import type { TemplatePath } from "./library.ts";
import { absolute, isInside, projectRoot, realPath } from "./places.ts";
import { choose, graphsOn, openShelves, type Scope, shelvesOf } from "./shelves.ts";

export type { Entry, Level } from "./graph-file.ts";
export type { TemplatePath } from "./library.ts";
export { type Scope, SHIPPED_GRAPHS } from "./shelves.ts";

/** `diagnostics` has the faults that belong to no listed graph: those of folders, and of files that others hide. */
export type Listing = { graphs: Entry[]; diagnostics: Diagnostic[] };

/** `templates` are those that Pi knows of, which may come from its settings and packages. */
type Place = { cwd: string; scope?: Scope; templates?: TemplatePath[] };

export type Lookup = Place & {
	/** Where a file that is named by its path may lie. A model gets "project". */
	paths: "anywhere" | "project";
	/** With `false`, the project's files are passed over. Otherwise the caller must see to an entry that `needsTrust`. */
	trusted?: boolean;
};

/** The graphs by name. No graph of an untrusted project is compiled. */
export async function listGraphs({
	cwd,
	scope = "both",
	templates,
	trusted,
}: Place & { trusted: boolean }): Promise<Listing> {
	const shelves = shelvesOf(cwd, scope);
	const site = { cwd, shelves: () => shelves, templates, trusted, confined: false };
	const graphs: Entry[] = [];
	const diagnostics: Diagnostic[] = [];
	const above = new Map<string, Entry[]>();
	for (const shelf of shelves) {
		diagnostics.push(...shelf.faults);
		if (shelf.level === "project" && !trusted) {
			const files = graphsOn([shelf]);
			const message = `The project is not trusted, so this leaves out ${plural(files.length, "graph file")}.`;
			if (files[0]) diagnostics.push(faultOf(dirname(files[0].source.path), "PROJECT_GRAPH_UNTRUSTED", message));
			continue;
		}
		for (const file of shelf.pipelines) graphs.push(await entryOf(file, site));
		for (const [name, files] of shelf.graphs) {
			const entries = await Promise.all(files.map((file) => entryOf(file, site)));
			const winners = above.get(name);
			if (!winners) {
				above.set(name, entries);
				graphs.push(...entries);
				continue;
			}
			for (const winner of winners) winner.hides ??= whereIs(files[0]);
			for (const { compiled } of entries) diagnostics.push(...compiled.diagnostics.filter(isError));
		}
	}
	return { graphs: graphs.sort((left, right) => left.name.localeCompare(right.name, "en")), diagnostics };
}

/**
 * Takes a name, a path, or the graph's own text. It compiles only what it finds and what that names. A broken graph is
 * found like any other, with its faults and no plan.
 */
export async function findGraph(graph: string | Source, lookup: Lookup): Promise<Entry> {
	const { cwd, scope = "both", templates, paths, trusted = true } = lookup;
	const site = { cwd, shelves: () => shelvesOf(cwd, scope), templates, trusted, confined: paths === "project" };
	if (typeof graph !== "string") return entryOf(graphFileOf(graph, "inline"), site);
	if (/[/\\]/.test(graph) || GRAPH_FILE_ENDING.test(graph) || PROGRAM_ENDING.test(graph))
		return entryOf(atPath(graph, lookup), site);

	const all = site.shelves();
	site.shelves = () => all;
	const { found, hidden, barred, fault } = choose(graph, all, trusted);
	if (fault) throw new Refusal(fault.code, `${fault.file}: ${fault.message}`);
	if (found) {
		const entry = { ...(await entryOf(found, site)), hides: whereIs(hidden) };
		if (barred) entry.compiled.diagnostics.push(passedOver(graph, barred.source.path, found.source.path));
		return entry;
	}
	if (barred) throw untrusted(barred.source.path);
	const shelves = openShelves(all, trusted);
	// Whoever asks for such a file by name takes it for a graph, and is best told what it lacks.
	const prose = shelves.flatMap((shelf) => [...shelf.prose, ...shelf.pipelines]).find(({ name }) => name === graph);
	if (prose) return entryOf(prose, site);
	if (isKind(absolute(graph, cwd), "isFile")) return entryOf(atPath(graph, lookup), site);
	throw unknown(graph, graphsOn(shelves));
}

/** The readers of other formats, and all that looks up names, are loaded only for a graph that needs them. */
async function entryOf(file: GraphFile, site: Site): Promise<Entry> {
	const { name, level, source } = file;
	if (level !== "inline" && !file.fault && !file.read && PROGRAM_ENDING.test(source.path)) {
		const build: Entry["build"] = (read) => entryOf({ ...file, read }, site);
		return {
			name,
			level,
			source,
			compiled: { diagnostics: [] },
			needsTrust: level === "project",
			lacksTemplate: false,
			build,
		};
	}
	const alone = file.read ? undefined : compileAlone(source);
	if (!alone) return (await import("./compilation.ts")).compileEntry(file, site);
	const compiled = withFileFaults(file, alone);
	return { name, level, source, compiled, needsTrust: level === "project", lacksTemplate: false };
}

function atPath(written: string, { cwd, paths, trusted }: Lookup): GraphFile {
	const path = realPath(absolute(written, realPath(cwd)));
	if (paths === "project") {
		const root = projectRoot(cwd);
		if (!isInside(path, root)) {
			const message = `${written} is outside the project ${root}. Only a person can name such a file.`;
			throw new Refusal("PATH_OUTSIDE_PROJECT", message, ["list"]);
		}
		if (trusted === false) throw untrusted(path);
	}
	if (!existsSync(path)) throw new Refusal("UNKNOWN_GRAPH", `There is no file ${path}.`, ["list"]);
	return readGraphFile(path, paths === "project" ? "project" : "path");
}

function whereIs(file: GraphFile | undefined): Entry["hides"] {
	return file && { level: file.level, path: file.source.path };
}

function untrusted(path: string): Refusal {
	return new Refusal("PROJECT_GRAPH_UNTRUSTED", untrustedText(path));
}

function unknown(name: string, files: GraphFile[]): Refusal {
	const names = files.map((file) => file.name);
	const namesake = files.find(({ source }) => stemOf(source.path) === name);
	const hint = namesake
		? ` The graph in ${namesake.source.path} is named ${quoted(namesake.name)}.`
		: didYouMean(name, names);
	return new Refusal("UNKNOWN_GRAPH", `There is no graph ${quoted(name)}.${hint}`, ["list"]);
}
