import { refsIn } from "../plan/expr.ts";
import { exprText } from "../plan/expr-text.ts";
import { inputFaults } from "../plan/inputs.ts";
import type { Json } from "../plan/json.ts";
import type { Block, GraphBlock, Node } from "../plan/plan.ts";
import { isBlock } from "../plan/walk.ts";
import { advanceTask, startAttempt } from "./attempts.ts";
import { eager } from "./blocks/eager.ts";
import { fan, parallel } from "./blocks/fan.ts";
import { lockstep } from "./blocks/lockstep.ts";
import { loop } from "./blocks/loop.ts";
import type { Rule } from "./blocks/rule.ts";
import { choice, sequence } from "./blocks/sequence.ts";
import type { Draft } from "./draft.ts";
import { fail } from "./endings.ts";
import { evaluate } from "./evaluate.ts";
import type { Failure } from "./events.ts";
import { conclude } from "./halt.ts";
import { within } from "./limits.ts";
import { read, type Visit } from "./state.ts";

const RULES: Record<Exclude<Block["kind"], "graph"> | GraphBlock["pace"], Rule> = {
	lockstep,
	eager,
	fan,
	parallel,
	sequence,
	choice,
	loop,
};

/** A record ends after about this many decisions, so that a loop with no effect in it can still be stopped. */
const DECISIONS_PER_RECORD = 1000;

function ruleOf(block: Block): Rule {
	return RULES[block.kind === "graph" ? block.pace : block.kind];
}

export function start(draft: Draft, visit: Visit): void {
	const { body, input } = visit.node;
	if (!isBlock(body)) {
		startAttempt(draft, visit, body);
		return;
	}
	if (visit.parent && !within(draft, visit, ["attempts"])) return;
	const given = body.kind === "fan" ? body.items : body.kind === "loop" ? body.carry?.first : input;
	const value = visit.parent && given && evaluate(given, (ref) => read(visit, ref, "keep"));
	draft.emit({ type: "block_started", visit: visit.path, kind: body.kind, input: value });
	const failure = visit.parent && inputFailure(visit.node, value);
	if (failure) fail(draft, visit, failure);
	else ruleOf(body).begin(draft, visit);
	draft.wake(visit);
}

/** A block that is not given what it needs fails before anything in it is paid for. */
function inputFailure({ body, input }: Node, value: Json | undefined): Failure | undefined {
	const required = value === undefined ? refsIn(input).find((ref) => ref.required) : undefined;
	if (required) return { code: "MISSING_INPUT", message: `${exprText({ ref: required })} is missing.`, repeats: true };
	const faults = body.kind === "graph" && body.inputs && value !== undefined ? inputFaults(body.inputs, value) : [];
	return faults.length > 0 ? { code: "BAD_INPUT", message: faults.join(" "), repeats: true } : undefined;
}

/** Makes every decision that is due. */
export function settle(draft: Draft): void {
	const { agenda, events, state } = draft;
	for (let visit = agenda.at(-1); visit; visit = agenda.at(-1)) {
		if (events.length > DECISIONS_PER_RECORD && state.status === "running" && !state.halting) {
			if (!state.yielded) draft.emit({ type: "run_yielded" });
			return;
		}
		const emitted = events.length;
		const { body } = visit.node;
		if (!isBlock(body)) advanceTask(draft, visit, body);
		else if (visit.phase === "running") ruleOf(body).advance(draft, visit, start);
		if (events.length === emitted) agenda.pop();
	}
	conclude(draft);
}
