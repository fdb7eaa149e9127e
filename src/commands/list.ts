import { type Entry, type Listing, listGraphs } from "../catalogue/graphs.ts";
import { type Format, formatOf } from "../formats/recognise.ts";
import { type Bound, boundOf } from "../plan/bounds.ts";
import { plural } from "../plan/text.ts";
import type { Front, Report } from "./command.ts";
import { askPi, trustIn } from "./consent.ts";
import { type CatalogueArgs, scopeOf } from "./graph.ts";
import { boundData, worstCaseText } from "./text/bound.ts";
import { diagnosticLine, errorsIn } from "./text/diagnostics.ts";
import { columns, oneLine } from "./text/layout.ts";

/** No graph is taken for broken over a template that only Pi can find. */
export async function catalogue(args: CatalogueArgs, front: Front): Promise<Listing> {
	const place = { cwd: front.cwd, scope: scopeOf(args), trusted: trustIn(front.cwd, args, front) === "trusted" };
	const listing = await listGraphs({ ...place, templates: front.pi?.templates });
	const isSettled = front.pi?.templates || !listing.graphs.some((entry) => entry.lacksTemplate);
	return isSettled ? listing : listGraphs({ ...place, templates: await askPi(args, front) });
}

/** A description gets a line of its own when fewer columns than this are left for it. */
const LEAST_ROOM = 40;

type Row = Entry & { bound: Bound | undefined };

/** `format` is for Pi's aliases, which list and count the graphs of one format. */
export async function list(args: CatalogueArgs & { format?: Format }, front: Front): Promise<Report> {
	const { format } = args;
	const { graphs, diagnostics } = await catalogue(args, front);
	for (const diagnostic of diagnostics) front.progress(diagnosticLine(diagnostic, front.cwd));
	const rows = graphs
		.filter(({ source }) => format === undefined || formatOf(source) === format)
		.map((entry): Row => ({ ...entry, bound: entry.compiled.plan && boundOf(entry.compiled.plan) }));
	const text = (): string =>
		[...(format ? [plural(rows.length, format)] : []), ...linesOf(rows, front)].join("\n") || "There are no graphs.";
	return { data: rows.map(dataOf), text };
}

function linesOf(rows: Row[], { columns: width, cwd }: Front): string[] {
	const cells = rows.map(({ name, level, bound }) => [oneLine(name), level, bound ? worstCaseText(bound) : "broken"]);
	const heads = columns(cells);
	const margin = heads.reduce((widest, head) => Math.max(widest, head.length), 0) + 2;
	return rows.flatMap(({ compiled: { plan, description = "", diagnostics } }, index) => {
		const head = heads[index] as string;
		if (!plan) return [head, ...errorsIn(diagnostics).map((each) => `  ${diagnosticLine(each, cwd)}`)];
		if (description.trim() === "") return head;
		if (width - margin >= LEAST_ROOM) return head.padEnd(margin) + oneLine(description, width - margin);
		return [head, `  ${oneLine(description, Math.max(LEAST_ROOM, width - 2))}`];
	});
}

function dataOf({ name, level, source, hides, compiled: { plan, description, diagnostics }, bound }: Row): object {
	return {
		name,
		source: level,
		file: source.path,
		description,
		hides: hides?.path,
		ok: plan !== undefined,
		...boundData(bound),
		diagnostics,
	};
}
