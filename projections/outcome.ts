import type { Failure, Halt, Question } from "../src/engine/events.ts";
import { hasGivenUp, type RunState, type Status, type Usage } from "../src/engine/state.ts";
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
	usage: Usage;
	artifacts: RunState["artifacts"];
	/** The step that is under way. */
	progress?: Progress;
	steps: number;
	startedAt: number;
	lastActivityAt: number;
	activeMs: number;
	/** A script stood in for the model. */
	scripted?: true;
	resultDisplayBytes?: number;
};

/** `first` is the path of the step's first visit. `failed` includes absorbed failures. */
export type Progress = { first: string; ended: number; total: number; failed: number };

export function outcomeOf(state: RunState): Outcome {
	const { launch, status, root } = state;
	return {
		runId: launch.runId,
		graph: launch.plan.name,
		status,
		halting: state.halting?.status,
		result: status === "completed" ? root.output : undefined,
		failure: state.failure,
		absorbed: state.absorbed,
		questions: hasGivenUp(state) ? [] : [...state.questions.values()],
		usage: { ...state.usage },
		artifacts: state.artifacts,
		progress: progressOf(state),
		steps: state.steps,
		startedAt: state.startedAt,
		lastActivityAt: state.at,
		activeMs: state.activeMs,
		scripted: launch.script ? true : undefined,
		resultDisplayBytes: launch.plan.resultDisplayBytes,
	};
}

function progressOf({ root: { graph } }: RunState): Progress | undefined {
	if (!graph?.step[0]) return undefined;
	const { step, queue, head, tally } = graph;
	const open = queue.length - head + tally.busy + tally.asking;
	return {
		first: graph.step[0].path,
		ended: step.length - open,
		total: step.length,
		failed: tally.failed + tally.absorbed,
	};
}

/** The truth about a run whose log says that it is running, when nobody owns it. */
export function withoutOwner(outcome: Outcome): Outcome {
	if (outcome.status !== "running") return outcome;
	return { ...outcome, status: "suspended", halting: undefined, ownerLost: true };
}
