import type { Logged } from "../src/engine/events.ts";
import type { Leg, Route, VisitOutcome } from "./route-view.ts";

// How the events about one visit change its leg of the route.

/** The root has no leg: it is the run. */
export function followVisit(view: Route, leg: Leg | undefined, logged: Logged): void {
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
			[leg.block, leg.input] = [event.kind, event.input];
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
			if (leg.incidents.at(-1)?.event.type === "visit_cancelled")
				leg.outcome = "output" in event ? "succeeded" : "cancelled";
			if ("output" in event) [leg.verdict, leg.next] = [event.verdict, event.next];
			if (
				event.exit ||
				(event.kept && !leg.isHidden) ||
				leg.leads[0]?.via === "landing" ||
				("branch" in event && event.branch)
			)
				leg.incidents.push(logged);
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
		case "ledger_updated":
			leg.incidents.push(logged);
			break;
		case "visit_succeeded":
			become("succeeded");
			leg.verdict = event.verdict ?? leg.verdict;
			break;
		case "case_chosen":
			leg.judgement = event;
			break;
		case "loop_judged":
			leg.judgement = event;
			if (event.stop) endLoop(view, view.legs.get(leg.parent) as Leg, event);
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
			// A command that is spared goes on, and so does its clock.
			if (event.spared) leg.incidents.push(logged);
			else become("cancelled");
			break;
		case "visit_reopened":
			leg.incidents.push(logged);
			become(leg.block ? "running" : "queued");
			leg.failure = undefined;
			break;
		case "route_chosen":
			leg.choice = { ...event, seq };
			break;
	}
}

/** A loop is told where it ended, after its iterations. */
function endLoop(view: Route, loop: Leg, judgement: Leg["judgement"]): void {
	loop.judgement = judgement;
	view.account.delete(loop);
	view.account.add(loop);
}

/** Brings the attempts under way up to `at`: the present for a live run, and for a dead one its last event. */
export function closeRoute(view: Route, at: number, isLive: boolean): void {
	for (const leg of [...view.working]) {
		rest(view, leg, at);
		if (isLive) leg.outcome = "running";
	}
}

/** Stops the clock of the attempt under way, if there is one. */
export function rest(view: Route, leg: Leg, at: number): void {
	if (leg.since === undefined) return;
	leg.durationMs += Math.max(0, at - leg.since);
	leg.since = undefined;
	leg.outcome = "interrupted";
	view.working.delete(leg);
}

/** Whatever is still open inside a visit shares its fate. */
export function seal(view: Route, block: string, fate: Leg["fate"]): void {
	for (const leg of view.steps.get(block) ?? []) {
		leg.fate = fate;
		if (leg.block) seal(view, leg.visit, fate);
	}
	view.steps.delete(block);
}
