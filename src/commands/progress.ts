import { addTurn } from "../engine/attempt-state.ts";
import type { AgentSetup, Exit, LogRecord } from "../engine/events.ts";
import { noUsage, type Usage } from "../engine/state.ts";
import { incidentText } from "./text/incidents.ts";
import { facts, listed } from "./text/layout.ts";
import { duration, spending } from "./text/units.ts";

/** Each node's model. A run with agents and no set-ups is scripted. */
export function setupText(agents: Record<string, AgentSetup> | undefined, dryRun?: true): string {
	if (dryRun) return "Dry run: no model is called, nothing is run or changed, and answers are made up.";
	if (!agents) return "Scripted: no model is called.";
	const modelOf = ({ model, thinking }: AgentSetup): string => (thinking === "off" ? model : `${model}:${thinking}`);
	const byModel = Map.groupBy(Object.entries(agents), ([, setup]) => modelOf(setup));
	return [...byModel]
		.map(
			([model, users]) =>
				`${model}: ${listed(
					users.map(([node]) => node),
					30,
				)}`,
		)
		.join("\n");
}

/** Says when each agent or command starts and ends, and whatever goes wrong. The other nodes take no time worth a line. */
export function narrator(say: (line: string) => void): (record: LogRecord) => void {
	const working = new Map<string, { since: number; usage: Usage; exit?: Exit }>();
	return ({ seq, at, events }) => {
		for (const event of events) {
			if (event.type === "run_started") say(`Run ${event.runId} of ${event.plan.name}`);
			if (!("visit" in event) || event.visit === "") continue;
			const { visit } = event;
			const work = working.get(visit);
			if (
				event.type === "attempt_resumed" ||
				(event.type === "attempt_started" && (event.body || event.continues || event.argv))
			) {
				if (!work) working.set(visit, { since: at, usage: noUsage() });
				say(`▸ ${visit}${event.type === "attempt_started" && !event.continues ? "" : " goes on"}`);
			} else if (event.type === "message_recorded" && event.turn && work) {
				addTurn(work.usage, event.turn);
				if (event.turn.error !== undefined) say(`! ${visit}: ${incidentText({ seq, at, event })}`);
			} else if (event.type === "attempt_finished" && work) work.exit = event.exit;
			else if (event.type === "visit_succeeded" && work) {
				say(
					`${work.exit ? "−" : "✓"} ${visit}  ${facts(duration(at - work.since), work.exit && `fail (${work.exit.signal ?? `exit ${work.exit.code}`})`, work.usage.turns > 0 && spending(work.usage))}`,
				);
				working.delete(visit);
			} else if (event.type === "retry_scheduled" || event.type === "visit_failed") {
				say(`${event.type === "visit_failed" ? "✗" : "↻"} ${visit}: ${incidentText({ seq, at, event })}`);
			}
		}
	};
}
