import type { Effects, Timer, Work } from "../engine/effects.ts";
import type { AttemptResult, Fact, Prompt, RunStarted } from "../engine/events.ts";
import type { AgentExecutor, Attempt, CommandExecutor, GitExecutor, RecordedAttempt } from "../executors/attempt.ts";
import { callFunction, type TaskFunction } from "../executors/function.ts";
import type { EventLog } from "../log/event-log.ts";
import type { JsonObject } from "../plan/json.ts";
import { isRefusal, messageOf } from "../plan/refusal.ts";

export type Executors = {
	agent?: AgentExecutor;
	command?: CommandExecutor;
	git?: GitExecutor;
	functions?: Record<string, TaskFunction>;
};

export type Stage = {
	dir: string;
	launch: RunStarted;
	log: EventLog;
	executors: Executors;
	/** Resolves when the fact is stored. */
	report(fact: Fact): Promise<void>;
	/** The run cannot go on, through no fault of a node. */
	giveUp(error: unknown): void;
};

/** The longest delay that `setTimeout` takes. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** Keeps what is going on outside in line with what the state asks for, and reports back in facts. */
export class Performer {
	readonly #stage: Stage;
	readonly #working = new Map<string, { control: AbortController; ended: Promise<void> }>();
	/** By visit path. */
	readonly #timers = new Map<string, { timer: Timer; handle: NodeJS.Timeout }>();

	constructor(stage: Stage) {
		this.#stage = stage;
	}

	/** `stored` is the write of the events that asked for these effects. No work starts before it. */
	reconcile({ visit, work, timer }: Effects, stored: Promise<void>): void {
		this.#setTimer(visit, timer);
		const working = this.#working.get(visit);
		if (!work) working?.control.abort();
		else if (!working) {
			const control = new AbortController();
			this.#working.set(visit, { control, ended: this.#perform(work, control.signal, stored) });
		}
	}

	#setTimer(visit: string, timer: Timer | undefined): void {
		const current = this.#timers.get(visit);
		if (current?.timer.due === timer?.due && current?.timer.fact.type === timer?.fact.type) return;
		clearTimeout(current?.handle);
		this.#timers.delete(visit);
		if (!timer) return;
		const delay = Math.max(0, timer.due - Date.now());
		const fire = (): void => {
			this.#timers.delete(visit);
			if (delay > MAX_DELAY_MS) this.#setTimer(visit, timer);
			else this.#tell(timer.fact);
		};
		this.#timers.set(visit, { timer, handle: setTimeout(fire, Math.min(delay, MAX_DELAY_MS)) });
	}

	/** Resolves when every effect has ended. */
	async abortAll(): Promise<void> {
		for (const visit of this.#timers.keys()) this.#setTimer(visit, undefined);
		const working = [...this.#working.values()];
		for (const { control } of working) control.abort();
		await Promise.all(working.map(({ ended }) => ended));
	}

	async #perform(work: Work, signal: AbortSignal, stored: Promise<void>): Promise<void> {
		let result: AttemptResult;
		try {
			await stored;
			result = signal.aborted ? { interrupted: true } : await this.#execute(work, signal);
			if (work.contract) result = await underContract(result, work.contract);
		} catch (error) {
			// A log that cannot be written or read is the run's trouble, and must not use up the node's retries.
			if (isRefusal(error) && error.code.startsWith("LOG_")) this.#stage.giveUp(error);
			result = {
				failure: {
					code: work.kind === "agent" ? "AGENT_RUNTIME_ERROR" : "EXECUTION_ERROR",
					message: messageOf(error),
					retryable: true,
					unfinished: true,
				},
			};
		}
		this.#working.delete(work.visit);
		this.#tell({ type: "attempt_finished", visit: work.visit, attempt: work.attempt, ...result });
	}

	async #execute(work: Work, signal: AbortSignal): Promise<AttemptResult> {
		const { dir, launch, log, executors, report } = this.#stage;
		const { visit, node, attempt, ordinal } = work;
		const common: Attempt = { runId: launch.runId, visit, node, attempt, ordinal, signal };
		if (work.kind === "function")
			return callFunction(executors.functions?.[work.task.name] as TaskFunction, work.input, common);
		const recording: RecordedAttempt = {
			...common,
			cwd: launch.cwd,
			dir,
			copies: work.copies,
			recorded: await log.bodies(work.recorded),
			record: (message) => report({ type: "message_recorded", visit, attempt, ...message }),
		};
		if (work.kind === "command")
			return (executors.command as CommandExecutor)({ ...recording, task: work.task, argv: work.argv });
		if (work.kind === "git") {
			const { task, input, branch } = work;
			return (executors.git as GitExecutor)({ ...recording, task, input, branch, runInput: launch.input });
		}
		const [sent, ...history] = await log.bodies([work.prompt, ...work.history]);
		const prompt = sent as Prompt;
		return (executors.agent as AgentExecutor)({
			...recording,
			task: prompt.cwd ? { ...work.task, cwd: prompt.cwd } : work.task,
			setup: work.setup,
			targets: work.targets,
			prompt,
			history,
			requestTurn: () => report({ type: "turn_requested", visit, attempt }),
		});
	}

	/** A fact that cannot be stored has already made the owner give up. */
	#tell(fact: Fact): void {
		this.#stage.report(fact).catch(() => {});
	}
}

async function underContract(result: AttemptResult, contract: JsonObject): Promise<AttemptResult> {
	if (!("output" in result)) return result;
	const { checkFor } = await import("../executors/response/schema.ts");
	const fault = (await checkFor(contract))(result.output);
	if (fault === undefined) return result;
	const failure = {
		code: "OUTPUT_SCHEMA_VALIDATION",
		message: `The output breaks the node's contract: ${fault}.`,
		retryable: true,
	} as const;
	return { failure, exit: result.exit, kept: result.kept };
}
