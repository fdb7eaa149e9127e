import { byteLength } from "../plan/text.ts";
import { Borrowings } from "./borrowings.ts";
import { type Compiled, isError, type Lowered, type Source } from "./diagnostic.ts";
import { compileJson } from "./json/compile.ts";
import { formatOf, graphName, withoutMark } from "./recognise.ts";
import { faultOf, MAX_FILE_BYTES, Report, TOO_LARGE } from "./report.ts";
import type { Surroundings } from "./surroundings.ts";

export type Reader = (report: Report, surroundings: Surroundings) => Lowered;

/** All of compiling that is the same in every format. */
export function compileWith(read: Reader, { path, text }: Source, surroundings: Surroundings): Compiled {
	if (byteLength(text) > MAX_FILE_BYTES) return { diagnostics: [faultOf(path, "GRAPH_FILE", TOO_LARGE)] };
	const source = { path, text: withoutMark(text) };
	const report = new Report(source);
	const borrowings = new Borrowings(surroundings);
	const { plan, description, expanded, signature, diagnostics: others = [] } = read(report, borrowings);
	const diagnostics = [...report.diagnostics(), ...others];
	const isSound = plan && !diagnostics.some(isError);
	return {
		plan: isSound ? { ...plan, policy: borrowings.policyOf(plan) } : undefined,
		name: graphName(source),
		description,
		diagnostics,
		expanded: isSound ? expanded : undefined,
		signature,
		sources: borrowings.sources().filter((other) => other.path !== path),
	};
}

/** Surroundings that hold nothing. `onAsk` hears of each lookup. */
export function nowhere(onAsk?: () => void): Surroundings {
	const unknown = (): { known: string[] } => {
		onAsk?.();
		return { known: [] };
	};
	return { agent: unknown, template: unknown, graph: unknown, file: unknown, script: unknown, skill: unknown };
}

/**
 * What `compileGraph` gives for a JSON graph that names nothing outside itself, and `undefined` for any other graph.
 * Loading the YAML parser and the other readers would add a quarter to the time of checking such a one.
 */
export function compileAlone(source: Source): Compiled | undefined {
	if (formatOf(source) !== "json") return undefined;
	let isAlone = true;
	const onAsk = (): void => {
		isAlone = false;
	};
	const compiled = compileWith(compileJson, source, nowhere(onAsk));
	return isAlone ? compiled : undefined;
}
