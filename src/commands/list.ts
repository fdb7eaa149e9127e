import { type Entry, type Listing, listGraphs } from "../catalogue/graphs.ts";
import type { Front, Report } from "./command.ts";
import { askPi, trustIn } from "./consent.ts";
import { type CatalogueArgs, scopeOf } from "./graph.ts";
import { diagnosticLine, errorsIn } from "./text/diagnostics.ts";
import { columns, oneLine } from "./text/layout.ts";

/** No graph is taken for broken over a template that only Pi can find. */
export async function catalogue(args: CatalogueArgs, front: Front): Promise<Listing> {
	const place = { cwd: front.cwd, scope: scopeOf(args), trusted: trustIn(front.cwd, args, front) === "trusted" };
	const listing = await listGraphs({ ...place, templates: front.pi?.templates });
	const isSettled = front.pi?.templates || !listing.graphs.some((entry) => entry.lacksTemplate);
	return isSettled ? listing : listGraphs({ ...place, templates: await askPi(args, front) });
}

export async function list(args: CatalogueArgs, front: Front): Promise<Report> {
	const { graphs, diagnostics } = await catalogue(args, front);
	for (const diagnostic of diagnostics) front.progress(diagnosticLine(diagnostic, front.cwd));
	const text = (): string => {
		const heads = columns(graphs.map(({ name, level }) => [oneLine(name), level, "·"]));
		const lines = graphs.flatMap(({ compiled }, index) => {
			const head = (heads[index] as string).slice(0, -1);
			const about = compiled.plan
				? oneLine(compiled.description ?? "", Math.max(40, front.columns - head.length))
				: "broken";
			return [
				(head + about).trimEnd(),
				...errorsIn(compiled.diagnostics).map((each) => `  ${diagnosticLine(each, front.cwd)}`),
			];
		});
		return lines.join("\n") || "There are no graphs.";
	};
	return { data: graphs.map(dataOf), text };
}

function dataOf({ name, level, source, hides, compiled: { plan, description, diagnostics } }: Entry): object {
	return {
		name,
		source: level,
		file: source.path,
		description,
		hides: hides?.path,
		ok: plan !== undefined,
		diagnostics,
	};
}
