import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Json } from "../../plan/json.ts";
import type { AgentAttempt } from "../attempt.ts";
import { resultInstruction } from "../response/result-file.ts";
import { nameOfVisit } from "../visit-name.ts";
import type { Entry } from "./entries.ts";
import type { Transcript } from "./transcript.ts";

/** What the agent is asked, and the result file that it is told of. */
export type Briefing = { prompt: string; file?: string };

/** Notes what the rest of the attempt depends on, unless that has been done: a later attempt may continue this one. */
export async function brief(attempt: AgentAttempt, transcript: Transcript): Promise<Briefing> {
	const { task, prompt } = attempt;
	if (task.session && !isInOwnSession(attempt.recorded)) transcript.note({ type: "own_session" });
	const isOpened = (entries: Entry[]): boolean => entries.some(({ type }) => type === "thread_opened");
	if (task.threadScope !== undefined && !isOpened(transcript.history) && !isOpened(transcript.entries)) {
		transcript.note({ type: "thread_opened", visit: attempt.visit });
	}
	if (task.response.as !== "schema" || !task.response.file) return { prompt: prompt.prompt };
	const folder = join(attempt.dir, "results");
	await mkdir(folder, { recursive: true, mode: 0o700 });
	let file = transcript.entries.find((entry) => entry.type === "result_file")?.path;
	if (file === undefined) {
		file = join(folder, `${nameOfVisit(attempt.visit)}-${attempt.attempt}.json`);
		await rm(file, { force: true });
		transcript.note({ type: "result_file", path: file });
	}
	return { prompt: [prompt.prompt, resultInstruction(file, task.response.tool)].filter(Boolean).join("\n\n"), file };
}

export function isInOwnSession(recorded: Json[]): boolean {
	return (recorded as unknown as Entry[]).some(({ type }) => type === "own_session");
}
