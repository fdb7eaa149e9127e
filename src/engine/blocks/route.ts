import { type Expr, isComparison, refsIn } from "../../plan/expr.ts";
import { exprText } from "../../plan/expr-text.ts";
import type { Json } from "../../plan/json.ts";
import { cutToBytes } from "../../plan/text.ts";
import { evaluate, type Reader } from "../evaluate.ts";
import type { Failure, Test } from "../events.ts";

/** The log keeps this much of a value that a condition read. The whole of it is in the state. */
const SHOWN_BYTES = 120;

/** `case` is absent when none held, and `failure` is there when one could not be worked out. */
export type Choice = { case?: number; tests: Test[]; failure?: Failure };

/** Takes the first condition that holds, and notes what settled it and each one before it. */
export function firstThatHolds(conditions: Expr[], read: Reader): Choice {
	const tests: Test[] = [];
	for (const [index, when] of conditions.entries()) {
		const value = evaluate(when, read);
		if (value === undefined) return { tests, failure: unreadable(when, read) };
		collect({ tests, index, read }, when, value === true, false);
		if (value === true) return { case: index, tests };
	}
	return { tests };
}

export function unreadable(expr: Expr, read: Reader): Failure {
	const absent = refsIn(expr).find((ref) => ref.of !== "variable" && read(ref) === undefined);
	const message = absent
		? `${exprText({ ref: absent })} is absent.`
		: `${exprText(expr)} reads something that is absent.`;
	return { code: "CONDITION_UNREADABLE", message, repeats: true };
}

type Inquiry = { tests: Test[]; index: number; read: Reader };

/** An `all` that failed and an `any` that held are settled by one part; the others, by every part. */
function collect(inquiry: Inquiry, condition: Expr, held: boolean, negated: boolean): void {
	if ("value" in condition) return;
	const { op, args } = "op" in condition ? condition : { op: undefined, args: [] };
	if (op === "not" || op === "all" || op === "any") {
		const settling = op === (held ? "any" : "all") ? [args.find((arg) => evaluate(arg, inquiry.read) === held)] : args;
		for (const part of settling) if (part) collect(inquiry, part, held !== (op === "not"), negated !== (op === "not"));
		return;
	}
	// Whatever is not a comparison is a value that is wanted to be true.
	const [subject, operand] = op && isComparison(op) ? (args as [Expr, Expr?]) : [condition, { value: true }];
	const test: Test = { case: inquiry.index, path: exprText(subject), op: op && isComparison(op) ? op : "eq" };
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
