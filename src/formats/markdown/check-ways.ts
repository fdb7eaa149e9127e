import type { Join } from "../../plan/plan.ts";
import { plural } from "../../plan/text.ts";
import { type Link, linksOf } from "../../plan/walk.ts";
import { leadingToEnds, reportUnreachable, type Topology, topologyOf } from "../checks/topology.ts";
import { quoted, type Report } from "../report.ts";
import { keyOf } from "../tree.ts";
import { TRANSITIONS } from "./check-node.ts";
import { type Checked, warnOfLoops, warnOfRaces } from "./check-state.ts";
import type { NodeSpec } from "./node-shape.ts";

const WAYS = [...TRANSITIONS, "join", "limit", "onLimit", "onError"] as const;

/** Checks the ways between the nodes. While one is unknown it says nothing, or it would blame what is only cut off. */
export function checkWays(checked: Checked, report: Report): void {
	const { file, specs, graph } = checked;
	const nodes = file.graph?.nodes;
	if (!nodes || nodes.size !== file.graph?.tree.members?.get("nodes")?.members?.size) return;
	if (graph.entry.length === 0 || report.has(["E-UNKNOWN-NODE", "E-RESERVED-NODE-ID"])) return;
	if (!specs.every(hasKnownWays)) return;

	const links = linksOf(graph);
	const ordinary = links.filter(({ via }) => via !== "limit" && via !== "error");
	const topology = topologyOf(graph.entry, links);
	reportUnreachable(graph, topology, (id) => keyOf((nodes.get(id) as NodeSpec).tree), report);
	const ending = leadingToEnds(ordinary);
	for (const { id, tree } of specs) {
		if (ending.has(id)) continue;
		const message = `No way leads from ${quoted(id)} to "done" or "fail", unless through "onLimit" or "onError".`;
		report.add("E-NO-TERMINAL-PATH", keyOf(tree), message);
	}
	checkMeetings(nodes, ordinary, report);
	for (const join of graph.joins) checkJoin(join, nodes, topology, report);
	warnOfLoops(checked, topology, report);
	warnOfRaces(checked, topology, report);
}

function hasKnownWays(node: NodeSpec): boolean {
	const isRead = (key: (typeof WAYS)[number]): boolean => node[key] !== undefined;
	if (node.hasUnknownKey || (isRead("limit") && !isRead("onLimit"))) return false;
	return TRANSITIONS.some(isRead) && WAYS.every((key) => isRead(key) || !node.tree.members?.has(key));
}

/** Where the branches of a fan-out meet at once, the node would run once for each unless it is a join. */
function checkMeetings(nodes: Map<string, NodeSpec>, ordinary: Link[], report: Report): void {
	const forks = [...nodes.values()].filter(({ next }) => next && next.length > 1);
	if (forks.length === 0) return;
	const waysOut = Map.groupBy(ordinary, ({ from }) => from);
	const reported = new Set<NodeSpec>();
	for (const { id, next = [] } of forks) {
		const firstInto = new Map<NodeSpec, string>();
		for (const { from, to } of next.flatMap((branch) => waysOut.get(branch) ?? [])) {
			const target = typeof to === "string" ? nodes.get(to) : undefined;
			if (!target || target.join || reported.has(target)) continue;
			const first = firstInto.get(target) ?? from;
			firstInto.set(target, first);
			if (first === from) continue;
			reported.add(target);
			const cause = `${quoted(first)} and ${quoted(from)}, branches of ${quoted(id)}, both lead to ${quoted(target.id)}`;
			report.add("E-MISSING-JOIN", keyOf(target.tree), `${cause}. Give it "join: all", "any" or {quorum: n}.`);
		}
	}
}

function checkJoin({ from, to, quorum }: Join, nodes: Map<string, NodeSpec>, topology: Topology, report: Report): void {
	const { id, tree } = nodes.get(to[0] as string) as NodeSpec;
	if (quorum !== undefined) {
		const message = `The quorum is ${quorum}, and ${quoted(id)} can be reached from only ${plural(from.length, "node")}.`;
		if (quorum > from.length) report.add("E-QUORUM-UNREACHABLE", keyOf(tree, "join"), message);
		return;
	}
	if (from.some((source) => topology.cyclic.has(source))) return;
	// A source that feeds the join itself counts as one of its own choices.
	const chosen = new Map<unknown, string>(from.map((source) => [source, id]));
	for (const source of from) {
		const [chooser, ...others] = new Set(topology.backward.get(source));
		if (others.length > 0 || source === topology.order[0] || nodes.get(chooser as string)?.next) continue;
		const rival = chooser === undefined ? undefined : chosen.get(chooser);
		chosen.set(chooser, source);
		if (rival === undefined) continue;
		const cause = `${quoted(String(chooser))} goes either to ${quoted(rival)} or to ${quoted(source)}`;
		const message = `${cause}, so ${quoted(id)} would wait for ever for all its sources. Use "join: any".`;
		report.add("E-EXCLUSIVE-JOIN-SOURCES", keyOf(tree, "join"), message);
		return;
	}
}
