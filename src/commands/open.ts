import type { Entry } from "../catalogue/graphs.ts";
import { type Format, formatOf } from "../formats/recognise.ts";
import type { Front } from "./command.ts";
import { trustedGraph } from "./consent.ts";
import type { GraphArgs } from "./graph.ts";

export type { GraphArgs };
export type Opened = Entry & { format: Format };

/** What `check` finds, as data with the graph's text and plan. */
export async function open(args: GraphArgs, front: Front): Promise<Opened> {
	const entry = await trustedGraph(args, front);
	return { ...entry, format: formatOf(entry.source) };
}
