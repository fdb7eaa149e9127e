import type { Reader } from "../formats/compile-with.ts";
import type { Compiled, Diagnostic, Source } from "../formats/diagnostic.ts";
import { formatOf, graphName, stemOf } from "../formats/recognise.ts";
import { faultOf, quoted } from "../formats/report.ts";
import { readSource } from "./files.ts";

/** `path` is a file that a person named, wherever it lies. `inline` is text that is in no file. */
export type Level = "shipped" | "user" | "project" | "path" | "inline";

/** A file that has been read and not yet checked. With a `fault` it could not be, and its text is empty. */
export type GraphFile = {
	name: string;
	level: Level;
	source: Source;
	fault?: string;
	/** It lies in a `pipelines` folder, whose format is not read. */
	isPipeline?: true;
	/** Another file of its level that has its name. Between two, neither is chosen. */
	rival?: string;
	/** For a graph that was built in code: what gives its plan, in place of its text. */
	read?: Reader;
};

export type Entry = {
	name: string;
	level: Level;
	source: Source;
	compiled: Compiled;
	/** The file that the name would mean without this one. */
	hides?: { level: Level; path: string };
	/** It is the project's, or names something that is, and no typed path stands for consent to that. */
	needsTrust: boolean;
	/** It names a template that was not found. */
	lacksTemplate: boolean;
	/** The file is a program, which has not been run. This compiles the graph that it builds. */
	build?: (read: Reader) => Promise<Entry>;
};

export function readGraphFile(path: string, level: Level): GraphFile {
	const { source, fault } = readSource(path);
	return { ...graphFileOf(source, level), fault };
}

/** A file that gives no name goes by its own, so that it can be listed and checked. */
export function graphFileOf(source: Source, level: Level): GraphFile {
	return { name: graphName(source) ?? stemOf(source.path), level, source };
}

/** Notes that are kept among the graphs, such as a README. */
export function isProse({ source, fault }: GraphFile): boolean {
	return fault === undefined && formatOf(source) === "prose";
}

/** What compiling the file's text gave, with the faults that the file has whatever its text. */
export function withFileFaults(file: GraphFile, compiled: Compiled): Compiled {
	const {
		name,
		source: { path },
		fault,
		rival,
	} = file;
	if (file.isPipeline) {
		const message = 'Pipelines are not read. Write this as a flow, in the "flows" folder beside this one.';
		return { diagnostics: [faultOf(path, "pipeline-format-removed", message)] };
	}
	if (fault) return { diagnostics: [faultOf(path, "GRAPH_FILE", fault)] };
	if (!rival) return compiled;
	const message = `${path} and ${rival} are both named ${quoted(name)}. Rename or remove one.`;
	const diagnostics = [faultOf(path, "DUPLICATE_GRAPH_NAME", message), ...compiled.diagnostics];
	return { ...compiled, plan: undefined, diagnostics };
}

export function untrustedText(path: string): string {
	return `${path} belongs to a project that is not trusted.`;
}

export function passedOver(name: string, barred: string, used: string): Diagnostic {
	const message = `The project is not trusted, so ${quoted(name)} is ${used}, not this file.`;
	return faultOf(barred, "PROJECT_GRAPH_UNTRUSTED", message);
}
