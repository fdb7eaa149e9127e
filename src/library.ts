import type { Observable } from "rxjs";
import type { Outcome } from "../projections/outcome.ts";
import { eventsOf } from "../projections/project.ts";
import { graphlogHome, projectRoot } from "./catalogue/places.ts";
import type { Answer, Logged } from "./engine/events.ts";
import type { TaskFunction } from "./executors/function.ts";
import type { Durability } from "./log/event-log.ts";
import type { Json } from "./plan/json.ts";
import type { Plan } from "./plan/plan.ts";
import type { Ask } from "./runtime/asker.ts";
import { operate, resumeRun } from "./runtime/control.ts";
import { equip, type Means } from "./runtime/equip.ts";
import { type Host, startRun } from "./runtime/launch.ts";
import { Owner } from "./runtime/owner.ts";
import type { ReadOptions } from "./runtime/protocol.ts";
import { readRecords } from "./runtime/reach.ts";
import { type Replay, replay as replayRecords } from "./runtime/replay.ts";
import type { RunPlace } from "./runtime/runs.ts";
import { findRun, standingOf } from "./runtime/standing.ts";

/** `home` is the folder that holds the runs. By default it is the one that `graphlog` and Pi use. */
export type Where = { home?: string };

export type DriveOptions = Where & {
	/** The code of the plan's function tasks, by name. */
	functions?: Record<string, TaskFunction>;
	durability?: Durability;
	/** Overrides, by the names in the plan's `limits`. */
	limits?: Record<string, number>;
	/** Replaces every agent's model. */
	model?: string;
	/** Lets agents load the project's own Pi settings and extensions. */
	projectTrusted?: boolean;
	/** Answers questions as they come. Without it, a run that asks comes to rest as `waiting`. */
	ask?: Ask;
};

export type StartOptions = DriveOptions & { input?: Json; cwd?: string; script?: Record<string, Json> };

/** `done` resolves when the run has come to rest, with whatever status. */
export type Run = { runId: string; done: Promise<Outcome> };

const BY = "a program";

export async function start(plan: Plan, options: StartOptions = {}): Promise<Run> {
	const { home = graphlogHome(), cwd = process.cwd(), limits, script } = options;
	// The run keeps a copy, so that it sees just what its log will give back, whatever the caller does next.
	const input: Json = JSON.parse(JSON.stringify(options.input ?? {}));
	const launch = {
		plan: JSON.parse(JSON.stringify(plan)) as Plan,
		input,
		cwd,
		project: projectRoot(cwd),
		limits,
		script,
	};
	const { executors, agents } = await equip(launch, meansOf(options));
	const owner = await startRun(home, { ...launch, agents }, { ...hostOf(options), executors });
	return { runId: owner.state.launch.runId, done: owner.done };
}

export async function run(plan: Plan, options?: StartOptions): Promise<Outcome> {
	return (await start(plan, options)).done;
}

/** Goes on with a run until it comes to rest again. An answer to a live run is handed to its owner instead. */
export async function resume(runId: string, options: DriveOptions & { answer?: Answer } = {}): Promise<Outcome> {
	const { answer, limits } = options;
	const resumed = await resumeRun(
		await placeOf(runId, options),
		{ answer, limits },
		hostOf(options),
		({ launch, agents }) => equip(launch, { ...meansOf(options), recorded: agents }),
	);
	return resumed instanceof Owner ? resumed.done : resumed;
}

export async function pause(runId: string, where: Where = {}): Promise<Outcome> {
	return operate(await placeOf(runId, where), { type: "pause_requested", by: BY });
}

export async function stop(runId: string, where: Where = {}): Promise<Outcome> {
	return operate(await placeOf(runId, where), { type: "stop_requested", by: BY });
}

export async function goTo(runId: string, node: string, where: Where = {}): Promise<Outcome> {
	return operate(await placeOf(runId, where), { type: "goto_requested", by: BY, node });
}

export async function status(runId: string, where: Where = {}): Promise<Outcome> {
	return (await standingOf(await placeOf(runId, where), { withResult: true })).outcome;
}

/** The run's events from the first, for projections. */
export function events(runId: string, options: Where & ReadOptions = {}): Observable<Logged> {
	const { bodies, follow } = options;
	return eventsOf(async function* () {
		yield* readRecords(await placeOf(runId, options), { bodies, follow });
	});
}

export async function replay(runId: string, where: Where = {}): Promise<Replay> {
	return replayRecords(readRecords(await placeOf(runId, where), { bodies: true }));
}

function placeOf(runId: string, { home = graphlogHome() }: Where): Promise<RunPlace> {
	return findRun(home, runId, projectRoot(process.cwd()));
}

function meansOf({ functions, model, projectTrusted = false }: DriveOptions): Means {
	return { functions, model, host: async () => ({ projectTrusted }) };
}

function hostOf({ durability, ask }: DriveOptions): Omit<Host, "executors"> {
	return { by: BY, durability, ask };
}
