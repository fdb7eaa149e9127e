import type { Question } from "../../engine/events.ts";
import type { Plan } from "../../plan/plan.ts";
import { asText } from "../../plan/text.ts";
import { nodesOf } from "../../plan/walk.ts";
import { oneLine } from "./layout.ts";
import { questionText } from "./outcome.ts";

/** A question with a timeout keeps the command from ending, so whoever watches it must be told what it waits for. */
export function timedWaitText(question: Question, plan: Plan, runId: string): string {
	const body = nodesOf(plan).find(({ address }) => address === question.node)?.node.body;
	const fallback = body?.kind === "question" ? body.fallback : undefined;
	const taken = fallback === undefined ? question.exit : asText(fallback);
	return [
		questionText(question),
		taken === undefined
			? "Then it fails, since it has no default."
			: `Then it takes its default, "${oneLine(taken, 80)}". A run with --unattended takes that at once.`,
		`Answer from another shell: graphlog resume ${runId} --question '${question.id}' <answer>`,
	].join("\n");
}
