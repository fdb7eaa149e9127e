import type { Front } from "../commands/command.ts";
import type { Executed } from "../commands/execute.ts";
import { show, writeLine } from "./output.ts";
import type { Seat } from "./seat.ts";
import type { Widget } from "./widget.ts";

/** Where one slash command's lines go while it works. */
export type Reporter = Pick<Front, "progress" | "print"> & {
	started(runId: string): void;
	/** Called before the result goes to the conversation. */
	end(executed: Executed): Promise<void>;
};

const RECENT_LINES = 3;
const BATCH_MS = 200;

/** Print and JSON modes behave as the shell's command does, except that JSON mode's stdout belongs to Pi's events. */
export function headlessReporter(seat: Seat, command: string, json: boolean, suspend: () => void): Reporter {
	const { stdout, stderr } = process;
	const isPrint = seat.mode === "print";
	let interrupted = false;
	const onInterrupt = (): void => {
		// A second Ctrl-C does not wait for tools to end. The log is safe either way.
		if (interrupted) process.exit(3);
		interrupted = true;
		suspend();
	};
	return {
		progress: (text) => void writeLine(stderr, text),
		print: async (text) => (isPrint ? writeLine(stdout, text) : show(seat, { command, text })),
		// Pi itself handles only SIGTERM and SIGHUP here.
		started: () => void process.on("SIGINT", onInterrupt),
		async end({ text, exitCode, refused }) {
			process.off("SIGINT", onInterrupt);
			process.exitCode = exitCode;
			if (isPrint && text) await writeLine(refused && !json ? stderr : stdout, text);
		},
	};
}

/** What is said before a run starts, such as each node's model, stays on screen. Later progress passes through the widget. */
export function attendedReporter(seat: Seat, command: string, widget: Widget): Reporter {
	const owner = {};
	let heading: string | undefined;
	let recent: string[] = [];
	let unshown: string[] = [];
	let timer: NodeJS.Timeout | undefined;
	let hasShown = false;
	const flush = (): void => {
		clearTimeout(timer);
		timer = undefined;
		if (unshown.length === 0) return;
		show(seat, { command: hasShown ? "" : command, text: unshown.join("\n") });
		[unshown, hasShown] = [[], true];
	};
	const keep = (text: string): void => {
		unshown.push(text);
		timer ??= setTimeout(flush, BATCH_MS);
	};
	return {
		progress(text) {
			if (heading === undefined) return keep(text);
			recent = [...recent, ...text.split("\n").map((line) => `  ${line}`)].slice(-RECENT_LINES);
			widget.set(owner, [heading, ...recent]);
		},
		print: async (text) => keep(text),
		started(runId) {
			flush();
			heading = `Running ${runId} · /graph status ${runId} · /graph stop ${runId}`;
			widget.set(owner, [heading, ...recent]);
		},
		async end() {
			flush();
			widget.clear(owner);
		},
	};
}
