import type { Listing } from "../catalogue/graphs.ts";
import type { Front, Report } from "./command.ts";
import { trustedGraph } from "./consent.ts";
import type { CatalogueArgs } from "./graph.ts";
import { catalogue } from "./list.ts";
import { diagnosticLine, errorsIn, verdictText } from "./text/diagnostics.ts";

export async function check({ graph, ...args }: CatalogueArgs & { graph?: string }, front: Front): Promise<Report> {
	const listing =
		graph === undefined
			? await catalogue(args, front)
			: { graphs: [await trustedGraph({ ...args, graph }, front)], diagnostics: [] };
	return checkReport(listing, front);
}

export function checkReport(listing: Listing, front: Front): Report {
	const diagnostics = [...listing.diagnostics, ...listing.graphs.flatMap(({ compiled }) => compiled.diagnostics)];
	const ok = errorsIn(diagnostics).length === 0;
	const text = (): string =>
		[
			...diagnostics.map((each) => diagnosticLine(each, front.cwd)),
			...listing.graphs.map(({ name, compiled }) => verdictText(name, compiled.diagnostics)),
		].join("\n");
	return { data: { ok, diagnostics }, text, exitCode: ok ? 0 : 2 };
}
