import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { compileGraph } from "../formats/compile.ts";
import { compileWith } from "../formats/compile-with.ts";
import type { Compiled, Diagnostic } from "../formats/diagnostic.ts";
import { quoted, whyBroken } from "../formats/report.ts";
import type { AgentDefinition, GraphLookup, Lookup, PromptTemplate, SkillDefinition } from "../formats/surroundings.ts";
import { frontmatterOf } from "../formats/yaml.ts";
import { promptOf } from "./agent-file.ts";
import { filesIn, readSource } from "./files.ts";
import { type Entry, type GraphFile, passedOver, untrustedText, withFileFaults } from "./graph-file.ts";
import { type Drawer, foldersBeside, Library, remembered, type TemplatePath } from "./library.ts";
import { isInside, realPath } from "./places.ts";
import { choose, graphsOn, openShelves, type Shelf } from "./shelves.ts";

const MAX_CALL_DEPTH = 32;

/** `trusted` opens the project's files. With `confined`, the graph was not named by a person. */
type Access = { trusted: boolean; confined: boolean };

/** Where graphs are compiled. They share its `library`, which the first of them makes. */
export type Site = Access & { cwd: string; shelves: () => Shelf[]; templates?: TemplatePath[]; library?: Library };

type Miss = Exclude<Lookup<never>, { found: unknown }>;

/** Compiles one graph with all that it names. */
export function compileEntry(file: GraphFile, site: Site): Entry {
	site.library ??= new Library(site.cwd, site.shelves, site.templates);
	const isTyped = file.level === "path";
	const compilation = new Compilation(site.library, { confined: site.confined, trusted: site.trusted || isTyped });
	const compiled = compilation.compile(file);
	return {
		name: file.name,
		level: file.level,
		source: file.source,
		compiled: { ...compiled, diagnostics: [...compiled.diagnostics, ...compilation.warnings.values()] },
		needsTrust: !isTyped && compilation.usesProject,
		lacksTemplate: compilation.lacksTemplate,
	};
}

class Compilation {
	usesProject = false;
	lacksTemplate = false;
	/** Of files other than graphs, each once however many nodes lead to it. */
	readonly warnings = new Map<string, Diagnostic>();
	readonly #library: Library;
	readonly #access: Access;
	readonly #callers: GraphFile[] = [];
	readonly #compiled = new Map<GraphFile, Compiled>();
	/** For each graph on a cycle of calls, the graph that it calls there, and the cycle in words. */
	readonly #cycles = new Map<GraphFile, { callee: string; text: string }>();
	readonly #templates = new Map<string, Lookup<PromptTemplate>>();

	constructor(library: Library, access: Access) {
		this.#library = library;
		this.#access = access;
	}

	compile(file: GraphFile): Compiled {
		this.usesProject ||= file.level === "project";
		const agents = new Map<string, Lookup<AgentDefinition>>();
		this.#callers.push(file);
		const compile = file.read ? compileWith.bind(undefined, file.read) : compileGraph;
		const compiled = compile(file.source, {
			agent: (name) => remembered(agents, name, () => this.#agent(name, file)),
			template: (name) => remembered(this.#templates, name, () => this.#template(name)),
			graph: (name): GraphLookup => {
				const lookup = this.#graph(name);
				const cycle = this.#cycles.get(file);
				return cycle?.callee === name ? { ...lookup, cycle: cycle.text } : lookup;
			},
			file: (path) => this.#file(path, file),
			script: (path) => this.#script(path, file),
			skill: (name, agent) => this.#skill(name, agent),
		});
		this.#callers.pop();
		return withFileFaults(file, compiled);
	}

	#graph(name: string): Lookup<Compiled> {
		const shelves = this.#library.shelves();
		const { found, barred, fault } = choose(name, shelves, this.#access.trusted);
		if (fault) return { fault: `${fault.file}: ${fault.message}` };
		if (!found && barred) return { fault: untrustedText(barred.source.path) };
		if (!found) return { known: graphsOn(openShelves(shelves, this.#access.trusted)).map((file) => file.name) };
		if (barred) this.#warn(passedOver(name, barred.source.path, found.source.path));
		const { source } = found;
		const compiled = this.#compiled.get(found);
		if (compiled) return { found: compiled, source };
		const path = realPath(source.path);
		const start = this.#callers.findIndex((file) => file.level !== "inline" && realPath(file.source.path) === path);
		if (start >= 0) {
			const files = this.#callers.slice(start);
			const text = [...files, found].map((file) => file.name).join(" -> ");
			for (const [index, file] of files.entries())
				this.#cycles.set(file, { callee: files[index + 1]?.name ?? name, text });
			return { fault: `A graph cannot call itself: ${text}.` };
		}
		if (this.#callers.length > MAX_CALL_DEPTH) return { fault: `Calls nest more than ${MAX_CALL_DEPTH} deep here.` };
		return { found: remembered(this.#compiled, found, () => this.compile(found)), source };
	}

	#agent(name: string, graph: GraphFile): Lookup<AgentDefinition> {
		const folders = graph.level === "inline" ? [] : foldersBeside(graph.source.path);
		// Beside a graph at the top of the project lies a folder outside it, which only a typed path consents to.
		const beside = folders.filter((folder) => graph.level !== "project" || this.#library.isProjects(folder));
		const taken = this.#take(name, this.#library.agents(beside), ({ source }) => source.path);
		if (!("thing" in taken)) return taken;
		const { definition, source, diagnostics } = taken.thing;
		if (!definition) return { fault: `The agent ${quoted(name)} is broken: ${whyBroken(diagnostics)}` };
		for (const warning of diagnostics) this.#warn(warning);
		return { found: definition, source };
	}

	#template(name: string): Lookup<PromptTemplate> {
		const taken = this.#take(name, this.#library.templates(), (path) => path);
		this.lacksTemplate ||= "known" in taken;
		if (!("thing" in taken)) return taken;
		const { source, fault } = readSource(taken.thing);
		const text = promptOf(frontmatterOf(source.text)?.body ?? source.text);
		if (text !== "") return { found: { name, text }, source };
		return { fault: `The template ${quoted(name)} is broken: ${source.path}: ${fault ?? "It has no prompt to send."}` };
	}

	#skill(name: string, agent: { name: string; path: string }): Lookup<SkillDefinition> {
		const taken = this.#take(name, this.#library.skills(agent), ({ source }) => source.path);
		if (!("thing" in taken)) return taken;
		const { definition, source, fault } = taken.thing;
		return fault ? { fault: `${source.path}: ${fault}` } : { found: definition, source };
	}

	#script(path: string, graph: GraphFile): Lookup<undefined> {
		const { repository } = this.#library;
		const whole = join(repository, path);
		// That it is absent is said first, since trusting the project would not help.
		const lookup =
			isInside(realPath(whole), repository) && !existsSync(whole) ? besideOf(whole) : this.#file(whole, graph);
		return "known" in lookup ? { known: lookup.known.map((name) => join(dirname(path), name)) } : lookup;
	}

	#file(written: string, graph: GraphFile): Lookup<undefined> {
		const path = realPath(written);
		const { root } = this.#library;
		if (!this.#mayReach(path, graph)) {
			return { fault: `${path} is outside the project ${root}. Only a graph that a person names can use such a file.` };
		}
		if (this.#library.isProjects(path)) {
			if (!this.#access.trusted) return { fault: untrustedText(path) };
			this.usesProject = true;
		}
		if (!existsSync(path)) return besideOf(path);
		const { source, fault } = readSource(path);
		return fault ? { fault: `${path}: ${fault}` } : { found: undefined, source };
	}

	/** The user's own graphs keep the files of their folder, since whoever names one did not choose those. */
	#mayReach(path: string, { level, source }: GraphFile): boolean {
		if ((!this.#access.confined && level !== "inline") || isInside(path, this.#library.root)) return true;
		return (level === "user" || level === "shipped") && isInside(path, dirname(realPath(source.path)));
	}

	/** The highest thing of that name that may be used. No drawer below it is opened. */
	#take<Thing>(name: string, drawers: Drawer<Thing>[], pathOf: (thing: Thing) => string): { thing: Thing } | Miss {
		const mayUse = ({ isProjects }: Drawer<Thing>): boolean => this.#access.trusted || !isProjects;
		let barred: string | undefined;
		for (const drawer of drawers) {
			const { things, fault } = drawer.open();
			const thing = things.get(name);
			if (!mayUse(drawer)) barred ??= thing && pathOf(thing);
			else if (fault) return { fault };
			else if (thing) {
				this.usesProject ||= drawer.isProjects;
				if (barred) this.#warn(passedOver(name, barred, pathOf(thing)));
				return { thing };
			}
		}
		if (barred) return { fault: untrustedText(barred) };
		return { known: drawers.filter(mayUse).flatMap((drawer) => [...drawer.open().things.keys()]) };
	}

	#warn(warning: Diagnostic): void {
		this.warnings.set(`${warning.file}:${warning.line}:${warning.code}`, warning);
	}
}

function besideOf(path: string): Miss {
	return { known: filesIn(dirname(path), /./).paths.map((each) => basename(each)) };
}
