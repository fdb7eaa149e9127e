import type { Children } from "../src/engine/blocks/children.ts";
import { resultOf } from "../src/engine/blocks/graph-state.ts";
import type { Failure, Halt, Kept, Question } from "../src/engine/events.ts";
import { hasGivenUp, noUsage, type RunState, type Status, type Usage } from "../src/engine/state.ts";
import type { Json } from "../src/plan/json.ts";

/** How a run stands. Times are milliseconds since the epoch. */
export type Outcome = {
	runId: string;
	graph: string;
	status: Status;
	/** The status that it will have once its attempts in flight have ended. */
	halting?: Halt;
	/** Its owner died. Only a reader can tell, so the log alone never gives this. */
	ownerLost?: true;
	result?: Json;
	failure?: Failure;
	absorbed: RunState["absorbed"];
	questions: Question[];
	/** When the first retry is due, while nothing else is going on. */
	resumeAt?: number;
	usage: Usage;
	artifacts: RunState["artifacts"];
	/** Work that was done in a worktree and is on no branch. */
	kept: (Kept & { visit: string; refused?: string; landed?: true })[];
	/** The visits that are not yet committed: a step, the items of a fan, or an eager graph's open branches. */
	progress?: Progress;
	steps: number;
	startedAt: number;
	lastActivityAt: number;
	activeMs: number;
	/** A script stood in for the model. */
	scripted?: true;
	dryRun?: true;
	resultDisplayBytes?: number;
};

/** `first` is the path of the first. `failed` includes absorbed failures. */
export type Progress = { first: string; ended: number; total: number; failed: number };

export function outcomeOf(state: RunState): Outcome {
	const { launch, status, root } = state;
	return {
		runId: launch.runId,
		graph: launch.plan.name,
		status,
		halting: state.halting?.status,
		result: status === "completed" ? root.output : partialResult(state),
		failure: state.failure,
		absorbed: state.absorbed,
		questions: hasGivenUp(state) ? [] : [...state.questions.values()],
		resumeAt: nextRetry(state),
		usage: { ...(root.meter?.usage ?? noUsage()) },
		artifacts: state.artifacts,
		kept: [...state.kept.values()],
		progress: status === "completed" ? undefined : progressOf(root.children),
		steps: root.meter?.steps ?? 0,
		startedAt: state.startedAt,
		lastActivityAt: state.at,
		activeMs: state.activeMs,
		scripted: launch.script ? true : undefined,
		dryRun: launch.dryRun,
		resultDisplayBytes: launch.plan.resultDisplayBytes,
	};
}

function nextRetry(state: RunState): number | undefined {
	if (state.backoffs === 0 || state.inFlight.size > 0 || hasGivenUp(state)) return undefined;
	const resting = [...state.visits.values()].filter(({ phase }) => phase === "backoff");
	return resting.reduce((first, { due = first }) => Math.min(first, due), Number.POSITIVE_INFINITY);
}

function partialResult({ status, launch, root }: RunState): Json | undefined {
	return status === "failed" && launch.plan.resultOnFailure && root.graph ? resultOf(root.graph) : undefined;
}

/** A block that is all that is under way stands aside for what is inside it. */
function progressOf(children: Children | undefined): Progress | undefined {
	const [first] = children?.all ?? [];
	if (!children || !first) return undefined;
	const { all, tally } = children;
	const open = tally.queued + tally.busy + tally.resting + tally.asking;
	const inner = all.size === 1 ? progressOf(first.children) : undefined;
	return inner ?? { first: first.path, ended: all.size - open, total: all.size, failed: tally.failed + tally.absorbed };
}

/** The truth about a run whose log says that it is running, when nobody owns it. */
export function withoutOwner(outcome: Outcome): Outcome {
	if (outcome.status !== "running") return outcome;
	return { ...outcome, status: "suspended", halting: undefined, ownerLost: true };
}
