import { type Json, type JsonObject, merged, type Path, pathText } from "../../plan/json.ts";
import type { GraphBlock } from "../../plan/plan.ts";
import { evaluate } from "../evaluate.ts";
import type { Cause, StagedWrite } from "../events.ts";
import { read, type Visit } from "../state.ts";
import { Store } from "../store.ts";
import { type Exits, indexOf } from "./graph-index.ts";

/** What a visit of a graph remembers. */
export type GraphState = {
	block: GraphBlock;
	index: Map<string, Exits>;
	store: Store;
	/** Visits so far, by node id. */
	counts: Map<string, number>;
	/** The visits of the uncommitted step, in the order in which they were scheduled. */
	step: Visit[];
	/** Those from `head` on wait to start. */
	queue: Visit[];
	head: number;
	/** How many of the step's visits hold a slot, wait for a person, or have failed one way or the other. */
	tally: { busy: number; asking: number; failed: number; absorbed: number };
	/** By the join's index, once it has been fed. */
	joins: Map<number, JoinState>;
	/** Whether any branch was routed to an end. */
	reachedEnd: boolean;
	/** The messages of each thread, as sequence numbers. */
	threads: Map<string, number[]>;
	/** The comments that ended visits pass on to what they lead to, by visit path. */
	comments: Map<string, string[]>;
};

export type JoinState = {
	/** The number of distinct sources. */
	need: number;
	/** The visits that wait to be consumed, for each source that has one. */
	tokens: Map<string, string[]>;
	/** The visits that it consumed when it last fired. */
	fired: string[] | undefined;
};

export function newGraphState(block: GraphBlock, input: Json | undefined): GraphState {
	const { initial } = block.state;
	return {
		block,
		index: indexOf(block),
		store: new Store(input === undefined ? initial : (merged(initial, { input }) as JsonObject)),
		counts: new Map(),
		step: [],
		queue: [],
		head: 0,
		tally: { busy: 0, asking: 0, failed: 0, absorbed: 0 },
		joins: new Map(),
		reachedEnd: false,
		threads: new Map(),
		comments: new Map(),
	};
}

/** All that one step writes to one path. `values` has one item for each write, unless they unset the path. */
export type PathWrites = { path: Path; hows: StagedWrite["how"][]; values: Json[]; visits: Visit[] };

/** By dotted path. Every value is read before any is written, so all of them come from the step's starting state. */
export function writesOfStep(graph: GraphState): Map<string, PathWrites> {
	const byPath = new Map<string, PathWrites>();
	for (const visit of graph.step) {
		for (const { path, how, value, from } of visit.writes ?? []) {
			const key = pathText(path);
			let writes = byPath.get(key);
			if (!writes) {
				writes = { path, hows: [], values: [], visits: [] };
				byPath.set(key, writes);
			}
			writes.hows.push(how);
			writes.visits.push(visit);
			if (how !== "unset") writes.values.push((from ? read(visit, from, "keep") : value) as Json);
		}
	}
	return byPath;
}

export function commitStep(graph: GraphState): void {
	const { store } = graph;
	for (const { path, hows, values } of writesOfStep(graph).values()) {
		if (hows[0] === "unset") store.unset(path);
		else store.reduce(path, hows[0] ?? "replace", values);
	}
	for (const { path, max } of graph.block.state.bounded ?? []) {
		const list = store.peek(path);
		if (Array.isArray(list) && list.length > max) store.set(path, list.slice(-max));
	}
	for (const { path, node, comments } of graph.step) {
		if (comments && node.body.kind !== "agent") graph.comments.set(path, comments);
	}
}

export function resultOf({ block, store }: GraphState): Json | undefined {
	return evaluate(block.result, (ref) => store.take(ref.path));
}

export function clearStep(graph: GraphState): void {
	graph.step = [];
	graph.queue = [];
	graph.head = 0;
	graph.tally.failed = 0;
	graph.tally.absorbed = 0;
}

export function feedJoin(graph: GraphState, index: number, source: string, visit: string): void {
	let join = graph.joins.get(index);
	if (!join) {
		join = { need: new Set(graph.block.joins[index]?.from).size, tokens: new Map(), fired: undefined };
		graph.joins.set(index, join);
	}
	const tokens = join.tokens.get(source);
	if (tokens) tokens.push(visit);
	else join.tokens.set(source, [visit]);
}

export function fireJoin(graph: GraphState, index: number): void {
	const join = graph.joins.get(index) as JoinState;
	join.fired = [];
	for (const source of new Set(graph.block.joins[index]?.from)) {
		const tokens = join.tokens.get(source) as string[];
		join.fired.push(tokens.shift() as string);
		if (tokens.length === 0) join.tokens.delete(source);
	}
}

/** The sources that a join still waits for. */
export function missingSources(graph: GraphState, index: number): string[] {
	const tokens = graph.joins.get(index)?.tokens;
	return [...new Set(graph.block.joins[index]?.from)].filter((source) => !tokens?.has(source));
}

/** The visits that a cause stands for, while the record that holds it is being applied. */
export function visitsBehind(graph: GraphState, cause: Cause): string[] {
	if (cause.via === "join") return graph.joins.get(cause.join)?.fired ?? [];
	return "from" in cause ? [cause.from] : [];
}

export function inheritedComments(graph: GraphState, causes: Cause[]): string[] | undefined {
	if (graph.comments.size === 0) return undefined;
	const comments = causes.flatMap((cause) => visitsBehind(graph, cause)).flatMap((at) => graph.comments.get(at) ?? []);
	return comments.length > 0 ? [...new Set(comments)] : undefined;
}
