import { graphlogHome, projectRoot } from "../catalogue/places.ts";
import { type Listed, listRuns } from "../runtime/standing.ts";
import type { Front, Report } from "./command.ts";
import { columns, facts, oneLine } from "./text/layout.ts";
import { whereabouts } from "./text/outcome.ts";
import { clock, dollars } from "./text/units.ts";

/** A pipe counts as this wide, and so always gets a line for each run. */
const NARROW = 100;

/** `most` is for a model's tool, which should not be handed a thousand runs. */
export async function runs({ all, most }: { all?: boolean; most?: number }, front: Front): Promise<Report> {
	const found = (await listRuns(graphlogHome(), all ? undefined : projectRoot(front.cwd))).slice(0, most);
	const none = `${all ? "There are no runs" : "This project has no runs"} yet. Try: ${front.prefix} demo`;
	const heading = ["RUN", "GRAPH", "STATUS", "STARTED", "COST", all ? "PROJECT" : "", "INPUT", "AT"];
	return {
		data: found.map(dataOf),
		text: () => (found.length === 0 ? none : table([heading, ...found.map((run) => rowOf(run, all))], front)),
	};
}

/** A narrow terminal would break the rows anywhere, so there the free text of each goes beneath it. */
function table(rows: string[][], { columns: width }: Front): string {
	const lines = columns(rows);
	if (width >= NARROW || lines.every((line) => line.length <= width)) return lines.join("\n");
	const heads = columns(rows.map((row) => row.slice(0, 5)));
	return rows.map((row, at) => (at === 0 ? heads[at] : `${heads[at]}\n  ${facts(...row.slice(5))}`)).join("\n");
}

function dataOf({ runId, summary, problem }: Listed): object {
	const {
		graph = null,
		startedAt,
		lastActivityAt,
		usage,
		failure,
		questions,
		scripted,
		dryRun,
		status,
	} = summary?.outcome ?? {};
	return {
		runId,
		graph,
		status: problem ? troubleOf(problem) : status,
		problem: problem && { code: problem.code, message: problem.message },
		project: summary?.project,
		input: summary?.input,
		startedAt,
		lastActivityAt,
		usage,
		failure,
		awaits: questions?.map((question) => question.id),
		scripted,
		dryRun,
	};
}

function rowOf({ runId, summary, problem }: Listed, all: boolean | undefined): string[] {
	const outcome = summary?.outcome;
	return [
		runId,
		oneLine(outcome?.graph ?? "", 32),
		problem ? troubleOf(problem) : (outcome?.status ?? ""),
		outcome ? clock(outcome.startedAt).slice(0, 16) : "",
		outcome?.dryRun ? "dry run" : outcome?.scripted ? "scripted" : dollars(outcome?.usage.costUsd ?? 0),
		all ? (summary?.project ?? "") : "",
		oneLine(summary?.input ?? "", 32),
		problem?.message ??
			facts(outcome && whereabouts(outcome), !!outcome?.absorbed.length && `${outcome.absorbed.length} absorbed`),
	];
}

function troubleOf({ code }: NonNullable<Listed["problem"]>): string {
	return code === "OWNER_UNRESPONSIVE" ? "unresponsive" : "unreadable";
}
