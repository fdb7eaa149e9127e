import { basename } from "node:path";
import type { Line } from "./slash.ts";
import { splitLine, wordsOf } from "./words.ts";

/** The `/graph` command that `/flows` stands for. */
export function flowsLine(line: string): Line {
	const typed = `/flows ${line}`;
	const { words, names } = splitLine(`show ${line}`);
	if (names.length > 0) return { typed, words, given: { undrawn: true } };
	return { typed, words: words.with(0, "list"), given: { format: "flow" } };
}

/** The `/graph` command that `/run` stands for. */
export function runLine(line: string): Line {
	const typed = `/run ${line}`;
	if (line.trim() === "") return { ...flowsLine(""), typed };
	const running = splitLine(`run ${line}`);
	if (running.names[0] !== "resume") return { typed, words: wordsOf(running) };

	const resuming = splitLine(`resume ${line.replace(/(?<!\S)resume(?!\S)/, "")}`);
	const [run] = resuming.names;
	const words = wordsOf(resuming);
	if (run === undefined) return { typed, words: [...words, "last"], given: { resumable: true } };
	// A run's directory is named by its id.
	return { typed, words, given: { run: basename(run), oldest: true } };
}
