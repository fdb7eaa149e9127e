import { readFileSync, statSync } from "node:fs";
import { parse } from "node:path";
import { compileGraph, MAX_FILE_BYTES, TOO_LARGE } from "../formats/compile.ts";
import type { Compiled, Source } from "../formats/diagnostic.ts";
import { graphName } from "../formats/recognise.ts";
import { faultOf } from "../formats/report.ts";
import { messageOf } from "../plan/refusal.ts";

/** `path` is a file that a person named, wherever it lies. */
export type Level = "shipped" | "user" | "project" | "path";

/** A file that has been read and not yet checked. With a `fault` it could not be, and its text is empty. */
export type GraphFile = { name: string; level: Level; source: Source; fault?: string };

export type Entry = {
	name: string;
	level: Level;
	source: Source;
	compiled: Compiled;
	/** The file that the name would mean without this one. */
	hides?: { level: Level; path: string };
};

/** A file that gives no name goes by its own, so that it can be listed and checked. */
export function readGraphFile(path: string, level: Level): GraphFile {
	const read = textOf(path);
	const source = { path, text: read.text ?? "" };
	return { name: graphName(source) ?? parse(path).name, level, source, fault: read.fault };
}

export function entryOf({ name, level, source, fault }: GraphFile): Entry {
	const compiled = fault ? { diagnostics: [faultOf(source.path, "GRAPH_FILE", fault)] } : compileGraph(source);
	return { name, level, source, compiled };
}

function textOf(path: string): { text?: string; fault?: string } {
	try {
		const stats = statSync(path);
		// Reading a pipe or a device might never end.
		if (!stats.isFile()) return { fault: stats.isDirectory() ? "This is a folder." : "This is not a regular file." };
		if (stats.size > MAX_FILE_BYTES) return { fault: TOO_LARGE };
		return { text: new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)) };
	} catch (error) {
		const isEncoding = (error as NodeJS.ErrnoException).code === "ERR_ENCODING_INVALID_ENCODED_DATA";
		return {
			fault: isEncoding ? "The file is not UTF-8. Save it as UTF-8." : `The file cannot be read: ${messageOf(error)}.`,
		};
	}
}
