import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { readAgentFile } from "../catalogue/agent-file.ts";
import { filesIn, isKind } from "../catalogue/files.ts";
import type { Entry } from "../catalogue/graphs.ts";
import { foldersBeside, skillsBeside } from "../catalogue/library.ts";
import { agentDir, nearestHolding, PROJECT_FOLDERS, projectRoot } from "../catalogue/places.ts";
import { graphsOn, SHIPPED_AGENTS, SHIPPED_GRAPHS, shelvesOf } from "../catalogue/shelves.ts";
import { copyOf, SCHEMA_FOLDER } from "../formats/copy.ts";
import { PROGRAM_ENDING, stemOf } from "../formats/recognise.ts";
import { quoted } from "../formats/report.ts";
import { isRefusal, messageOf, Refusal } from "../plan/refusal.ts";
import type { Front, Report } from "./command.ts";
import { trustedGraph, trustIn } from "./consent.ts";
import { planOf } from "./graph.ts";
import { shortPath } from "./text/diagnostics.ts";

type NewArgs = { name: string; from?: string; yes?: boolean };
type NewFile = { path: string; content: string | Buffer };

const NAME = /^[a-z0-9][\w-]{0,63}$/i;
const STARTERS = join(SHIPPED_GRAPHS, "starters");
const SCHEMAS = join(dirname(SHIPPED_GRAPHS), "schemas");

export async function create({ name, from = "small", yes }: NewArgs, front: Front): Promise<Report> {
	const { cwd } = front;
	checkName(name, cwd);
	const original = await trustedGraph({ graph: starterNamed(from, cwd) ?? from, yes }, front);
	planOf(original, front);

	// Where the catalogue already looks: a nearer folder would hide the graphs that are there.
	const folder = join(nearestHolding(cwd, PROJECT_FOLDERS) ?? projectRoot(cwd), ".pi", "graphs");
	const { path, text, schema } = copyOf({ ...original.source, name: original.name }, name, folder);
	if (existsSync(path)) throw taken(path, cwd);
	const files: NewFile[] = [{ path, content: text }, ...agentFiles(original, folder, cwd)];
	if (schema && !existsSync(join(folder, SCHEMA_FOLDER, schema))) {
		files.push({ path: join(folder, SCHEMA_FOLDER, schema), content: readFileSync(join(SCHEMAS, schema)) });
	}
	const hides = graphsOn(shelvesOf(cwd, "user")).find((graph) => graph.name === name && !PROGRAM_ENDING.test(path));
	await writeAll(files, async () => planOf(await trustedGraph({ graph: path, yes }, front), front));

	const written = files.map((file) => file.path);
	const needsPath = PROGRAM_ENDING.test(path) || trustIn(cwd, {}, front) !== "trusted";
	const graph = needsPath ? shortPath(path, cwd).replace(/^.*\s.*$/, quoted) : name;
	const lines = [
		`Made ${shortPath(path, cwd)} from ${original.name}.`,
		...written.slice(1).map((file) => `Added ${shortPath(file, cwd)}.`),
		...(hides ? [`In this project it hides the ${hides.level} graph of that name.`] : []),
		"",
		"Edit it, and then:",
		...[`check ${graph}`, `show ${graph}`, `run ${graph} <text>`].map((line) => `  ${front.prefix} ${line}`),
	];
	return { data: { name, file: path, from: original.source.path, written }, text: () => lines.join("\n") };
}

function checkName(name: string, cwd: string): void {
	if (!NAME.test(name)) {
		const rule = 'up to 64 letters, digits, "-" and "_", with a letter or digit first and no ending';
		throw new Refusal("USAGE", `${quoted(name)} cannot name a graph. Use ${rule}.`);
	}
	const namesake = graphsOn(shelvesOf(cwd, "project")).find((graph) => graph.name === name);
	if (namesake) throw taken(namesake.source.path, cwd);
}

function taken(path: string, cwd: string): Refusal {
	return new Refusal("GRAPH_EXISTS", `${shortPath(path, cwd)} already has that name. Nothing was written.`);
}

/** Starters are for copying, and are not in the catalogue. A graph of the same name that is comes first. */
function starterNamed(name: string, cwd: string): string | undefined {
	const starter = filesIn(STARTERS, /./).paths.find((path) => stemOf(path).replace(/\.graph$/, "") === name);
	return starter && !graphsOn(shelvesOf(cwd, "both")).some((graph) => graph.name === name) ? starter : undefined;
}

/** The definitions that the original finds only because they lie beside it, each with its own folder of skills. */
function agentFiles({ source, compiled }: Entry, folder: string, cwd: string): NewFile[] {
	const near = foldersBeside(join(folder, "graph"));
	const reachable = [...near, SHIPPED_AGENTS, join(agentDir(), "agents")];
	const left = foldersBeside(source.path).filter((each) => !reachable.includes(each));
	const definitions = (compiled.sources ?? []).filter(({ path }) => left.includes(dirname(path)));
	return definitions.flatMap(({ path: definition }) =>
		[definition, ...skillFiles(definition)].flatMap((path) => {
			const content = readFileSync(path);
			const places = near.map((each) => join(each, relative(dirname(definition), path)));
			const rival = places.find((place) => existsSync(place));
			if (!rival) return { path: places[0] as string, content };
			if (content.equals(readFileSync(rival))) return [];
			const problem = `The graph needs ${shortPath(path, cwd)}, and ${shortPath(rival, cwd)} differs from it.`;
			throw new Refusal("GRAPH_EXISTS", `${problem} Rename one. Nothing was written.`);
		}),
	);
}

function skillFiles(definition: string): string[] {
	const folder = skillsBeside({ name: readAgentFile(definition).name, path: definition });
	if (!isKind(folder, "isDirectory")) return [];
	const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
	return paths.filter((path) => isKind(path, "isFile"));
}

/** A graph can be checked only where it will lie, so it is written first, and taken back if `check` refuses it. */
async function writeAll(files: NewFile[], check: () => Promise<unknown>): Promise<void> {
	const made: string[] = [];
	try {
		for (const { path, content } of files) {
			const folder = mkdirSync(dirname(path), { recursive: true });
			if (folder) made.push(folder);
			writeFileSync(path, content, { flag: "wx" });
			made.push(path);
		}
		await check();
	} catch (error) {
		for (const path of made) rmSync(path, { recursive: true, force: true });
		if (!isRefusal(error)) throw new Refusal("UNWRITABLE_FILE", `Nothing was written: ${messageOf(error)}.`);
		throw new Refusal(error.code, `${error.message}\nSo the copy was not kept.`, [], error.details);
	}
}
