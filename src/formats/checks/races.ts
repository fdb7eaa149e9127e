import { type Path, pathText } from "../../plan/json.ts";
import type { GraphBlock } from "../../plan/plan.ts";
import { PathSet } from "../path-set.ts";
import type { Topology, Vertex } from "./topology.ts";
import type { Reading } from "./unwritten.ts";
import { writingsOf } from "./writings.ts";

/** What a node reads while `writer`, in another branch of the fan-out at `fork`, may or may not have written it yet. */
export type Race = { reader: string; reading: Reading; writer: string; fork: string };

/** One branch of a fan-out, inside the branch in which that fan-out lies. Outside all of them there is no lane. */
type Lane = { fork: Fork; outer: Lane | undefined; depth: number };
type Writer = { id: string; lane: Lane };
/** By dotted path, who writes exactly there, and who there or below. Two lanes are enough to find one that is not a reader's. */
type Fork = { id: string; exact: Map<string, Writer[]>; within: Map<string, Writer[]> };

/** Each read and write costs its lane's depth. To keep that linear, a fan-out nested deeper counts as one branch. */
const MAX_NESTING = 16;

/** The races of an eager graph, among the given readings by node. */
export function racesIn(graph: GraphBlock, topology: Topology, readings: Map<string, Reading[]>): Race[] {
	if (readings.size === 0) return [];
	const lanes = lanesOf(graph, topology);
	const read = PathSet.of([...readings.values()].flat().map(({ path }) => path));
	for (const node of graph.nodes) {
		for (const { path } of lanes.get(node.id) ? writingsOf(node, graph) : []) {
			if (!read.overlap(path)) continue;
			for (let lane = lanes.get(node.id); lane; lane = lane.outer) note({ id: node.id, lane }, path);
		}
	}
	return [...readings].flatMap(([reader, own]) =>
		own.flatMap((reading) => {
			const writer = rivalOf(lanes.get(reader), reading.path);
			return writer ? { reader, reading, writer: writer.id, fork: writer.lane.fork.id } : [];
		}),
	);
}

/** A node lies in the innermost lane that holds all the ways into it, so a join lies outside what it joins. */
function lanesOf(graph: GraphBlock, { order, forward }: Topology): Map<Vertex, Lane | undefined> {
	const fanOuts = new Map<Vertex, Set<unknown>>();
	for (const { from, to } of graph.edges) if (to.length > 1) fanOuts.set(from, new Set(to));
	const lanes = new Map<Vertex, Lane | undefined>();
	const passed = new Set<Vertex>();
	for (const id of order) {
		passed.add(id);
		const outer = lanes.get(id);
		const depth = (outer?.depth ?? 0) + 1;
		const branches = depth <= MAX_NESTING ? fanOuts.get(id) : undefined;
		const fork: Fork | undefined = branches && { id: String(id), exact: new Map(), within: new Map() };
		for (const target of forward.get(id) ?? []) {
			if (passed.has(target)) continue;
			const lane = fork && branches?.has(target) ? { fork, outer, depth } : outer;
			lanes.set(target, lanes.has(target) ? shared(lanes.get(target), lane) : lane);
		}
	}
	return lanes;
}

function shared(one: Lane | undefined, other: Lane | undefined): Lane | undefined {
	let [left, right] = [one, other];
	while (left && right && left !== right) {
		if (left.depth > right.depth) left = left.outer;
		else right = right.outer;
	}
	return left && right;
}

function startsOf(path: Path): string[] {
	return path.map((_, index) => pathText(path.slice(0, index + 1)));
}

function note(writer: Writer, path: Path): void {
	const add = (byPath: Map<string, Writer[]>, name: string): void => {
		const [first, second] = byPath.get(name) ?? [];
		if (!second && first?.lane !== writer.lane) byPath.set(name, first ? [first, writer] : [writer]);
	};
	add(writer.lane.fork.exact, pathText(path));
	for (const name of startsOf(path)) add(writer.lane.fork.within, name);
}

function rivalOf(own: Lane | undefined, path: Path): Writer | undefined {
	const starts = startsOf(path);
	for (let lane = own; lane; lane = lane.outer) {
		const { exact, within } = lane.fork;
		const writers = [...starts.flatMap((name) => exact.get(name) ?? []), ...(within.get(pathText(path)) ?? [])];
		const rival = writers.find((writer) => writer.lane !== lane);
		if (rival) return rival;
	}
	return undefined;
}
