import { apply, type Comparison, type Expr, literal, stateAt } from "../plan/expr.ts";
import type { Json, Path } from "../plan/json.ts";
import { messageOf } from "../plan/refusal.ts";
import type { Report } from "./report.ts";
import { json, misfit, object, oneOf, oneOrMore, refined, type Shape } from "./shape.ts";
import { described, partOf, placeOf, type Tree } from "./tree.ts";

const UNARY: readonly Comparison[] = ["exists", "truthy"];
const ORDERINGS: readonly Comparison[] = ["gt", "gte", "lt", "lte"];
const COMPARISONS: readonly Comparison[] = [...UNARY, "eq", "ne", ...ORDERINGS, "includes", "matches"];
const FORMS = 'exactly one of {"all"}, {"any"}, {"not"} and {"path", "op", "value"}';

type Test = { op: Comparison; value?: Json; tree: Tree };

/** A condition written as data: the `comparison`, or any nesting of it in `all`, `any` and `not`. */
export function combinedShape(comparison: Shape<Expr>): Shape<Expr> {
	const condition: Shape<Expr> = (tree, report) => {
		const { members } = tree;
		if (!members) return misfit(tree, report, `a condition: ${FORMS}`, "CONDITION");
		const [form = comparison, other] = forms.filter(([key]) => members.has(key)).map(([, shape]) => shape);
		return other ? report.add("CONDITION", tree.at, `A condition is ${FORMS}.`) : form(tree, report);
	};
	const operands = oneOrMore(condition, "CONDITION");
	const forms: [string, Shape<Expr>][] = [
		["all", refined(object({ all: operands }, {}), ({ all }): Expr => ({ op: "all", args: all }))],
		["any", refined(object({ any: operands }, {}), ({ any }): Expr => ({ op: "any", args: any }))],
		["not", refined(object({ not: condition }, {}), ({ not }) => apply("not", not))],
		["path", comparison],
	];
	return condition;
}

type Dialect = {
	/** A value that its comparison cannot use is let through. */
	anyValue: boolean;
	/** The comparisons to which the format gives another meaning than the plan does. */
	meanings?: Partial<Record<Comparison, Comparison>>;
};

export function comparisonShape(path: Shape<Path>, { anyValue, meanings }: Dialect): Shape<Expr> {
	const shape = object({ path, op: oneOf(COMPARISONS, "CONDITION") }, { value: json }, "CONDITION");
	return refined(shape, (test, _, report) => {
		checkValue(test, anyValue, report);
		const against = test.value === undefined || UNARY.includes(test.op) ? [] : [literal(test.value)];
		return apply(meanings?.[test.op] ?? test.op, stateAt(test.path), ...against);
	});
}

export function conditionShape(path: Shape<Path>, dialect: Dialect): Shape<Expr> {
	return combinedShape(comparisonShape(path, dialect));
}

function checkValue({ op, value, tree }: Test, anyValue: boolean, report: Report): void {
	const fault = (message: string): void =>
		report.add("CONDITION_VALUE", placeOf(tree, value === undefined ? "op" : "value"), `"${op}" ${message}.`);
	const given = (): string => described(partOf(tree, "value"));
	if (value === undefined) {
		if (!UNARY.includes(op)) fault('needs a "value" to compare with');
	} else if (op === "matches" && typeof value === "string") {
		const cause = regexFault(value);
		if (cause) report.add("CONDITION_REGEX", placeOf(tree, "value"), cause);
	} else if (anyValue) return;
	else if (UNARY.includes(op)) fault('takes no "value"');
	else if (op === "matches") fault(`needs a regular expression in a string, not ${given()}`);
	else if (ORDERINGS.includes(op) && typeof value !== "number" && typeof value !== "string") {
		fault(`compares with a number or a string, not ${given()}`);
	}
}

export function regexFault(pattern: string, flags?: string): string | undefined {
	try {
		new RegExp(pattern, flags);
		return undefined;
	} catch (error) {
		return `This is not a JavaScript regular expression: ${messageOf(error).split(": ").at(-1)?.toLowerCase()}.`;
	}
}
