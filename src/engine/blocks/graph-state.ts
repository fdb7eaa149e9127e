import { type Json, type JsonObject, merged, type Path, pathText } from "../../plan/json.ts";
import type { GraphBlock, Join } from "../../plan/plan.ts";
import { isBlock } from "../../plan/walk.ts";
import { evaluate } from "../evaluate.ts";
import type { Cause, Failure, StagedWrite } from "../events.ts";
import { read, type Visit } from "../state.ts";
import { Store } from "../store.ts";
import { type Exits, indexOf } from "./graph-index.ts";
import { type JoinState, newJoinState } from "./joins.ts";

/** What a visit of a graph remembers. */
export type GraphState = {
	block: GraphBlock;
	index: Map<string, Exits>;
	store: Store;
	/** Visits so far, by node id. */
	counts: Map<string, number>;
	/** By the join's index, once it has been fed. */
	joins: Map<number, JoinState>;
	/** Whether any branch was routed to an end. */
	reachedEnd: boolean;
	/** Set from the moment that an eager graph reaches `done` or `fail` until its commands have finished. `owed` had failed by then. */
	ending: { failure?: Failure; owed: Set<Visit> } | undefined;
	/** The comments that ended visits pass on to what they lead to, by visit path. */
	comments: Map<string, string[]>;
};

export function newGraphState(block: GraphBlock, input: Json | undefined): GraphState {
	const { initial } = block.state;
	return {
		block,
		index: indexOf(block),
		store: new Store(input === undefined ? initial : (merged(initial, { input }) as JsonObject)),
		counts: new Map(),
		joins: new Map(),
		reachedEnd: false,
		ending: undefined,
		comments: new Map(),
	};
}

/** All that one step writes to one path. `values` has one item for each write, unless they unset the path. */
export type PathWrites = { path: Path; hows: StagedWrite["how"][]; values: Json[]; visits: Visit[] };

/** By dotted path. Every value is read before any is written, so all of them come from the step's starting state. */
export function writesOfStep(step: Iterable<Visit>): Map<string, PathWrites> {
	const byPath = new Map<string, PathWrites>();
	for (const visit of step) {
		for (const write of visit.writes ?? []) {
			const { path, how } = write;
			const key = path.length === 1 ? (path[0] as string) : pathText(path);
			let writes = byPath.get(key);
			if (!writes) {
				writes = { path, hows: [], values: [], visits: [] };
				byPath.set(key, writes);
			}
			writes.hows.push(how);
			writes.visits.push(visit);
			if (how !== "unset") writes.values.push(valueOfWrite(write, visit));
		}
	}
	return byPath;
}

function valueOfWrite({ from, value }: StagedWrite, visit: Visit): Json {
	return (from ? read(visit, from, "keep") : value) as Json;
}

export function commitStep(graph: GraphState, step: Iterable<Visit>): void {
	for (const { path, hows, values } of writesOfStep(step).values()) graph.store.apply(path, hows[0], values);
	afterCommit(graph, step);
}

export function commitVisit(graph: GraphState, visit: Visit): void {
	for (const write of visit.writes ?? []) graph.store.apply(write.path, write.how, [valueOfWrite(write, visit)]);
	afterCommit(graph, [visit]);
}

function afterCommit({ block, store, comments: passed }: GraphState, visits: Iterable<Visit>): void {
	for (const { path, max } of block.state.bounded ?? []) {
		const list = store.peek(path);
		if (Array.isArray(list) && list.length > max) store.set(path, list.slice(-max));
	}
	for (const { path, node, comments } of visits) {
		const { body } = node.body.kind === "fan" ? node.body.body : node;
		if (comments && body.kind !== "agent" && !isBlock(body)) passed.set(path, comments);
	}
}

export function resultOf({ block, store }: GraphState): Json | undefined {
	return evaluate(block.result, (ref) => store.take(ref.path));
}

export function joinOf({ joins, block }: GraphState, index: number): JoinState {
	const join = joins.get(index) ?? newJoinState(block.joins[index] as Join);
	joins.set(index, join);
	return join;
}

/** The comments that reach a visit of `block`, while the record that schedules it is being applied. */
export function inheritedComments({ graph, comments }: Visit, causes: Cause[]): string[] | undefined {
	if (!graph?.comments.size && !comments) return undefined;
	const behind = (cause: Cause): string[] => {
		if (cause.via === "entry") return comments ?? [];
		if (cause.via === "limit") return behind(cause.after);
		const visits = cause.via === "join" ? graph?.joins.get(cause.join)?.fired : "from" in cause ? [cause.from] : [];
		return (visits ?? []).flatMap((visit) => graph?.comments.get(visit) ?? []);
	};
	const inherited = [...new Set(causes.flatMap(behind))];
	return inherited.length > 0 ? inherited : undefined;
}
