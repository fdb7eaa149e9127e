import type { Outcome } from "../../../projections/outcome.ts";
import type { JoinFeed, Leg, Route } from "../../../projections/route-view.ts";
import type { GraphBlock, Node, Plan } from "../../plan/plan.ts";
import { plural } from "../../plan/text.ts";
import { addressOf, type Link, linksOf, nodesOf } from "../../plan/walk.ts";
import { listed } from "./layout.ts";
import { choiceReason, targetsText } from "./reasons.ts";

/** One graph of the plan as the run last saw it. `legs` has the visits of each node, by id. */
type Scene = {
	graph: GraphBlock;
	legs: Map<string, Leg[]>;
	feeds: Map<number, JoinFeed> | undefined;
	outcome: Outcome;
};

const MOST_REASONS = 8;

/** Why a node was never scheduled: each way into it is traced back to the decision that went another way. */
export function absenceText(address: string, plan: Plan, route: Route, outcome: Outcome): string[] {
	const placed = nodesOf(plan);
	const node = placed.find((each) => each.address === address)?.node as Node;
	const holder = placed.find(({ node: { body } }) => body.kind === "graph" && body.nodes.includes(node));
	const blocks = [...route.legs.values()].filter((leg) => leg.node === holder?.address && leg.isBlock);
	const block = holder?.address ? blocks.at(-1)?.visit : "";
	if (block === undefined) return [`It is inside ${holder?.address}, which never started.`];

	const graph = holder?.node.body as GraphBlock;
	const ids = new Map(graph.nodes.map(({ id }) => [addressOf(holder?.address ?? "", id), id]));
	const inBlock = [...route.legs.values()].filter((leg) => leg.parent === block);
	const legs = Map.groupBy(inBlock, (leg) => ids.get(leg.node) as string);
	const reasons = traceBack(node.id, { graph, legs, feeds: route.joins.get(block), outcome });
	if (reasons.length === 0) return ["No way leads to it from an entry of the graph."];
	const more = reasons.length - MOST_REASONS;
	return more > 0 ? [...reasons.slice(0, MOST_REASONS), `… and ${more} more ways that were not taken.`] : reasons;
}

function traceBack(target: string, scene: Scene): string[] {
	const into = Map.groupBy(linksOf(scene.graph), (link) => link.to);
	/** For each node that never ran, the one after it on the way to the target. */
	const towards = new Map<string, string | undefined>([[target, undefined]]);
	const reasons = new Set<string>();
	for (const id of towards.keys()) {
		const links = into.get(id) ?? [];
		for (const join of new Set(links.filter((link) => link.via === "join").map((link) => link.index as number))) {
			reasons.add(joinText(scene.graph, join, scene.feeds?.get(join)));
		}
		const guard = scene.graph.pace === "eager" ? scene.graph.joins.findIndex(({ to }) => to[0] === id) : -1;
		if (guard >= 0) reasons.add(joinText(scene.graph, guard, scene.feeds?.get(guard)));
		for (const link of links) {
			if (scene.feeds?.get(link.via === "join" ? (link.index as number) : guard)?.waiting.has(link.from)) continue;
			const visits = scene.legs.get(link.from);
			if (visits) reasons.add(`${wayText(link.from, id, towards)}: ${obstacle(link, visits, scene.outcome)}.`);
			else if (!towards.has(link.from)) towards.set(link.from, id);
		}
	}
	return [...reasons];
}

function wayText(from: string, first: string, towards: Map<string, string | undefined>): string {
	const way = [from];
	for (let id: string | undefined = first; id !== undefined; id = towards.get(id)) way.push(id);
	return `${(way.length > 6 ? [...way.slice(0, 3), "…", ...way.slice(-2)] : way).join(" → ")} was not taken`;
}

export function joinText(graph: GraphBlock, index: number, feed: JoinFeed | undefined): string {
	const { from = [], to = [] } = graph.joins[index] ?? {};
	const [had, lacked] = [true, false].map((fed) =>
		listed(from.filter((source) => !!feed?.waiting.has(source) === fed)),
	);
	if (!had && !feed?.fired) return `The join before ${targetsText(to)} never fired: it needs ${lacked}.`;
	const fired = feed?.fired ? "did not fire again" : "never fired";
	return `The join before ${targetsText(to)} ${fired}: ${had ? `it had ${had}, and ` : "it "}lacked ${lacked || "a token from the same lap"}.`;
}

/** What kept a node that did run from leading along this link. */
function obstacle(link: Link, visits: Leg[], { status, failure }: Outcome): string {
	const last = visits.at(-1) as Leg;
	const chooser = visits.findLast((leg) => leg.choice);
	const { visit, outcome, fate } = last;
	if (link.via === "limit")
		return `${link.from} had ${plural(visits.length, "visit")}, and nothing led to it past its limit`;
	if (last.next) return `the agent of ${visit} chose ${last.next} instead`;
	if (outcome === "cancelled" && fate !== "discarded") return `${visit} was cancelled when the graph ended`;
	if (
		(link.via === "case" || link.via === "otherwise") &&
		chooser?.choice &&
		!chooser.choice.to.includes(link.to) &&
		(chooser === last || fate !== "open")
	) {
		const { to, seq } = chooser.choice;
		const earlier = visits.length > 1 ? `, the last of ${visits.length} visits,` : "";
		return `${chooser.visit}${earlier} went to ${targetsText(to)} instead (event ${seq}), because ${choiceReason(chooser.choice)}`;
	}
	if (fate === "discarded") return `a goto ${outcome === "cancelled" ? "cancelled" : "dropped the step of"} ${visit}`;
	if (outcome === "failed") return `${visit} failed with ${last.failure?.code}`;
	if (link.via === "error" && outcome === "succeeded") return `${link.from} never failed`;
	if (fate === "committed") {
		if (outcome === "absorbed" && link.via !== "join")
			return `${visit} failed with ${last.failure?.code}, and its onError led elsewhere`;
		if (link.via !== "join" && !failure) return `the graph had reached its end by the time that ${visit} did`;
		return failure
			? `the run failed with ${failure.code} after ${visit}`
			: `a goto dropped what ${visit} had given the join`;
	}
	const run = `the run ${failure ? `failed with ${failure.code}` : `is ${status}`}`;
	if (outcome === "succeeded" || outcome === "absorbed")
		return `${visit} has ended but waits for the nodes beside it, and ${run}`;
	return `${visit} has not ${outcome === "queued" ? "started" : "ended"}, and ${run}`;
}
