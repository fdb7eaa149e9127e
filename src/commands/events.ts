import { eachEvent } from "../../projections/project.ts";
import type { Logged } from "../engine/events.ts";
import { readRecords } from "../runtime/reach.ts";
import type { Front, Report } from "./command.ts";
import { locate } from "./locate.ts";
import { oneLine } from "./text/layout.ts";
import { clock } from "./text/units.ts";

type EventsArgs = { run: string; follow?: boolean; bodies?: boolean; json?: boolean };

export async function events({ run, follow, bodies, json }: EventsArgs, front: Front): Promise<Report> {
	const place = await locate(run, front);
	const lineOf = json ? jsonLine : (logged: Logged): string => textLine(logged, bodies);
	// Printing is not awaited while reading, so that a pager never keeps the log from a run that wants to resume.
	let printed = Promise.resolve();
	try {
		for await (const records of readRecords(place, { follow, bodies })) {
			if (front.signal.aborted) break;
			const lines: string[] = [];
			for (const record of records) eachEvent(record, (logged) => lines.push(lineOf(logged)));
			if (lines.length > 0) printed = printed.then(() => front.print(lines.join("\n")));
		}
	} finally {
		await printed;
	}
	return {};
}

function jsonLine({ seq, at, event }: Logged): string {
	return JSON.stringify({ seq, at, ...event });
}

function textLine({ seq, at, event }: Logged, whole: boolean | undefined): string {
	const { type, ...fields } = event;
	const { plan, sources, script, visit, ...rest } = fields as Record<string, unknown>;
	const details = Object.entries(rest).flatMap(([key, value]) => {
		if (value === undefined || value === "") return [];
		return `${key}=${whole && key === "body" ? JSON.stringify(value) : oneLine(JSON.stringify(value), 120)}`;
	});
	return [String(seq).padStart(5), clock(at).slice(11), type.padEnd(17), ...(visit ? [visit] : []), ...details]
		.join(" ")
		.trimEnd();
}
