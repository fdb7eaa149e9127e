import {
	type ExtensionAPI,
	type ExtensionContext,
	hasTrustRequiringProjectResources,
	parseArgs,
} from "@earendil-works/pi-coding-agent";
import type { Front } from "../commands/command.ts";
import type { LiveExecutor } from "../commands/speaking.ts";
import { TRANSITION_TOOL } from "../plan/task.ts";

/** `pi` and `ctx` throw once `ended` has aborted. */
export type Session = { pi: ExtensionAPI; ctx: ExtensionContext; ended: AbortSignal };

/** The way to whichever session Pi has now, for work that outlasts the session that began it. */
export class Seat {
	readonly mode: ExtensionContext["mode"];
	readonly hasUI: boolean;
	readonly #quit = new AbortController();
	/** What settles once each run that is owned here has come to rest and been reported. */
	readonly #owned = new Set<Promise<unknown>>();
	readonly #backlog: ((session: Session) => void)[] = [];
	#end = new AbortController();
	#session: Session | undefined;
	#modelRegistry: ExtensionContext["modelRegistry"];

	constructor(pi: ExtensionAPI, ctx: ExtensionContext) {
		this.mode = ctx.mode;
		this.hasUI = ctx.hasUI;
		this.#modelRegistry = ctx.modelRegistry;
		this.attach(pi, ctx);
	}

	get quitting(): AbortSignal {
		return this.#quit.signal;
	}

	attach(pi: ExtensionAPI, ctx: ExtensionContext): void {
		this.#end = new AbortController();
		this.#session = { pi, ctx, ended: this.#end.signal };
		this.#modelRegistry = ctx.modelRegistry;
		for (const act of this.#backlog.splice(0)) this.use(act);
	}

	detach(): void {
		this.#session = undefined;
		this.#end.abort();
	}

	/** Acts at once, or, between two sessions, when the next has started. */
	use(act: (session: Session) => void): void {
		if (this.#session) act(this.#session);
		else this.#backlog.push(act);
	}

	/** The session that Pi has, or, between two, the next. */
	session(): Promise<Session> {
		return new Promise((resolve) => this.use(resolve));
	}

	/** Makes `quit` wait for this. */
	hold(work: Promise<unknown>): void {
		const settled: Promise<unknown> = work.catch(() => {}).then(() => this.#owned.delete(settled));
		this.#owned.add(settled);
	}

	/** Suspends every run that is owned here. */
	async quit(): Promise<void> {
		this.#quit.abort();
		await Promise.all(this.#owned);
		this.detach();
	}

	/** The part of a `Front` that describes the session, as it is when a command begins. */
	surroundings(live?: LiveExecutor): Promise<Pick<Front, "prefix" | "cwd" | "columns" | "pi">> {
		const registry = (): ExtensionContext["modelRegistry"] => this.#modelRegistry;
		return new Promise((resolve) =>
			this.use(({ pi, ctx }) => {
				const host = {
					get modelRegistry() {
						return registry();
					},
					model: ctx.model,
					thinking: pi.getThinkingLevel(),
					tools: pi.getActiveTools().filter((tool) => tool !== TRANSITION_TOOL),
					live,
				};
				const templates = pi
					.getCommands()
					.flatMap(({ name, source, sourceInfo: { path } }) => (source === "prompt" ? [{ name, path }] : []));
				const columns = (process.stdout.columns || 100) - (this.mode === "tui" ? 2 : 0);
				resolve({ prefix: "/graph", cwd: ctx.cwd, columns, pi: { host, templates, trusted: wasTrusted(ctx) } });
			}),
		);
	}
}

/** Pi calls a project trusted without asking anyone when it holds nothing that Pi itself protects. */
function wasTrusted(ctx: ExtensionContext): boolean {
	if (!ctx.isProjectTrusted()) return false;
	return hasTrustRequiringProjectResources(ctx.cwd) || parseArgs(process.argv.slice(2)).projectTrustOverride === true;
}
