import { standingOf } from "../runtime/standing.ts";
import type { Front, Report } from "./command.ts";
import { locate } from "./locate.ts";
import { nextSteps, questionText, statusLine } from "./text/outcome.ts";

export async function status({ run, json }: { run: string; json?: boolean }, front: Front): Promise<Report> {
	const { outcome, owner } = await standingOf(await locate(run, front), { withResult: json });
	const next = outcome.status === "completed" ? [] : nextSteps(outcome, front.prefix);
	return {
		data: { ...outcome, owner: owner && { pid: owner.pid, by: owner.by } },
		text: () => [statusLine(outcome), ...outcome.questions.map(questionText), ...next].join("\n"),
	};
}
