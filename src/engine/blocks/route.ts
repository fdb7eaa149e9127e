import type { Comparison, Expr } from "../../plan/expr.ts";
import { type Json, pathText } from "../../plan/json.ts";
import type { Route, Target } from "../../plan/plan.ts";
import { cutToBytes } from "../../plan/text.ts";
import { evaluate, holds, type Reader } from "../evaluate.ts";
import type { Test } from "../events.ts";

/** The log keeps this much of a value that a condition read. The whole of it is in the state. */
const SHOWN_BYTES = 120;

export type Choice = { case?: number; to: Target[]; tests: Test[] };

/** Takes the first case that holds, and notes what settled that case and each one before it. */
export function choose(route: Route, read: Reader): Choice {
	const tests: Test[] = [];
	for (const [index, { when, to }] of route.cases.entries()) {
		const held = holds(when, read);
		collect({ tests, index, read }, when, held, false);
		if (held) return { case: index, to, tests };
	}
	return { to: route.otherwise ?? [], tests };
}

type Inquiry = { tests: Test[]; index: number; read: Reader };

/** An `all` that failed and an `any` that held are settled by one part; the others, by every part. */
function collect(inquiry: Inquiry, condition: Expr, held: boolean, negated: boolean): void {
	if (!("op" in condition)) return;
	const { op, args } = condition;
	if (op === "not" || op === "all" || op === "any") {
		const settling = op === (held ? "any" : "all") ? [args.find((arg) => holds(arg, inquiry.read) === held)] : args;
		for (const part of settling) collect(inquiry, part as Expr, held !== (op === "not"), negated !== (op === "not"));
		return;
	}
	const [subject, operand] = args;
	if (!subject) return;
	const path =
		"ref" in subject
			? pathText(subject.ref.of === "state" ? subject.ref.path : [subject.ref.of, ...subject.ref.path])
			: "the value";
	const test: Test = { case: inquiry.index, path, op: op as Comparison };
	if (operand) test.wanted = "value" in operand ? operand.value : clip(evaluate(operand, inquiry.read) ?? null).was;
	const value = evaluate(subject, inquiry.read);
	if (value !== undefined) Object.assign(test, clip(value));
	if (negated) test.negated = true;
	inquiry.tests.push(test);
}

function clip(value: Json): Pick<Test, "was" | "clipped"> {
	if (typeof value !== "string" && (typeof value !== "object" || value === null)) return { was: value };
	// Strings are cut and lists summed up before they are serialised, so that a large one costs no more than a small one.
	if (Array.isArray(value) && value.length > 20) return { clipped: `a list of ${value.length} items` };
	const text = JSON.stringify(value, (_, part) => (typeof part === "string" ? part.slice(0, SHOWN_BYTES) : part));
	const shown = cutToBytes(text, SHOWN_BYTES);
	return shown === text ? { was: JSON.parse(text) } : { clipped: `${shown}…` };
}
