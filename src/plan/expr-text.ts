import type { Expr } from "./expr.ts";
import { pathText } from "./json.ts";

const SYMBOLS: Record<string, string> = { eq: "=", ne: "≠", gt: ">", gte: "≥", lt: "<", lte: "≤" };
const INFIX: ReadonlySet<string> = new Set(["includes", "contains", "matches"]);

/** A condition, or a part of one, for a person to read. */
export function exprText(expr: Expr, isPart = false): string {
	if ("value" in expr) return JSON.stringify(expr.value);
	if ("ref" in expr) {
		const { of, path } = expr.ref;
		return pathText(of === "state" || of === "record" || of === "variable" ? path : [of, ...path]);
	}
	const { op, args } = expr;
	const parts = args.map((arg) => exprText(arg, true));
	const [first, second, third] = parts;
	switch (op) {
		case "all":
		case "any": {
			const text = parts.join(op === "all" ? " and " : " or ");
			return isPart && parts.length > 1 ? `(${text})` : text;
		}
		case "not":
			return `not (${exprText(args[0] as Expr)})`;
		case "truthy":
		case "filled":
			return `${first} is truthy`;
		case "exists":
			return `${first} exists`;
		case "every":
		case "some":
			return `(for ${op} ${JSON.parse(second ?? '""')} of ${first}, ${third})`;
		case "list":
			return `[${parts.join(", ")}]`;
		default:
			// A guard with no alternative only says when the value can be had.
			if (op === "if" && third === undefined) return second as string;
			return SYMBOLS[op] || INFIX.has(op) ? `${first} ${SYMBOLS[op] ?? op} ${second}` : `${op}(${parts.join(", ")})`;
	}
}
