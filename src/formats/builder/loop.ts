import { type Expr, recordAt } from "../../plan/expr.ts";
import type { LoopBlock } from "../../plan/plan.ts";
import type { Build } from "./blocks.ts";
import { type Draft, nested, nodesIn, objectOf, outputOf, type Step } from "./draft.ts";
import { expecting, functionNode, prepared, type UserCode } from "./lambdas.ts";
import { inside } from "./lowering.ts";
import { checkOptions, mistake } from "./mistakes.ts";
import type { LoopOptions } from "./options.ts";

type LoopSpec = LoopOptions & { body: unknown; until: UserCode; start?: unknown; next?: UserCode };

const MAX_ITERATIONS = 5;

/** Without `start` and `next`, the carry is the output before the loop, and then each iteration's last. */
export function loopStep(draft: Draft, id: string, spec: LoopSpec, build: Build): Step {
	checkOptions(id, spec, ["body", "until"], ["start", "next", "max", "onMax"]);
	const { start, next, max = MAX_ITERATIONS, onMax } = spec;
	if ((start === undefined) !== (next === undefined)) throw mistake(id, '"start" and "next" go together.');
	const round = build(id, spec.body, nested(draft, id, { name: "carry", value: recordAt([id, "carry"]) }));
	const first = next && prepared(draft, `${id}-start`, start);
	const following = next && prepared(round, `${id}-next`, next);
	const until = expecting(spec.until, (value) => typeof value !== "boolean" && "true or false");
	const last = objectOf(round.steps.map((step) => [step.id, afterLoop(round.scope.get(step.id) as Expr, id)]));
	return {
		value: objectOf(
			Object.entries({ converged: outputOf(id, "converged"), iterations: outputOf(id, "iterations"), last }),
		),
		lower(lowering) {
			const inner = inside(lowering, id);
			const nodes = [
				...nodesIn(round, inner),
				...(following?.lower(inner) ?? []),
				functionNode(round, `${id}-until`, until, inner),
			];
			const body: LoopBlock = {
				kind: "loop",
				body: { id: "", body: { kind: "sequence", nodes } },
				until: outputOf(`${id}-until`),
				max,
				carry: { first: (first ?? draft.last).value, next: (following ?? round.last).value },
				mayNotConverge: onMax === "continue" || undefined,
			};
			return [...(first?.lower(lowering) ?? []), { id, body }];
		},
	};
}

/** The value of a step of the loop's body, as it is read once the loop has ended. */
function afterLoop(value: Expr, id: string): Expr {
	if ("ref" in value) return outputOf(id, "last", ...value.ref.path);
	return "op" in value ? { ...value, args: value.args.map((arg) => afterLoop(arg, id)) } : value;
}
