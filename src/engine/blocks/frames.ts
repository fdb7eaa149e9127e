import type { Json, JsonObject } from "../../plan/json.ts";
import type { Node } from "../../plan/plan.ts";
import type { EventOf, Landing } from "../events.ts";
import { recordOf } from "../records.ts";
import type { RunState, Visit } from "../state.ts";

/** What a visit of a sequence or a choice remembers. */
export type Frame = {
	nodes: Node[];
	/** The place of the node that is scheduled next. */
	next: number;
	/** By node id, for the nodes that have ended, and how often each was scheduled. */
	records: Map<string, JsonObject>;
	counts: Map<string, number>;
	/** The latest node to end, apart from hidden ones. */
	last: { visit: string; record: JsonObject } | undefined;
	/** For a choice: "1", "2", … or "default". */
	case: string | undefined;
};

export type LoopState = {
	iterations: number;
	previous: JsonObject | undefined;
	carry: Json | undefined;
	stop: EventOf<"loop_judged">["stop"];
};

/** `by` is who raised it, and so who alone can close it. */
export type Ledger = { open: { id: string; text: string; by: string }[]; raised: number };

/** For a fan with copies. `task` is the landing that is under way, and `results` are by copy. */
export type Landings = { rounds: number; task: Visit | undefined; isDone: boolean; results: Map<string, Landing> };

/** The node of the task that lands a fan's copies. */
export const LANDING: Node = { id: "", body: { kind: "land" }, hidden: true };

export function newFrame(nodes: Node[]): Frame {
	return { nodes, next: 0, records: new Map(), counts: new Map(), last: undefined, case: undefined };
}

export function frameOf(block: Visit): Frame {
	if (!block.frame) throw new Error(`The visit "${block.path}" is not a sequence that has started.`);
	return block.frame;
}

/** Takes the node that is next, or after a `goto`, wherever it is. */
export function enter(frame: Frame, id: string): Node {
	const at = frame.nodes[frame.next]?.id === id ? frame.next : frame.nodes.findIndex((node) => node.id === id);
	frame.next = at + 1;
	frame.counts.set(id, (frame.counts.get(id) ?? 0) + 1);
	return frame.nodes[at] as Node;
}

export function keepRecord(frame: Frame, visit: Visit): void {
	const record = recordOf(visit);
	frame.records.set(visit.node.id, record);
	if (!visit.node.hidden) frame.last = { visit: visit.path, record };
}

export function recordsOf({ nodes, records }: Frame): JsonObject {
	return Object.fromEntries(
		nodes.flatMap(({ id, hidden }) => (hidden || !records.has(id) ? [] : [[id, records.get(id) as JsonObject]])),
	);
}

/** Work that has landed is no longer only on its ref, and work that could not says why. */
export function keepLandings({ kept }: RunState, landings: Landings, task: Visit): void {
	for (const landing of task.output as Landing[]) {
		const { copy, landed, ref = "", refused } = landing;
		const work = kept.get(ref);
		landings.results.set(copy, landing);
		if (!work || (landed && !work.moved && !work.ignored)) kept.delete(ref);
		else kept.set(ref, { ...work, visit: copy, ...(landed ? { landed } : { refused }) });
	}
	landings.task = undefined;
	landings.isDone = true;
}
