import type { Json } from "../plan/json.ts";
import type { Block, ChoiceBlock, FanBlock, Node, ParallelBlock } from "../plan/plan.ts";
import { addressOf, isBlock } from "../plan/walk.ts";
import { charge } from "./attempt-state.ts";
import { childrenOf, noChildren } from "./blocks/children.ts";
import {
	enter,
	frameOf,
	keepLandings,
	keepRecord,
	LANDING,
	type LoopState,
	newFrame,
	recordsOf,
} from "./blocks/frames.ts";
import { commitVisit, inheritedComments, newGraphState } from "./blocks/graph-state.ts";
import type { EventOf } from "./events.ts";
import { forget, move, recount } from "./phases.ts";
import { type Meter, newVisit, noUsage, type RunState, type Visit, visitAt } from "./state.ts";

// How the events that start blocks and add or remove their children change the state.

export function startBlock(state: RunState, visit: Visit, input: Json | undefined): void {
	const block = visit.node.body as Block;
	visit.input = input;
	visit.children = noChildren();
	if (!visit.parent || block.kind === "graph" || (block.kind === "sequence" && block.limits)) {
		visit.meter = { usage: noUsage(), steps: 0, attempts: 0, startedMs: state.activeMs };
	}
	if (visit.node.ledger) visit.ledger = { open: [], raised: 0 };
	if (block.kind === "graph") visit.graph = newGraphState(block, input);
	if (block.kind === "sequence" || block.kind === "choice") visit.frame = newFrame("nodes" in block ? block.nodes : []);
	if (block.kind === "loop") visit.loop = { iterations: 0, previous: undefined, carry: input, stop: undefined };
	if ("copies" in block && block.copies)
		visit.landings = { rounds: 0, task: undefined, isDone: false, results: new Map() };
	move(state, visit, "running");
}

/** In a graph, a block that ends having attempted nothing uses an attempt, or a cycle through it would escape every limit. */
export function chargeIfIdle(visit: Visit): void {
	if (visit.children && visit.parent?.graph && !visit.hasAttempted) charge(visit, (meter) => meter.attempts++);
}

export function chooseCase(block: Visit, chosen: number | undefined): void {
	const { cases, otherwise } = block.node.body as ChoiceBlock;
	const frame = frameOf(block);
	frame.nodes = (chosen === undefined ? otherwise : cases[chosen]?.nodes) as Node[];
	frame.case = chosen === undefined ? "default" : String(chosen + 1);
}

export function addChild(state: RunState, event: EventOf<"visit_scheduled">): Visit {
	const parent = visitAt(state, event.parent ?? "");
	const [cause] = event.causes;
	const node = cause?.via === "landing" ? LANDING : nodeFor(parent, event.node);
	const visit = newVisit(event.visit, addressOf(parent.address, node.id), node, parent);
	if (cause?.via === "item") visit.item = (parent.input as Json[])[cause.item - 1];
	if (node === LANDING && parent.landings)
		[parent.landings.task, parent.landings.rounds] = [visit, parent.landings.rounds + 1];
	visit.comments = parent.graph ? inheritedComments(parent, event.causes) : parent.comments;
	visit.lineage = event.lineage;
	childrenOf(parent).all.add(visit);
	recount(childrenOf(parent), visit);
	state.visits.set(visit.path, visit);
	return visit;
}

function nodeFor({ graph, frame, loop, node: { body } }: Visit, id: string): Node {
	if (graph) {
		graph.counts.set(id, (graph.counts.get(id) ?? 0) + 1);
		return graph.index.get(id)?.node as Node;
	}
	if (frame) return enter(frame, id);
	if (loop) loop.iterations += 1;
	return ((body as ParallelBlock).branches?.find((branch) => branch.id === id) ?? (body as FanBlock).body) as Node;
}

/** The block takes what the child has brought, and forgets it. */
export function commitChild(state: RunState, visit: Visit): void {
	const block = visit.parent as Visit;
	if (block.graph) commitVisit(block.graph, visit);
	else if (block.landings) keepLandings(state, block.landings, visit);
	else {
		if (block.frame) keepRecord(block.frame, visit);
		// A comment travels on until an agent has seen it, which one inside a block that branches is taken to have.
		const { kind } = visit.node.body;
		block.comments =
			kind === "agent" || kind === "graph" || kind === "fan" || kind === "parallel" ? undefined : visit.comments;
	}
	if (block.graph || !(isBlock(visit.node.body) || visit.node.hidden)) countStep(block);
	dropChild(state, visit);
}

function countStep(block: Visit): void {
	let metered = block;
	while (!metered.meter) metered = metered.parent as Visit;
	// A graph's steps are its own commits, whatever the nodes in them hold.
	if (metered === block || !metered.graph) (metered.meter as Meter).steps += 1;
}

export function dropChild(state: RunState, visit: Visit): void {
	const { all, ended, tally } = childrenOf(visit.parent as Visit);
	all.delete(visit);
	if (ended.includes(visit)) ended.splice(ended.indexOf(visit), 1);
	if (visit.phase === "absorbed" || visit.phase === "failed") tally[visit.phase] -= 1;
	forget(state, visit);
}

export function endIteration(state: RunState, body: Visit, { stop, carry }: EventOf<"loop_judged">): void {
	const loop = body.parent?.loop as LoopState;
	[loop.previous, loop.stop, loop.carry] = [recordsOf(frameOf(body)), stop, carry];
	commitChild(state, body);
}

export function forgetChildren(state: RunState, block: Visit): void {
	for (const visit of childrenOf(block).all) forget(state, visit);
	block.children = noChildren();
}

/** What was cancelled goes on from where it was. What failed gets fresh retries, and a fan's copies land again. */
export function reopen(state: RunState, visit: Visit): void {
	const { landings, children, attempt, phase, retried, node } = visit;
	if (landings?.task?.phase === "failed") {
		dropChild(state, landings.task);
		landings.task = undefined;
	}
	if (landings) landings.isDone = false;
	const wasAtWork = phase === "cancelled" && attempt && !retried && node.body.kind !== "question";
	if (!wasAtWork) [visit.forgiven, visit.retried] = [attempt?.number ?? 0, undefined];
	move(state, visit, children ? "running" : wasAtWork ? "interrupted" : "queued");
}
