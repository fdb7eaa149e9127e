import { existsSync, statSync } from "node:fs";
import { dirname, isAbsolute, parse, relative, sep } from "node:path";
import type { Diagnostic } from "../formats/diagnostic.ts";
import { GRAPH_FILE_ENDING } from "../formats/recognise.ts";
import { faultOf, quoted } from "../formats/report.ts";
import { didYouMean } from "../plan/nearest.ts";
import { Refusal } from "../plan/refusal.ts";
import { plural } from "../plan/text.ts";
import { type Entry, entryOf, type GraphFile, readGraphFile } from "./graph-file.ts";
import { absolute, projectRoot, realPath } from "./places.ts";
import { type Scope, type Shelf, shelvesOf } from "./shelves.ts";

export type { Entry, Level } from "./graph-file.ts";
export { type Scope, SHIPPED_GRAPHS } from "./shelves.ts";

/** `diagnostics` has the faults that belong to no listed graph: those of folders, and of files that others hide. */
export type Listing = { graphs: Entry[]; diagnostics: Diagnostic[] };

export type Lookup = {
	cwd: string;
	scope?: Scope;
	/** Where a file that is named by its path may lie. A model gets "project". */
	paths: "anywhere" | "project";
	/** With `false`, the project's graphs are passed over. Otherwise the caller must see to trust for a "project" entry. */
	trusted?: boolean;
};

/** The graphs by name. Nothing of an untrusted project is opened. */
export function listGraphs({
	cwd,
	scope = "both",
	trusted,
}: {
	cwd: string;
	scope?: Scope;
	trusted: boolean;
}): Listing {
	const graphs: Entry[] = [];
	const diagnostics: Diagnostic[] = [];
	const above = new Map<string, Entry[]>();
	for (const shelf of shelvesOf(cwd, scope)) {
		const [first] = shelf.paths;
		diagnostics.push(...shelf.faults);
		if (shelf.level === "project" && !trusted) {
			const message = `The project is not trusted, so this leaves out ${plural(shelf.paths.length, "graph file")}.`;
			if (first) diagnostics.push(faultOf(dirname(first), "PROJECT_GRAPH_UNTRUSTED", message));
			continue;
		}
		for (const [name, files] of Map.groupBy(filesOn(shelf), (file) => file.name)) {
			const entries = files.map((file) => entryAmong(file, files));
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

/** Compiles only the file that it finds. A broken one is found like any other, with its faults and no plan. */
export function findGraph(nameOrPath: string, lookup: Lookup): Entry {
	if (/[/\\]/.test(nameOrPath) || GRAPH_FILE_ENDING.test(nameOrPath)) return atPath(nameOrPath, lookup);
	const shelves = shelvesOf(lookup.cwd, lookup.scope ?? "both").map((shelf) => ({ ...shelf, files: filesOn(shelf) }));
	const isOpen = ({ level }: Pick<Shelf, "level">): boolean => level !== "project" || lookup.trusted !== false;
	const files = shelves.flatMap((shelf) => shelf.files);
	const named = files.filter(({ name }) => name === nameOrPath);
	const usable = named.filter(isOpen);
	const [found] = usable;
	const barred = named.find((file) => !isOpen(file));

	// A folder that cannot be read may hold the graph that is meant, so none below it is used.
	for (const { level, faults } of shelves.filter(isOpen)) {
		const [fault] = faults;
		if (fault) throw new Refusal(fault.code, `${fault.file}: ${fault.message}`);
		if (level === found?.level) break;
	}
	if (found) {
		const peers = usable.filter(({ level }) => level === found.level);
		const entry = { ...entryAmong(found, peers), hides: whereIs(usable[peers.length]) };
		const message = `The project is not trusted, so ${quoted(found.name)} is ${found.source.path}, not this file.`;
		if (barred) entry.compiled.diagnostics.push(faultOf(barred.source.path, "PROJECT_GRAPH_UNTRUSTED", message));
		return entry;
	}
	if (barred) throw untrusted(barred.source.path);
	if (isFile(absolute(nameOrPath, lookup.cwd))) return atPath(nameOrPath, lookup);
	throw unknown(nameOrPath, files.filter(isOpen));
}

function atPath(written: string, { cwd, paths, trusted }: Lookup): Entry {
	const path = realPath(absolute(written, realPath(cwd)));
	if (paths === "project") {
		const root = projectRoot(cwd);
		const inner = relative(root, path);
		if (inner.split(sep)[0] === ".." || isAbsolute(inner)) {
			const message = `${written} is outside the project ${root}. Only a person can name such a file.`;
			throw new Refusal("PATH_OUTSIDE_PROJECT", message, ["list"]);
		}
		if (trusted === false) throw untrusted(path);
	}
	if (!existsSync(path)) throw new Refusal("UNKNOWN_GRAPH", `There is no file ${path}.`, ["list"]);
	return entryOf(readGraphFile(path, paths === "project" ? "project" : "path"));
}

function filesOn({ paths, level }: Shelf): GraphFile[] {
	return paths.map((path) => readGraphFile(path, level));
}

/** `peers` are the files of its level that have its name. Between two, neither is chosen. */
function entryAmong(file: GraphFile, peers: GraphFile[]): Entry {
	const entry = entryOf(file);
	if (peers.length === 1) return entry;
	const paths = [file, peers[peers[0] === file ? 1 : 0] as GraphFile].map(({ source }) => source.path);
	const message = `${paths.join(" and ")} are both named ${quoted(file.name)}. Rename or remove one.`;
	const diagnostics = [faultOf(file.source.path, "DUPLICATE_GRAPH_NAME", message), ...entry.compiled.diagnostics];
	return { ...entry, compiled: { ...entry.compiled, plan: undefined, diagnostics } };
}

function whereIs(file: GraphFile | undefined): Entry["hides"] {
	return file && { level: file.level, path: file.source.path };
}

function isError({ severity }: Diagnostic): boolean {
	return severity === "error";
}

function isFile(path: string): boolean {
	return existsSync(path) && statSync(path).isFile();
}

function untrusted(path: string): Refusal {
	return new Refusal("PROJECT_GRAPH_UNTRUSTED", `${path} belongs to a project that is not trusted.`);
}

function unknown(name: string, files: GraphFile[]): Refusal {
	const names = files.map((file) => file.name);
	const namesake = files.find(({ source }) => parse(source.path).name === name);
	const hint = namesake
		? ` The graph in ${namesake.source.path} is named ${quoted(namesake.name)}.`
		: didYouMean(name, names);
	return new Refusal("UNKNOWN_GRAPH", `There is no graph ${quoted(name)}.${hint}`, ["list"]);
}
