import type { PiHost } from "../executors/agent/host.ts";
import type { Ask } from "../runtime/asker.ts";

export type { Outcome } from "../../projections/outcome.ts";
export type { Question } from "../engine/events.ts";
export type { Ask };

/** What a front end offers the commands. The shell, Pi's `/graph` and Pi's tools differ only in this. */
export type Front = {
	/** What goes before a command when one is suggested. */
	prefix: "graphlog" | "/graph";
	/** Who the log says did it. */
	by: string;
	/** A model gets no paths outside the project and no `--yes`. */
	driver: "person" | "model";
	cwd: string;
	columns: number;
	/** Absent when nobody is there. */
	confirm?: (question: string) => Promise<boolean>;
	ask?: Ask;
	/** Lines that say what is going on and are no part of the result. */
	progress(text: string): void;
	/** Lines of a result that is streamed. */
	print(text: string): Promise<void>;
	readStdin?: () => Promise<string>;
	/** Aborting suspends a run that the command owns. */
	signal: AbortSignal;
	/** Told as soon as the command owns a run. */
	started?: (runId: string) => void;
	/** Is handed the means to suspend that run once its running nodes have ended. It takes effect at once. */
	attending?: (pause: (by: string) => void) => void;
	/** Inside Pi: the session's models and tools, and `trusted` when Pi itself was told to trust the project. */
	pi?: { host: Omit<PiHost, "projectTrusted">; trusted: boolean; templates?: { name: string; path: string }[] };
};

/** 0 done; 1 the run failed or was stopped, or replay diverged; 2 refused; 3 the run waits or is suspended. */
export type ExitCode = 0 | 1 | 2 | 3;

/** A command's result as data, for `--json`, and as text. A command that streamed its result has neither. */
export type Report = { data?: unknown; text?: () => string; exitCode?: ExitCode };

export type Positional = { name: string; describe: string; optional?: true; rest?: true };
/** A flag takes a value when it names one. */
export type Flag = { describe: string; value?: string; repeated?: true };

export type Command = {
	name: string;
	summary: string;
	positionals: Positional[];
	flags: Record<string, Flag>;
	/** Loaded on use, so that a command pays only for the modules that it needs. */
	load(): Promise<(args: never, front: Front) => Promise<Report>>;
};
