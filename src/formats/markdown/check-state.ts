import { pathText } from "../../plan/json.ts";
import type { GraphBlock } from "../../plan/plan.ts";
import { ITEM } from "../additions.ts";
import { conflictsAmong } from "../checks/conflicts.ts";
import { racesIn } from "../checks/races.ts";
import type { Topology } from "../checks/topology.ts";
import { type Reading, warnOfUnwritten } from "../checks/unwritten.ts";
import { writingsOf } from "../checks/writings.ts";
import { quoted, type Report } from "../report.ts";
import { keyOf, placeOf } from "../tree.ts";
import { SHAPE_ERRORS } from "./codes.ts";
import type { FileSpec } from "./file-shape.ts";
import type { NodeSpec } from "./node-shape.ts";
import { messageOf } from "./tasks.ts";

/** A graph as the file has it and as it is lowered. `specs` and `graph.nodes` are in the same order. */
export type Checked = { file: FileSpec; specs: NodeSpec[]; graph: GraphBlock };

/** Checks what the nodes write and read, as far as that does not depend on the ways between them. */
export function checkState({ file, specs, graph }: Checked, report: Report): void {
	checkParallelWrites(specs, graph, report);
	checkPreviews(specs, report);
	// With a part of the file unread, the rest would be blamed for what is only missing.
	if (report.has(SHAPE_ERRORS)) return;
	warnOfUnwritten(graph, [...specs.flatMap(readingsOf), ...(file.result?.paths ?? [])], report);
}

function routeReadings({ when = [] }: NodeSpec): Reading[] {
	return when.flatMap((option) => option.if.readings);
}

function readingsOf(node: NodeSpec): Reading[] {
	const texts = node.is === "command" ? (node.command ?? []) : [messageOf(node), node.is === "agent" && node.cwd];
	const own = [...texts.flatMap((text) => (text ? text.readings : [])), ...(node.reads ?? [])];
	if (node.is === "call" && node.input) own.push(node.input);
	if (!node.forEach) return [...own, ...routeReadings(node)];
	const items = { path: node.forEach.in, at: placeOf(node.tree, "forEach", "in") };
	return [items, ...own.filter(({ path }) => path[0] !== ITEM), ...routeReadings(node)];
}

function checkParallelWrites(specs: NodeSpec[], graph: GraphBlock, report: Report): void {
	const forks = specs.filter(({ next }) => next && next.length > 1);
	if (forks.length === 0) return;
	const writings = new Map(graph.nodes.map((node) => [node.id, writingsOf(node, graph)]));
	for (const { tree, next = [] } of forks) {
		const together = next.flatMap((id) => writings.get(id) ?? []);
		for (const { rival, writing, nested } of conflictsAmong(together, "between")) {
			const who = `${quoted(rival.node)} and ${quoted(writing.node)} run side by side, and`;
			const [first, second] = [quoted(pathText(rival.path)), quoted(pathText(writing.path))];
			const what = nested ? `write ${first} and ${second}, of which one holds the other` : `both write ${first}`;
			const code = nested ? "E-PARENT-CHILD-WRITE" : "E-CONFLICTING-PARALLEL-WRITE";
			report.add(code, keyOf(tree, "next"), `${who} ${what}. Give each a path of its own.`);
		}
	}
}

function checkPreviews(specs: NodeSpec[], report: Report): void {
	const previews = new Set(
		specs.flatMap(({ storage, output }) => (storage === "artifact" && output ? `${pathText(output)}.preview` : [])),
	);
	for (const { path, at } of previews.size > 0 ? specs.flatMap(routeReadings) : []) {
		if (!previews.has(pathText(path))) continue;
		const message = `${quoted(pathText(path))} is only the start of an artifact, so a route cannot depend on it.`;
		report.add("E-ROUTING-ON-ARTIFACT-PREVIEW", at, message);
	}
}

export function warnOfRaces({ specs, graph }: Checked, topology: Topology, report: Report): void {
	const readings = new Map(specs.filter(({ when }) => when).map((node) => [node.id, routeReadings(node)]));
	for (const { reader, reading, writer, fork } of racesIn(graph, topology, readings)) {
		const cause = `${quoted(writer)} writes ${quoted(pathText(reading.path))} in another branch of ${quoted(fork)}`;
		const effect = `so the route from ${quoted(reader)} depends on which ends first. Decide after a join`;
		report.add("W-CONCURRENT-READ", reading.at, `${cause}, ${effect}.`);
	}
}

export function warnOfLoops({ file, specs, graph }: Checked, { cyclic }: Topology, report: Report): void {
	const capped = new Set(file.statePolicy?.paths?.keys());
	for (const [index, { id, writes = [] }] of graph.nodes.entries()) {
		if (!cyclic.has(id)) continue;
		const { tree, is: kind } = specs[index] as NodeSpec;
		if (!["output", "set", "limit"].some((key) => tree.members?.has(key))) {
			const message = `${quoted(id)} is in a loop, and neither writes anything nor has a "limit" to measure the laps by.`;
			report.add("W-CYCLE-NO-MEASURE", keyOf(tree), message);
		}
		for (const [place, { path, mode }] of writes.entries()) {
			const name = pathText(path);
			if (mode === "unset" || capped.has(name)) continue;
			capped.add(name);
			const at = kind === "set" ? placeOf(tree, "set", place, "path") : placeOf(tree, "output");
			const message = `${quoted(name)} is written in a loop, and "statePolicy.paths" sets no bound on its size.`;
			report.add("W-UNBOUNDED-STATE-PATH", at, message);
		}
	}
}
