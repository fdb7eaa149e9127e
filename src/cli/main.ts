import type { Front } from "../commands/command.ts";
import { executeLine } from "../commands/execute.ts";
import type { Terminal } from "./terminal.ts";

/** Runs one command line and ends the process with its exit code. */
export async function main(words: string[]): Promise<never> {
	const { stdout, stderr } = process;
	const isJson = words.includes("--json");
	// A graph's own code runs in this process, and what it logs must not get into the JSON.
	const writeResult = stdout.write.bind(stdout);
	if (isJson) {
		stdout.write = stderr.write.bind(stderr);
		stderr.on("drain", () => stdout.emit("drain"));
	}
	const print = (text: string): Promise<void> => writeLine(writeResult, text);
	const quit = new AbortController();
	let ownsRun = false;
	const onSignal = (): void => {
		// A second signal does not wait for tools to end. The log is safe either way.
		if (!ownsRun || quit.signal.aborted) process.exit(ownsRun ? 3 : 130);
		stderr.write("\nSuspending the run…\n");
		quit.abort();
	};
	for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, onSignal);
	// A reader that has gone, as `head` does, must not take a run down with it.
	stderr.on("error", () => {});
	stdout.on("error", () => quit.abort());

	const front: Front = {
		prefix: "graphlog",
		by: `${process.env.USER ?? "a person"} in a shell`,
		driver: "person",
		cwd: process.cwd(),
		columns: stdout.columns || 100,
		progress: (text) => void stderr.write(`${text}\n`),
		print,
		readStdin: async () => (await import("node:stream/consumers")).text(process.stdin),
		signal: quit.signal,
		started: () => {
			ownsRun = true;
		},
	};
	if (stderr.isTTY && process.stdin.isTTY) {
		let terminal: Terminal | undefined;
		const open = async (): Promise<Terminal> => {
			const loaded = await import("./terminal.ts");
			terminal ??= new loaded.Terminal();
			return terminal;
		};
		const { progress } = front;
		front.progress = (text) => (terminal ? terminal.progress(text) : progress(text));
		front.confirm = async (question) => (await open()).confirm(question);
		front.ask = async (question, signal) => (await open()).ask(question, signal);
	}
	const { text, exitCode, refused } = await executeLine(words, front);
	if (text) await (refused && !isJson ? writeLine(stderr.write.bind(stderr), text) : print(text));
	await new Promise((flushed) => stderr.write("", flushed));
	// A provider's idle connections, or an extension's timers, would otherwise keep the process alive.
	process.exit(exitCode);
}

function writeLine(write: NodeJS.WriteStream["write"], text: string): Promise<void> {
	return new Promise((written) => write(`${text}\n`, () => written()));
}
