import type { Arrival, Leg, VisitOutcome } from "../../../projections/route-view.ts";
import type { Spending } from "../../../projections/usage.ts";
import type { Logged } from "../../engine/events.ts";
import { commandLine, plural } from "../../plan/text.ts";
import { incidentText } from "./incidents.ts";
import { columns, facts, oneLine } from "./layout.ts";
import { failureText } from "./outcome.ts";
import { caseText, causeLines, choiceReason, leadText, loopEnding } from "./reasons.ts";
import { clock, duration, spending } from "./units.ts";

const MARKS: Record<VisitOutcome, string> = {
	queued: "○",
	running: "▸",
	interrupted: "‖",
	retrying: "↻",
	waiting: "?",
	succeeded: "✓",
	absorbed: "!",
	failed: "✗",
	cancelled: "×",
};

const STATES: Partial<Record<VisitOutcome, string>> = {
	queued: "not started",
	running: "running",
	interrupted: "interrupted",
	retrying: "waiting to retry",
	waiting: "waiting for an answer",
	cancelled: "cancelled",
};

const MARGIN = "    ";

/** Visits and what happened to the run between them, in order, each visit with why it came next. */
export function accountText(
	account: (Leg | Arrival | Logged)[],
	{ byVisit }: Spending,
	held: Set<string>,
	legs?: "all",
): string {
	const entries = legs ? account : account.filter((entry) => !("visit" in entry) || isWorthTelling(entry));
	const told = entries.filter((entry) => "visit" in entry);
	const heads = columns(told.map((leg) => headOf(leg, byVisit))).values();
	const lines: string[] = [];
	for (const entry of entries) {
		if ("lead" in entry) lines.push(arrivalText(entry));
		else if (!("visit" in entry)) lines.push(`— ${clock(entry.at)} ${happeningText(entry)}`);
		else lines.push([heads.next().value, ...detailsOf(entry, held)].join(`\n${MARGIN}`));
	}
	return lines.join("\n");
}

/** Blocks that only arrange their nodes show in those nodes' paths and causes. They get a line when they have more to say. */
function isWorthTelling({ block, isHidden, leads, failure, judgement, children, outcome }: Leg): boolean {
	if (isHidden) return failure !== undefined || leads[0]?.via === "landing";
	if (block === undefined || block === "graph" || outcome === "absorbed") return true;
	if (failure && failure.visit === undefined) return true;
	return block === "loop" ? judgement !== undefined : children === 0 && outcome === "succeeded";
}

function arrivalText({ block, lead, failure }: Arrival): string {
	const end = failure ? "fail" : "done";
	return `■ ${block ? `${block}/` : ""}${end}\n${MARGIN}${leadText(lead, end)}`;
}

function headOf(leg: Leg, byVisit: Spending["byVisit"]): string[] {
	const usage = byVisit.get(leg.visit);
	return [
		`${leg.outcome === "succeeded" && leg.verdict === "fail" ? "−" : MARKS[leg.outcome]} ${leg.visit}`,
		leg.attempts > 0 ? duration(leg.durationMs).padStart(6) : "",
		facts(
			(leg.argv || leg.verdict !== "pass") && leg.verdict !== "ok" && leg.verdict,
			usage && spending(usage),
			leg.attempts > 1 && plural(leg.attempts, "attempt"),
			STATES[leg.outcome],
		),
	];
}

function detailsOf(leg: Leg, held: Set<string>): string[] {
	const lines = leg.block === "loop" && leg.judgement ? [loopEnding(leg)] : causeLines(leg);
	if (leg.block === "choice" && leg.judgement) lines.push(caseText(leg));
	if (leg.block === "fan" && leg.children === 0 && !leg.failure) lines.push("its list was empty");
	if (leg.argv) lines.push(`$ ${oneLine(commandLine(leg.argv), 160)}`);
	for (const [index, incident] of leg.incidents.entries())
		lines.push(...incidentText(incident, leg.incidents[index - 1], held).split("\n"));
	const { choice } = leg;
	// A choice that leads on is told where it leads. One that leads nowhere has no other place.
	if (choice?.to.every((target) => typeof target !== "string" && target.end === "branch")) {
		const noWay = choice.to.length === 0 ? ", and there is no default" : "";
		lines.push(`then ${leg.node} → end: ${choiceReason(choice)}${noWay}`);
	}
	if (leg.fate === "discarded" && leg.outcome !== "cancelled")
		lines.push("its step was dropped by a goto, so it wrote nothing");
	return lines;
}

/** Something that happened to the whole run. */
function happeningText({ event }: Logged): string {
	switch (event.type) {
		case "run_started":
			return `started by ${event.by}`;
		case "run_resumed": {
			const limits = Object.entries(event.limits ?? {}).map(([name, max]) => `, ${name} set to ${max}`);
			const models = [...new Set(Object.values(event.agents ?? {}).map((agent) => `, now on ${agent.model}`))];
			const timeout = event.timeoutMs === undefined ? "" : `, with a timeout of ${duration(event.timeoutMs)}`;
			return `resumed by ${event.by}${limits.join("")}${timeout}${models.join("")}`;
		}
		case "owner_lost":
			return "found crashed: its owner had died";
		case "pause_requested":
			return `${event.now ? "interrupted" : "paused"} by ${event.by}`;
		case "stop_requested":
			return `stop requested by ${event.by}`;
		case "goto_requested":
			return `moved to ${event.node} by ${event.by}`;
		case "run_ended":
			return event.failure ? `${event.status}: ${oneLine(failureText(event.failure), 400)}` : event.status;
		default:
			return event.type;
	}
}
