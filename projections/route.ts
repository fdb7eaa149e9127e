import type { Cause, EventOf, Logged, RunEvent } from "../src/engine/events.ts";
import type { Json } from "../src/plan/json.ts";
import { addressOf } from "../src/plan/walk.ts";
import { fold, type Projection } from "./fold.ts";
import type { JoinFeed, Lead, Leg, Route, VisitOutcome } from "./route-view.ts";

/** Every visit, with what led to it and what befell it. */
export const route: Projection<Route> = fold(
	(): Route => ({
		account: new Set(),
		legs: new Map(),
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

/** Whatever is still open inside a visit shares its fate. */
function seal(view: Route, block: string, fate: Leg["fate"]): void {
	for (const leg of view.steps.get(block) ?? []) {
		leg.fate = fate;
		if (leg.isBlock) seal(view, leg.visit, fate);
	}
	view.steps.delete(block);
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
	if (cause.via === "limit") {
		const after = leadOf(view, block, cause.after);
		return { via: "limit", from: after.from, limit: { node: cause.node, max: cause.max, after } };
	}
	if ("from" in cause) return { via: cause.via, from: [view.legs.get(cause.from) as Leg] };
	return { via: cause.via, from: [], by: cause.via === "goto" ? view.lastMover : undefined };
}

function addLeg(view: Route, seq: number, { visit, node, parent = "", causes }: EventOf<"visit_scheduled">): void {
	const leg: Leg = {
		seq,
		visit,
		node: addressOf(view.legs.get(parent)?.node ?? "", node),
		parent,
		isBlock: false,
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

/** The root has no leg: it is the run. */
function followVisit(view: Route, leg: Leg | undefined, logged: Logged): void {
	if (!leg) return;
	const { event, seq, at } = logged;
	const become = (outcome: VisitOutcome): void => {
		rest(view, leg, at);
		leg.outcome = outcome;
	};
	const isFirstStart = event.type === "block_started" || (event.type === "attempt_started" && event.attempt === 1);
	if (isFirstStart && leg.seq < view.lastHappening && view.account.delete(leg)) view.account.add(leg);
	switch (event.type) {
		case "block_started":
			[leg.isBlock, leg.input] = [true, event.input];
			leg.outcome = "running";
			break;
		case "attempt_started":
		case "attempt_resumed":
			if (event.type === "attempt_started") [leg.attempts, leg.argv] = [event.attempt, event.argv];
			else leg.incidents.push(logged);
			leg.outcome = "running";
			leg.since = at;
			view.working.add(leg);
			break;
		case "message_recorded":
			if (event.turn?.error !== undefined || (event.role === "note" && event.turn)) leg.incidents.push(logged);
			break;
		case "attempt_finished":
			rest(view, leg, at);
			if ("output" in event) [leg.verdict, leg.next] = [event.verdict, event.next];
			if (event.exit || event.kept) leg.incidents.push(logged);
			break;
		case "attempt_cancelled":
			if (!event.failure) leg.incidents.push(logged);
			break;
		case "retry_scheduled":
		case "question_asked":
			become(event.type === "retry_scheduled" ? "retrying" : "waiting");
			leg.incidents.push(logged);
			break;
		case "question_answered":
			leg.incidents.push(logged);
			break;
		case "visit_succeeded":
			become("succeeded");
			leg.verdict = event.verdict ?? leg.verdict;
			break;
		case "visit_committed":
			leg.fate = "committed";
			view.steps.get(leg.parent)?.delete(leg);
			seal(view, leg.visit, "committed");
			break;
		case "visit_failed":
			become(event.absorbed ? "absorbed" : "failed");
			leg.failure = event.failure;
			leg.incidents.push(logged);
			break;
		case "visit_cancelled":
			become("cancelled");
			break;
		case "visit_reopened":
			leg.incidents.push(logged);
			become(leg.isBlock ? "running" : "queued");
			leg.failure = undefined;
			break;
		case "route_chosen":
			leg.choice = { ...event, seq };
			break;
	}
}

/** Brings the attempts under way up to `at`: the present for a live run, and for a dead one its last event. */
export function closeRoute(view: Route, at: number, isLive: boolean): void {
	for (const leg of [...view.working]) {
		rest(view, leg, at);
		if (isLive) leg.outcome = "running";
	}
}

/** Stops the clock of the attempt under way, if there is one. */
function rest(view: Route, leg: Leg, at: number): void {
	if (leg.since === undefined) return;
	leg.durationMs += Math.max(0, at - leg.since);
	leg.since = undefined;
	leg.outcome = "interrupted";
	view.working.delete(leg);
}
