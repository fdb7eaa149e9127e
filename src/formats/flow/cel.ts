// biome-ignore lint/style/noRestrictedImports: it loads code, as an import does, and reads nothing else.
import { createRequire } from "node:module";
import type * as Cel from "@marcbachmann/cel-js";

export type Syntax = Cel.ASTNode;

const MAX_CHARACTERS = 4000;

let cel: typeof Cel | undefined;

/** The parser takes 20 ms to load, which only a flow with a condition should pay, and compiling cannot wait for `import()`. */
export function parseCel(text: string): Syntax | { fault: string; start: number } {
	if (text.length > MAX_CHARACTERS)
		return { fault: `A condition takes at most ${MAX_CHARACTERS} characters`, start: 0 };
	cel ??= createRequire(import.meta.url)("@marcbachmann/cel-js") as typeof Cel;
	try {
		return cel.parse(text).ast;
	} catch (error) {
		if (!(error instanceof cel.ParseError)) throw error;
		return { fault: error.summary, start: error.range?.start ?? 0 };
	}
}
