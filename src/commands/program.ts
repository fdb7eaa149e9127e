import { createRequire } from "node:module";
import type { Jiti } from "jiti";
import { CACHE } from "../../bin/cache.js";
import type { Entry } from "../catalogue/graphs.ts";
import { type Built, builtOf, functionsOf, readerOf } from "../formats/builder/built.ts";
import type { Functions } from "../formats/builder/lowering.ts";
import type { Diagnostic, Source } from "../formats/diagnostic.ts";
import { withoutMark } from "../formats/recognise.ts";
import { faultOf } from "../formats/report.ts";
import * as library from "../index.ts";
import { messageOf, Refusal } from "../plan/refusal.ts";
import { diagnosticLine } from "./text/diagnostics.ts";

/** A graph that is a program has `functions` once it has been run to build its plan. */
export type Loaded = Entry & { functions?: Functions };

/** Runs the file of an entry that has `build`. The caller has seen to consent. */
export async function loadEntry(entry: Entry): Promise<Loaded> {
	const loaded = await load(entry.source);
	if ("fault" in loaded) return { ...entry, compiled: { diagnostics: [loaded.fault] } };
	const { built } = loaded;
	return { ...(await (entry.build?.(readerOf(built)) ?? entry)), name: built.name, functions: functionsOf(built) };
}

/** The functions of a run, from the text that it recorded. What that text imports is loaded as it is now. */
export async function functionsIn(source: Source, cwd: string): Promise<Functions> {
	const loaded = await load(source);
	if ("built" in loaded) return functionsOf(loaded.built);
	const problem = "The graph that the run recorded no longer loads. Put back what it imports, and resume again.";
	throw new Refusal("INVALID_GRAPH", `${diagnosticLine(loaded.fault, cwd)}\n${problem}`);
}

async function load({ path, text }: Source): Promise<{ built: Built } | { fault: Diagnostic }> {
	// TypeBox takes longer to load than most graphs do.
	const typebox = /["']typebox["']/.test(text) ? { typebox: await import("typebox") } : {};
	const { createJiti } = createRequire(import.meta.url)("jiti");
	const jiti: Jiti = createJiti(path, {
		fsCache: CACHE,
		// Pi lives long, and must see a module that has been edited since the last run.
		moduleCache: false,
		virtualModules: { "pi-graphlog": library, ...typebox },
	});
	try {
		const module = await jiti.evalModule(withoutMark(text), { filename: path, async: true, forceTranspile: true });
		const built = builtOf((module as { default?: unknown }).default);
		if (built) return { built };
		return { fault: faultOf(path, "GRAPH_FILE", 'Its default export must be a graph: export default graph("name")….') };
	} catch (error) {
		return { fault: faultFrom(error, { path, text }) };
	}
}

/** A syntax error has its place in its message. Any other is placed at the innermost line of the file on its stack. */
function faultFrom(error: unknown, { path, text }: Source): Diagnostic {
	const message = messageOf(error);
	const syntax = /^(?:\w+: )?(.*?)\s*\n\s*(.+):(\d+):(\d+)\s*$/s.exec(message);
	if (syntax) {
		const [, cause = "", file = path, line, column] = syntax;
		return { ...faultOf(file, "GRAPH_FILE", cause), line: Number(line), column: Number(column) + 1 };
	}
	const [cause = ""] = message.split("\nRequire stack:");
	const missing = /^Cannot find (?:module|package) '(.+?)'/.exec(cause)?.[1];
	const onStack = (error as Error | undefined)?.stack?.split(`${path}:`)[1];
	const importing = text
		.split("\n")
		.findIndex((line) => [`"${missing}"`, `'${missing}'`].some((name) => line.includes(name)));
	return {
		...faultOf(path, "GRAPH_FILE", cause),
		line: (missing && importing + 1) || Number.parseInt(onStack ?? "", 10) || 1,
	};
}
