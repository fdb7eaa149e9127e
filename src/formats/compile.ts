import { compileCircuitry } from "./circuitry/compile.ts";
import { compileWith, nowhere, type Reader } from "./compile-with.ts";
import type { Compiled, Source } from "./diagnostic.ts";
import { compileFlow } from "./flow/compile.ts";
import { compileJson } from "./json/compile.ts";
import { compileMarkdown } from "./markdown/compile.ts";
import { type Format, formatOf } from "./recognise.ts";
import type { Surroundings } from "./surroundings.ts";

const READERS: Record<Format, Reader> = {
	json: compileJson,
	markdown: compileMarkdown,
	prose: compileMarkdown,
	circuitry: compileCircuitry,
	flow: compileFlow,
};

/** Checks a graph file and lowers it to a plan. It never throws: whatever is wrong with the text is a diagnostic. */
export function compileGraph(source: Source, surroundings: Surroundings = nowhere()): Compiled {
	return compileWith(READERS[formatOf(source)], source, surroundings);
}
