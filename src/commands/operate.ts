import { operate } from "../runtime/control.ts";
import type { Front, Outcome, Report } from "./command.ts";
import { locate } from "./locate.ts";
import { nextSteps, statusLine } from "./text/outcome.ts";

export async function goTo({ run, node }: { run: string; node: string }, front: Front): Promise<Report> {
	const outcome = await operate(await locate(run, front), { type: "goto_requested", by: front.by, node });
	return report(outcome, front, `Moved to ${node}. Files that the run has changed stay as they are.`);
}

export async function pause({ run }: { run: string }, front: Front): Promise<Report> {
	const outcome = await operate(await locate(run, front), { type: "pause_requested", by: front.by });
	return report(outcome, front, outcome.halting && "It will be suspended once its running nodes have ended.");
}

export async function stop({ run }: { run: string }, front: Front): Promise<Report> {
	const outcome = await operate(await locate(run, front), { type: "stop_requested", by: front.by });
	return report(outcome, front, outcome.halting && "It will be stopped once its running tools have ended.");
}

function report(outcome: Outcome, { prefix }: Front, note: string | undefined): Report {
	return {
		data: outcome,
		text: () => [...(note ? [note] : []), statusLine(outcome), ...nextSteps(outcome, prefix)].join("\n"),
	};
}
