import { pathText } from "../../plan/json.ts";
import type { GraphBlock } from "../../plan/plan.ts";
import { PathSet } from "../path-set.ts";
import { quoted, type Report } from "../report.ts";
import { type Writing, writingsOf } from "./writings.ts";

/** Nodes that the file starts in one step, and where it says so. */
export type Together = { ids: string[]; at: number };

/** Warns of writes that could not commit together, whether they are one node's or those of nodes in one step. */
export function warnOfConflicts(
	graph: GraphBlock,
	steps: Together[],
	placeOf: (id: string) => number,
	report: Report,
): void {
	const writings = new Map(graph.nodes.map((node) => [node.id, writingsOf(node, graph)]));
	const warn = (at: number, conflicts: string[]): void => {
		for (const conflict of conflicts) report.add("POSSIBLE_PARALLEL_STATE_CONFLICT", at, conflict);
	};
	for (const [id, own] of writings) {
		const onSuccess = own.filter(({ onFailure }) => !onFailure);
		if (onSuccess.length > 1) warn(placeOf(id), conflictsAmong(onSuccess, "within"));
	}
	for (const { ids, at } of steps) {
		const all = ids.flatMap((id) => writings.get(id) ?? []);
		warn(at, conflictsAmong(all, "between"));
	}
}

/** One message for each path in conflict. */
function conflictsAmong(writings: Writing[], nodes: "within" | "between"): string[] {
	const paths = new PathSet();
	const firsts = new Map<string, Writing>();
	const conflicts = new Map<string, string>();
	for (const writing of writings) {
		const name = pathText(writing.path);
		const rivalName = pathText(paths.overlap(writing.path) ?? []);
		const rival = firsts.get(rivalName);
		paths.add(writing.path);
		if (!firsts.has(name)) firsts.set(name, writing);
		if (!rival || conflicts.has(rivalName) || (nodes === "between" && rival.node === writing.node)) continue;
		if (name === rivalName && rival.reducer && writing.reducer) continue;
		const who =
			nodes === "within" ? `${quoted(rival.node)} writes` : `${quoted(rival.node)} and ${quoted(writing.node)} write`;
		const message =
			name === rivalName
				? `${who} ${quoted(name)} twice in one step, which fails the run unless every write goes through a reducer.`
				: `${who} ${quoted(rivalName)} and ${quoted(name)} in one step, which fails the run, since one holds the other.`;
		conflicts.set(rivalName, message);
	}
	return [...conflicts.values()];
}
