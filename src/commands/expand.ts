import { checkReport } from "./check.ts";
import type { Front, Report } from "./command.ts";
import { trustedGraph } from "./consent.ts";
import type { GraphArgs } from "./graph.ts";
import { diagnosticLine } from "./text/diagnostics.ts";

/** A graph that is broken, or is in long form already, has nothing to expand and is only checked. */
export async function expand(args: GraphArgs, front: Front): Promise<Report> {
	const entry = await trustedGraph(args, front);
	const { expanded, diagnostics } = entry.compiled;
	if (expanded === undefined) return checkReport({ graphs: [entry], diagnostics: [] }, front);
	for (const warning of diagnostics) front.progress(diagnosticLine(warning, front.cwd));
	return { data: expanded, text: () => JSON.stringify(expanded, null, 2) };
}
