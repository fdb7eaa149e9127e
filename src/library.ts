import type { Observable } from "rxjs";
import type { Outcome } from "../projections/outcome.ts";
import { eventsOf } from "../projections/project.ts";
import { graphlogHome, projectRoot } from "./catalogue/places.ts";
import type { Answer, Logged } from "./engine/events.ts";
import type { TaskFunction } from "./executors/function.ts";
import { type Built, builtOf, functionsOf, type Graph, readerOf } from "./formats/builder/built.ts";
import { isError } from "./formats/diagnostic.ts";
import type { Durability } from "./log/event-log.ts";
import type { Json } from "./plan/json.ts";
import type { Plan } from "./plan/plan.ts";
import { Refusal } from "./plan/refusal.ts";
import type { Ask } from "./runtime/asker.ts";
import { operate, resumeRun } from "./runtime/control.ts";
import { equip, type Means } from "./runtime/equip.ts";
import { checkInputSchema } from "./runtime/input-schema.ts";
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

export type StartOptions<Input = Json> = DriveOptions & { input?: Input; cwd?: string; script?: Record<string, Json> };

export type OutcomeOf<Result> = Omit<Outcome, "result"> & { result?: Result };

/** `done` resolves when the run has come to rest, with whatever status. */
export type Run<Result = Json> = { runId: string; done: Promise<OutcomeOf<Result>> };

/** `graph` is the built graph that the run began with, for its functions. */
export type ResumeOptions<Result> = DriveOptions & { answer?: Answer; graph?: Graph<unknown, Result> };

const BY = "a program";

export async function start<Input = Json, Result = Json>(
	graph: Graph<Input, Result> | Plan,
	options: StartOptions<NoInfer<Input>> = {},
): Promise<Run<Result>> {
	const { home = graphlogHome(), cwd = process.cwd(), limits, script } = options;
	// The run keeps a copy, so that it sees just what its log will give back, whatever the caller does next.
	const input: Json = JSON.parse(JSON.stringify(options.input ?? {}));
	const built = builtOf(graph);
	const plan: Plan = JSON.parse(JSON.stringify(built ? await planOf(built, cwd, options) : graph));
	if (plan.inputSchema) await checkInputSchema(plan.name, plan.inputSchema, input);
	const launch = { plan, input, cwd, project: projectRoot(cwd), limits, script };
	const { executors, agents } = await equip(launch, meansOf(options, built));
	const owner = await startRun(home, { ...launch, agents }, { ...hostOf(options), executors });
	return { runId: owner.state.launch.runId, done: owner.done as Promise<OutcomeOf<Result>> };
}

export async function run<Input = Json, Result = Json>(
	graph: Graph<Input, Result> | Plan,
	options?: StartOptions<NoInfer<Input>>,
): Promise<OutcomeOf<Result>> {
	return (await start(graph, options)).done;
}

/** Goes on with a run until it comes to rest again. An answer to a live run is handed to its owner instead. */
export async function resume<Result = Json>(
	runId: string,
	options: ResumeOptions<Result> = {},
): Promise<OutcomeOf<Result>> {
	const built = builtOf(options.graph);
	const { answer, limits } = options;
	const resumed = await resumeRun(
		await placeOf(runId, options),
		{ answer, limits },
		hostOf(options),
		({ launch, agents }) => equip(launch, { ...meansOf(options, built), recorded: agents }),
	);
	return (resumed instanceof Owner ? await resumed.done : resumed) as OutcomeOf<Result>;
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

/** Looks up the agent definitions and graphs that it names, as the CLI does for a file. */
async function planOf(built: Built, cwd: string, { projectTrusted = false }: DriveOptions): Promise<Plan> {
	const { compileEntry } = await import("./catalogue/compilation.ts");
	const { shelvesOf } = await import("./catalogue/shelves.ts");
	const { name } = built;
	const { plan, diagnostics } = compileEntry(
		{ name, level: "inline", source: { path: name, text: "" }, read: readerOf(built) },
		{ cwd, shelves: () => shelvesOf(cwd, "both"), trusted: projectTrusted, confined: false },
	).compiled;
	if (plan) return plan;
	const faults = diagnostics.filter(isError).map(({ message }) => message);
	throw new Refusal("INVALID_GRAPH", [`${name} cannot run:`, ...faults].join("\n  "), [], { diagnostics });
}

function meansOf({ functions, model, projectTrusted = false }: DriveOptions, built: Built | undefined): Means {
	return {
		functions: { ...functions, ...(built && functionsOf(built)) },
		model,
		host: async () => ({ projectTrusted }),
	};
}

function hostOf({ durability, ask }: DriveOptions): Omit<Host, "executors"> {
	return { by: BY, durability, ask };
}
