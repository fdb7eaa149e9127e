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
	const warn = (at: number, conflicts: Conflict[]): void => {
		for (const conflict of conflicts) report.add("POSSIBLE_PARALLEL_STATE_CONFLICT", at, messageOf(conflict));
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

/** Two writes to one path, or to a path and a part of it. */
export type Conflict = { rival: Writing; writing: Writing; nested: boolean };

/** One for each path in conflict. */
export function conflictsAmong(writings: Writing[], nodes: "within" | "between"): Conflict[] {
	const paths = new PathSet();
	const firsts = new Map<string, Writing>();
	const conflicts = new Map<string, Conflict>();
	for (const writing of writings) {
		const name = pathText(writing.path);
		const rivalName = pathText(paths.overlap(writing.path) ?? []);
		const rival = firsts.get(rivalName);
		paths.add(writing.path);
		if (!firsts.has(name)) firsts.set(name, writing);
		if (!rival || conflicts.has(rivalName) || (nodes === "between" && rival.node === writing.node)) continue;
		if (name === rivalName && rival.reducer && writing.reducer) continue;
		conflicts.set(rivalName, { rival, writing, nested: name !== rivalName });
	}
	return [...conflicts.values()];
}

function messageOf({ rival, writing, nested }: Conflict): string {
	const [first, second] = [quoted(rival.node), quoted(writing.node)];
	const who = rival.node === writing.node ? `${first} writes` : `${first} and ${second} write`;
	const name = quoted(pathText(writing.path));
	return nested
		? `${who} ${quoted(pathText(rival.path))} and ${name} in one step, which fails the run, since one holds the other.`
		: `${who} ${name} twice in one step, which fails the run unless every write goes through a reducer.`;
}
