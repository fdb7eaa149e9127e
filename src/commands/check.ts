import type { Listing } from "../catalogue/graphs.ts";
import { boundOf } from "../plan/bounds.ts";
import type { Front, Report } from "./command.ts";
import { trustedGraph } from "./consent.ts";
import type { CatalogueArgs } from "./graph.ts";
import { catalogue } from "./list.ts";
import { boundData, worstCaseText } from "./text/bound.ts";
import { diagnosticLine, errorsIn, verdictText } from "./text/diagnostics.ts";

export async function check({ graph, ...args }: CatalogueArgs & { graph?: string }, front: Front): Promise<Report> {
	const listing =
		graph === undefined
			? await catalogue(args, front)
			: { graphs: [await trustedGraph({ ...args, graph }, front)], diagnostics: [] };
	return checkReport(listing, front, graph !== undefined);
}

export function checkReport(listing: Listing, front: Front, isNamed = true): Report {
	const diagnostics = [...listing.diagnostics, ...listing.graphs.flatMap(({ compiled }) => compiled.diagnostics)];
	const ok = errorsIn(diagnostics).length === 0;
	const graphs = listing.graphs.map(({ name, compiled }) => ({
		name,
		verdict: verdictText(name, compiled.diagnostics),
		bound: compiled.plan && boundOf(compiled.plan),
	}));
	const text = (): string =>
		[
			...diagnostics.map((each) => diagnosticLine(each, front.cwd)),
			...graphs.map(({ verdict, bound }) => (bound ? `${verdict} Worst case: ${worstCaseText(bound)}` : verdict)),
		].join("\n");
	const bounds = isNamed
		? boundData(graphs[0]?.bound)
		: { graphs: graphs.map(({ name, bound }) => ({ name, ...boundData(bound) })) };
	return { data: { ok, diagnostics, ...bounds }, text, exitCode: ok ? 0 : 2 };
}
