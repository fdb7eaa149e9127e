import type { Plan } from "../plan/plan.ts";
import type { Host } from "../runtime/launch.ts";
import type { Owner } from "../runtime/owner.ts";
import type { ExitCode, Front, Outcome, Report } from "./command.ts";
import { narrator } from "./progress.ts";
import { outcomeText } from "./text/outcome.ts";
import { timedWaitText } from "./text/timed-wait.ts";

export function hostFor({ by, ask, progress, started }: Front, plan: Plan): Omit<Host, "executors"> {
	const narrate = narrator(progress);
	let run = "";
	const onRecord: Host["onRecord"] = (record, runId) => {
		run = runId;
		const type = record.events[0]?.type;
		if (type === "run_started" || type === "run_resumed") started?.(runId);
		narrate(record);
	};
	const askOrTell: Host["ask"] = async (question, signal) => {
		const reply = await ask?.(question, signal);
		if (!reply && !signal.aborted && question.due !== undefined) progress(timedWaitText(question, plan, run));
		return reply;
	};
	return { by, ask: askOrTell, onRecord };
}

/** Stays with a run that this process owns until it comes to rest, suspending it if the front end is told to quit. */
export async function attend(owner: Owner, front: Front): Promise<Outcome> {
	const suspend = (): void => {
		// A run that has already let go needs no suspending.
		owner.submit({ type: "pause_requested", by: front.by, now: true }).catch(() => {});
	};
	front.attending?.((by) => void owner.submit({ type: "pause_requested", by }).catch(() => {}));
	front.signal.addEventListener("abort", suspend);
	if (front.signal.aborted) suspend();
	const outcome = await owner.done;
	front.signal.removeEventListener("abort", suspend);
	return outcome;
}

const EXIT_CODES: Record<Outcome["status"], ExitCode> = {
	completed: 0,
	running: 0,
	failed: 1,
	stopped: 1,
	waiting: 3,
	suspended: 3,
};

export function outcomeReport(outcome: Outcome, front: Front, strict: boolean | undefined): Report {
	const isMarred = strict && outcome.status === "completed" && outcome.absorbed.length > 0;
	return {
		data: outcome,
		text: () => outcomeText(outcome, front.prefix),
		exitCode: isMarred ? 1 : EXIT_CODES[outcome.status],
	};
}
