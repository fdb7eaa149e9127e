import { stripVTControlCharacters } from "node:util";
import type { Arrival, Leg, VisitOutcome } from "../../../projections/route-view.ts";
import type { Spending } from "../../../projections/usage.ts";
import type { Exit, Logged } from "../../engine/events.ts";
import { asText, commandLine, cutToBytes, plural } from "../../plan/text.ts";
import { columns, facts, oneLine } from "./layout.ts";
import { failureText } from "./outcome.ts";
import { causeLines, choiceReason, leadText } from "./reasons.ts";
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
export function accountText(entries: (Leg | Arrival | Logged)[], { byVisit }: Spending): string {
	const legs = entries.filter((entry) => "visit" in entry);
	const heads = columns(legs.map((leg) => headOf(leg, byVisit))).values();
	const lines: string[] = [];
	for (const entry of entries) {
		if ("lead" in entry) lines.push(arrivalText(entry));
		else if (!("visit" in entry)) lines.push(`— ${clock(entry.at)} ${happeningText(entry)}`);
		else lines.push([heads.next().value, ...detailsOf(entry)].join(`\n${MARGIN}`));
	}
	return lines.join("\n");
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

function detailsOf(leg: Leg): string[] {
	const lines = causeLines(leg);
	if (leg.argv) lines.push(`$ ${oneLine(commandLine(leg.argv), 160)}`);
	for (const [index, incident] of leg.incidents.entries())
		lines.push(...incidentText(incident, leg.incidents[index - 1]).split("\n"));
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

/** Something that befell one visit. */
export function incidentText({ event, at }: Logged, previous?: Logged): string {
	switch (event.type) {
		case "retry_scheduled": {
			const wait = event.due > at ? `after ${duration(event.due - at)}` : "at once";
			return `an attempt failed, and is retried ${wait}: ${oneLine(failureText(event.failure), 240)}`;
		}
		case "visit_failed":
			return `failed${event.absorbed ? ", and onError absorbed it" : ""}: ${oneLine(failureText(event.failure), 400)}`;
		case "question_asked":
			return `asked: ${oneLine(event.question.prompt, 80)}`;
		case "question_answered": {
			const wait = previous ? ` after ${duration(Math.max(0, at - previous.at))}` : "";
			const comment = event.comment ? `, adding "${oneLine(event.comment, 200)}"` : "";
			return `answered${wait} by ${event.by}: ${oneLine(asText(event.value), 80)}${comment}`;
		}
		case "message_recorded":
			if (event.turn?.error === undefined) return "its conversation was compacted";
			return `a request to ${event.turn.model} failed: ${oneLine(event.turn.error, 160)}`;
		case "attempt_finished":
			if (event.exit) return exitText(event.exit);
			return `its changes to ${plural(event.kept?.files ?? 0, "file")} are kept on ${event.kept?.ref}`;
		case "owner_lost":
			return "was in flight when the run's owner died";
		case "attempt_cancelled":
			return "was interrupted";
		case "attempt_resumed":
			return "went on from where it was";
		case "visit_reopened":
			return "was reopened";
		default:
			return event.type;
	}
}

const OUTPUT_LINES = 10;

function exitText({ code, signal, stdout, stderr }: Exit): string {
	const tails = Object.entries({ stdout, stderr }).flatMap(([name, text]) => {
		const lines = text.trim() === "" ? [] : text.trimEnd().split(/\r?\n/);
		const shown = lines.slice(-OUTPUT_LINES).map((line) => `  │ ${cutToBytes(stripVTControlCharacters(line), 200)}`);
		return shown.length > 0 ? [`${lines.length > shown.length ? "the end of its " : ""}${name}:`, ...shown] : [];
	});
	return [signal ? `was ended by ${signal}` : `exited with ${code}`, ...tails].join("\n");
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
