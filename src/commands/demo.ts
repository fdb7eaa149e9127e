import { fileURLToPath } from "node:url";
import { outcomeReport } from "./attend.ts";
import type { Front, Report } from "./command.ts";
import { explain } from "./explain.ts";
import { launch } from "./run.ts";
import { valueText } from "./text/outcome.ts";

function shipped(file: string): string {
	return fileURLToPath(new URL(`../../graphs/${file}`, import.meta.url));
}

export async function demo(_: object, front: Front): Promise<Report> {
	const files = { graph: shipped("research-write-review.json"), script: shipped("demo/script.json") };
	const outcome = await launch({ ...files, input: `@${shipped("demo/input.json")}`, yes: true }, front);
	const report = outcomeReport(outcome, front, false);
	if (outcome.status !== "completed") return report;
	const { text: account } = await explain({ run: outcome.runId }, front);
	const { prefix } = front;
	const sections = [
		`\n${valueText(outcome.result ?? null)}`,
		`$ ${prefix} explain ${outcome.runId}\n${account?.()}`,
		`With a model of your own: ${prefix} run ${outcome.graph} "your question"`,
	];
	return { ...report, text: () => sections.join("\n\n") };
}
