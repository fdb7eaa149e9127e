import { isRefusal, messageOf } from "../plan/refusal.ts";
import type { ExitCode, Front, Report } from "./command.ts";
import { type Args, commandNamed, parseArgs } from "./parse.ts";
import { printable } from "./text/printable.ts";

/** What a front end shows. `text` is safe for a terminal. `refused` marks it as an error rather than a result. */
export type Executed = { data: unknown; text: string; exitCode: ExitCode; refused?: true };

/** Runs a command line, without its `graphlog` or `/graph`. An alias adds its own arguments as `given`. It never throws. */
export function executeLine(words: string[], front: Front, given?: Args): Promise<Executed> {
	const flags = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
	const json = flags.includes("--json");
	return present(front, json, async (safe) => {
		const at = words.findIndex((word) => word !== "--json");
		const name = words[at] ?? "help";
		if (name === "help" || flags.includes("--help") || flags.includes("-h")) {
			const topic = flags.find((word) => word !== "help" && !word.startsWith("-"));
			const command = topic === undefined ? undefined : await commandNamed(topic);
			const help = await (await import("./help.ts")).helpText(command, front);
			return { data: { help }, text: () => help };
		}
		const command = await commandNamed(name);
		const args = await parseArgs(command, words.toSpliced(at, 1));
		return (await command.load())({ ...args, ...given } as never, safe);
	});
}

/** Runs a command whose arguments are already data, as a tool's are. It never throws. */
export function execute(name: string, args: Args, front: Front): Promise<Executed> {
	return present(front, args.json === true, async (safe) =>
		(await (await commandNamed(name)).load())(args as never, safe),
	);
}

/** The one place where text leaves the commands, and so where it is made safe to show. */
async function present(front: Front, json: boolean, perform: (front: Front) => Promise<Report>): Promise<Executed> {
	const { confirm, ask } = front;
	const safe: Front = {
		...front,
		progress: (text) => front.progress(printable(text)),
		print: (text) => front.print(printable(text)),
		confirm: confirm && ((question) => confirm(printable(question))),
		ask: ask && ((question, signal) => ask({ ...question, prompt: printable(question.prompt) }, signal)),
	};
	try {
		const { data, text, exitCode = 0 } = await perform(safe);
		const shown = json && data !== undefined ? JSON.stringify(data, null, 2) : (text?.() ?? "");
		return { data, text: printable(shown), exitCode };
	} catch (error) {
		const [code, message] = [isRefusal(error) ? error.code : "UNEXPECTED", messageOf(error)];
		const next = isRefusal(error) ? error.next.map((line) => `${front.prefix} ${line}`) : [];
		const data = { error: { code, message, next, ...(isRefusal(error) && error.details) } };
		const text = json ? JSON.stringify(data, null, 2) : [message, ...next.map((line) => `Try: ${line}`)].join("\n");
		return { data, text: printable(text), exitCode: 2, refused: true };
	}
}
