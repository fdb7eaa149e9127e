import { basename, dirname, relative, resolve } from "node:path";
import type { Source } from "../diagnostic.ts";
import { withoutMark } from "../recognise.ts";
import { quoted, Report } from "../report.ts";
import type { Surroundings } from "../surroundings.ts";
import { keyOf } from "../tree.ts";
import { type FileSpec, type Mention, type ResourceSpec, readFile } from "./file-shape.ts";

const MAX_LINK_DEPTH = 64;

/** A resource with the report of the file that defines it. */
export type Resource<Spec = ResourceSpec> = Spec & { id: string; report: Report };

/** Gathers the resources of a file and of all that it links, depth first, each link ahead of the file that names it. */
export class Linker {
	readonly resources = new Map<string, Resource>();
	/** Those of the linked files. */
	readonly reports: Report[] = [];
	/** Whether every file could be read, so that an id which is missing here is defined nowhere. */
	isWhole = true;
	readonly #surroundings: Surroundings;
	readonly #root: Source;
	readonly #loaded = new Set<string>();
	/** The links that lead from the root to the file that is being read. */
	readonly #trail: { report: Report; link: Mention }[] = [];

	constructor(root: Source, surroundings: Surroundings) {
		this.#root = root;
		this.#surroundings = surroundings;
	}

	gather(file: FileSpec, report: Report): void {
		for (const link of file.links ?? []) {
			this.#trail.push({ report, link });
			if (!this.#follow(link, report)) this.isWhole = false;
			this.#trail.pop();
		}
		for (const spec of file.resources ?? []) {
			const id = spec.tree.key;
			const first = this.resources.get(id);
			if (!first) this.resources.set(id, { ...spec, id, report });
			else {
				const message = `${quoted(id)} is already defined at ${this.#place(first.report, keyOf(first.tree))}. Linked files share their ids.`;
				report.add("DUPLICATE_RESOURCE", keyOf(spec.tree), message);
			}
		}
	}

	#follow(link: Mention, from: Report): boolean {
		const source = this.#find(link, from);
		if (!source || this.#closesCycle(source, link, from)) return false;
		if (this.#loaded.has(source.path)) return true;
		this.#loaded.add(source.path);
		const report = new Report({ path: source.path, text: withoutMark(source.text) });
		this.reports.push(report);
		const file = readFile(report);
		if (file) this.gather(file, report);
		return file !== undefined;
	}

	#find({ name, at }: Mention, from: Report): Source | undefined {
		if (/^[a-z][a-z\d+.-]+:\/\//i.test(name)) {
			return from.add("LINK_UNUSABLE", at, `${quoted(name)} is a URL. A link is the path of a file.`);
		}
		if (this.#trail.length > MAX_LINK_DEPTH) {
			return from.add("LINK_UNUSABLE", at, `The links nest deeper than ${MAX_LINK_DEPTH} files.`);
		}
		const path = resolve(dirname(from.source.path), name);
		const found = this.#surroundings.file(path);
		if ("source" in found) return found.source;
		if ("fault" in found) return from.add("LINK_UNUSABLE", at, found.fault);
		const neighbours = found.known.map((each) => basename(each));
		const hint = from.suggest(basename(path), neighbours);
		return from.add("LINK_MISSING", at, `The link ${quoted(name)} leads to ${path}, which does not exist.${hint}`);
	}

	#closesCycle({ path, text }: Source, { name, at }: Mention, from: Report): boolean {
		// The root may have been opened through a symbolic link, and is then known only by its text.
		const start = text === this.#root.text ? 0 : this.#trail.findIndex(({ report }) => report.source.path === path);
		if (start < 0) return false;
		const places = this.#trail.slice(start).map(({ report, link }) => this.#place(report, link.at));
		from.add("LINK_CYCLE", at, `The links go round in a circle: ${[...places, quoted(name)].join(" → ")}.`);
		return true;
	}

	#place(report: Report, at: number): string {
		const { line, column } = report.positionOf(at);
		return `${relative(dirname(this.#root.path), report.source.path)}:${line}:${column}`;
	}
}
