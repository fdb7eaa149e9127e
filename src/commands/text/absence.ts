import type { Outcome } from "../../../projections/outcome.ts";
import type { JoinFeed, Leg, Route } from "../../../projections/route-view.ts";
import type { GraphBlock, Node, Plan } from "../../plan/plan.ts";
import { plural } from "../../plan/text.ts";
import { addressOf, type Link, linksOf, nodesIn, nodesOf, type Placed } from "../../plan/walk.ts";
import { listed } from "./layout.ts";
import { caseText, choiceReason, targetsText } from "./reasons.ts";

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
	const holder = placed.find((each) => nodesIn(each.node).includes(node)) as Placed;
	const outer = [...route.legs.values()].findLast(
		(leg) => leg.node === holder.address && leg.block === holder.node.body.kind,
	);
	if (holder.address !== "" && !outer)
		return [`It is inside ${holder.address}, which ${unstarted(holder, plan, route, outcome)}`];
	const block = outer?.visit ?? "";
	if (holder.node.body.kind !== "graph") return [skippedIn(holder.node, node, outer, route, outcome)];

	const graph = holder.node.body as GraphBlock;
	const ids = new Map(graph.nodes.map(({ id }) => [addressOf(holder.address, id), id]));
	const inBlock = [...route.legs.values()].filter((leg) => leg.parent === block);
	const legs = Map.groupBy(inBlock, (leg) => ids.get(leg.node) as string);
	const reasons = traceBack(node.id, { graph, legs, feeds: route.joins.get(block), outcome });
	if (reasons.length === 0) return ["No way leads to it from an entry of the graph."];
	const more = reasons.length - MOST_REASONS;
	return more > 0 ? [...reasons.slice(0, MOST_REASONS), `… and ${more} more ways that were not taken.`] : reasons;
}

function unstarted({ address, node }: Placed, plan: Plan, route: Route, outcome: Outcome): string {
	const visit = [...route.legs.values()].findLast((leg) => leg.node === address);
	if (!visit) return `never started. ${absenceText(address, plan, route, outcome).join(" ")}`;
	if (visit.failure) return `failed with ${visit.failure.code}: ${visit.failure.message}`;
	return node.id === "" && visit.outcome === "succeeded"
		? "had an empty list."
		: `has not started: ${standing(outcome)}.`;
}

/** Why a node of a sequence or a choice was not reached in the latest visit of that. */
function skippedIn(holder: Node, node: Node, outer: Leg | undefined, route: Route, outcome: Outcome): string {
	if (holder.body.kind === "choice" && outer?.judgement) {
		const { case: taken } = outer.judgement;
		const chosen = taken === undefined ? holder.body.otherwise : holder.body.cases[taken]?.nodes;
		if (!chosen?.includes(node)) return `It is in a case that was not taken. ${caseText(outer)}.`;
	}
	const siblings = [...route.legs.values()].filter((leg) => leg.parent === (outer?.visit ?? ""));
	const last = siblings.at(-1);
	const order = nodesIn(holder).map(({ id }) => addressOf(outer?.node ?? "", id));
	const past = siblings.find((leg) => order.indexOf(leg.node) > nodesIn(holder).indexOf(node));
	if (past) return `A goto by ${past.leads[0]?.by} passed over it, to ${past.visit}.`;
	const failed = last?.outcome === "failed" ? last : outer;
	if (failed?.failure)
		return `It comes after ${failed.failure.visit ?? failed.visit}, which failed with ${failed.failure.code}: ${failed.failure.message}`;
	if (last?.outcome === "cancelled") return `It comes after ${last.visit}, which was cancelled.`;
	return `It comes after ${last?.visit}, which has not ended: ${standing(outcome)}.`;
}

function standing({ failure, status }: Outcome): string {
	return `the run ${failure ? `failed with ${failure.code}` : `is ${status}`}`;
}

function traceBack(target: string, scene: Scene): string[] {
	const into = Map.groupBy(linksOf(scene.graph), (link) => link.to);
	/** For each node that never ran, the one after it on the way to the target. */
	const towards = new Map<string, string | undefined>([[target, undefined]]);
	const reasons = new Set<string>();
	for (const id of towards.keys()) {
		const links = into.get(id) ?? [];
		for (const join of new Set(links.filter((link) => link.via === "join").map((link) => link.index as number))) {
			reasons.add(joinText(scene.graph, join, scene.feeds?.get(join), scene.outcome));
		}
		const guard = scene.graph.pace === "eager" ? scene.graph.joins.findIndex(({ to }) => to[0] === id) : -1;
		if (guard >= 0) reasons.add(joinText(scene.graph, guard, scene.feeds?.get(guard), scene.outcome));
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

export function joinText(graph: GraphBlock, index: number, feed: JoinFeed | undefined, { status }: Outcome): string {
	const { from = [], to = [], quorum } = graph.joins[index] ?? {};
	const [had, others] = [true, false].map((fed) =>
		listed(from.filter((source) => !!feed?.waiting.has(source) === fed)),
	);
	const lacked = others ? `${quorum === undefined ? "" : "enough of "}${others}` : "a token from the same lap";
	const join = `The join before ${targetsText(to)}`;
	if (status !== "completed" && status !== "failed") return `${join} still waits for ${lacked}.`;
	if (!had && !feed?.fired) return `${join} never fired: it needs ${lacked}.`;
	return `${join} ${feed?.fired ? "did not fire again" : "never fired"}: ${had ? `it had ${had}, and ` : "it "}lacked ${lacked}.`;
}

/** What kept a node that did run from leading along this link. */
function obstacle(link: Link, visits: Leg[], ending: Outcome): string {
	const { failure } = ending;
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
			return `${visit} failed with ${last.failure?.code}, and its failure led elsewhere`;
		if (link.via !== "join" && !failure) return `the graph had reached its end by the time that ${visit} did`;
		return failure
			? `the run failed with ${failure.code} after ${visit}`
			: `a goto dropped what ${visit} had given the join`;
	}
	const run = standing(ending);
	if (outcome === "succeeded" || outcome === "absorbed")
		return `${visit} has ended but waits for the nodes beside it, and ${run}`;
	return `${visit} has not ${outcome === "queued" ? "started" : "ended"}, and ${run}`;
}
