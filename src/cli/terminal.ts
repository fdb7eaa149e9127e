import { createInterface } from "node:readline/promises";
import type { Question } from "../commands/command.ts";
import { questionText, type Reading, readAnswer } from "../commands/dialog.ts";

/** `undefined` when the person ends the input, or the signal takes the prompt down. */
async function readLine(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
	const terminal = createInterface({ input: process.stdin, output: process.stderr });
	// The line editor turns the terminal's own Ctrl-C off.
	terminal.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
	const closed = new Promise<undefined>((resolve) => terminal.once("close", () => resolve(undefined)));
	try {
		return await Promise.race([terminal.question(prompt, { signal }).catch(() => undefined), closed]);
	} finally {
		terminal.close();
	}
}

export async function confirm(question: string): Promise<boolean> {
	process.stderr.write(`${question}\n`);
	return readAnswer({ form: "confirm" }, (await readLine("[y/N] ")) ?? "")?.value === true;
}

export async function ask(question: Question, signal: AbortSignal): Promise<Reading | undefined> {
	const comments = question.form === "input" ? "" : 'Add ": a comment" for the next agent. ';
	process.stderr.write(`\n${questionText(question)}\n${comments}Ctrl-D leaves the question open.\n`);
	for (let line = await readLine("> ", signal); line !== undefined; line = await readLine("> ", signal)) {
		if (line.trim() === "") continue;
		const reading = readAnswer(question, line);
		if (reading) return reading;
		process.stderr.write("That is not one of the answers.\n");
	}
	return undefined;
}
