import type { Cause, EventOf, Logged, RunEvent } from "../src/engine/events.ts";
import type { Json } from "../src/plan/json.ts";
import { addressOf, nodesOf } from "../src/plan/walk.ts";
import { fold, type Projection } from "./fold.ts";
import { followVisit, rest, seal } from "./route-leg.ts";
import type { JoinFeed, Lead, Leg, Route } from "./route-view.ts";

/** Every visit, with what led to it and what befell it. */
export const route: Projection<Route> = fold(
	(): Route => ({
		account: new Set(),
		legs: new Map(),
		hidden: new Set(),
		steps: new Map(),
		joins: new Map(),
		working: new Set(),
		lastAt: 0,
		lastHappening: 0,
		lastMover: undefined,
	}),
	(view, logged) => {
		const { event } = logged;
		if ("block" in event) followBlock(view, event, logged.at);
		else if (event.type === "visit_scheduled") addLeg(view, logged.seq, event);
		else if ("visit" in event) followVisit(view, view.legs.get(event.visit), logged);
		else followRun(view, logged);
		view.lastAt = logged.at;
	},
);

function followRun(view: Route, logged: Logged): void {
	const { event } = logged;
	if (event.type === "run_started")
		for (const { address, node } of nodesOf(event.plan)) if (node.hidden) view.hidden.add(address);
	if (event.type === "goto_requested") view.lastMover = event.by;
	if (event.type === "owner_lost") {
		for (const leg of view.working) {
			rest(view, leg, view.lastAt);
			leg.incidents.push(logged);
		}
	}
	if (UNREMARKABLE.has(event.type)) return;
	view.account.add(logged);
	view.lastHappening = logged.seq;
}

const UNREMARKABLE: ReadonlySet<RunEvent["type"]> = new Set([
	"run_yielded",
	"run_continued",
	"run_halting",
	"run_waiting",
	"answer_given",
	"time_limit_reached",
] as const);

function followBlock(view: Route, event: Extract<RunEvent, { block: string }>, at: number): void {
	switch (event.type) {
		case "step_committed":
			seal(view, event.block, "committed");
			break;
		case "step_discarded":
			seal(view, event.block, "discarded");
			view.joins.delete(event.block);
			break;
		case "graph_ending":
			view.account.add({
				at,
				block: event.block,
				lead: leadOf(view, event.block, event.cause),
				failure: event.failure,
			});
			break;
		case "join_fed": {
			const { waiting } = feedOf(view, event);
			waiting.set(event.source, [...(waiting.get(event.source) ?? []), view.legs.get(event.visit) as Leg]);
			break;
		}
		case "join_fired": {
			const feed = feedOf(view, event);
			const tokens =
				event.tokens ?? Array.from(feed.waiting, ([source, [oldest]]) => ({ source, visit: oldest?.visit }));
			feed.fired = tokens.flatMap(({ source, visit }) => {
				const legs = feed.waiting.get(source) as Leg[];
				if (legs.length === 1) feed.waiting.delete(source);
				return legs.splice(
					legs.findIndex((leg) => leg.visit === visit),
					1,
				);
			});
			break;
		}
	}
}

function feedOf(view: Route, { block, join }: { block: string; join: number }): JoinFeed {
	const feeds = view.joins.get(block) ?? new Map<number, JoinFeed>();
	const feed = feeds.get(join) ?? { waiting: new Map(), fired: undefined };
	view.joins.set(block, feeds.set(join, feed));
	return feed;
}

function leadOf(view: Route, block: string, cause: Cause): Lead {
	if (cause.via === "join") return { via: "join", from: feedOf(view, { block, join: cause.join }).fired ?? [] };
	if (cause.via === "item")
		return { via: "item", from: [], item: (view.legs.get(block)?.input as Json[] | undefined)?.[cause.item - 1] };
	if (cause.via === "first") return { via: "first", from: [], outer: view.legs.get(block) };
	if (cause.via === "limit") {
		const after = leadOf(view, block, cause.after);
		return { via: "limit", from: after.from, limit: { node: cause.node, max: cause.max, after } };
	}
	if ("from" in cause) return { via: cause.via, from: [view.legs.get(cause.from) as Leg] };
	return { via: cause.via, from: [], by: cause.via === "goto" ? view.lastMover : undefined };
}

function addLeg(view: Route, seq: number, { visit, node, parent = "", causes }: EventOf<"visit_scheduled">): void {
	const outer = view.legs.get(parent);
	const address = addressOf(outer?.node ?? "", node);
	if (outer) outer.children += 1;
	const leg: Leg = {
		seq,
		visit,
		node: address,
		parent,
		block: undefined,
		isHidden: causes[0]?.via === "landing" || view.hidden.has(address),
		judgement: undefined,
		children: 0,
		input: undefined,
		outcome: "queued",
		leads: causes.map((cause) => leadOf(view, parent, cause)),
		attempts: 0,
		durationMs: 0,
		since: undefined,
		incidents: [],
		failure: undefined,
		verdict: undefined,
		next: undefined,
		argv: undefined,
		choice: undefined,
		fate: "open",
	};
	view.legs.set(visit, leg);
	view.account.add(leg);
	view.steps.set(parent, (view.steps.get(parent) ?? new Set<Leg>()).add(leg));
}
