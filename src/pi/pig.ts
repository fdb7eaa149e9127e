import type { Line } from "./slash.ts";
import { splitLine, wordsOf } from "./words.ts";

/** pi-graph's names for commands that go by others in the table. */
const RENAMED: Record<string, string> = { "": "list", validate: "check", visualize: "show --mermaid" };

/** The `/graph` command that a `/pig` command stands for. */
export function pigLine(line: string): Line {
	const typed = `/pig ${line}`;
	const [, name = "", rest = ""] = /^\s*([a-z]*)(.*)$/s.exec(line) ?? [];
	const split = splitLine(`${Object.hasOwn(RENAMED, name) ? RENAMED[name] : name} ${rest}`);
	const { words, text } = split;

	if (name === "run" && text?.startsWith("{")) return { typed, words: [...words, "--input", text] };
	if (name === "inspect" && words.slice(1).every((word) => word === "--json")) {
		return { typed, words: words.with(0, "runs") };
	}
	if (name === "resume") {
		const others = words.filter((word) => word !== "--force");
		return {
			typed,
			words: wordsOf({ words: others, text }),
			given: { oldest: true, force: words.includes("--force") },
		};
	}
	return { typed, words: wordsOf(split) };
}
