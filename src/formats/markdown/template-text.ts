import { apply, type Expr, literal } from "../../plan/expr.ts";

/** `${N:-default}` and `${@:-default}`; `${@:N}` and `${@:N:L}`; `$N`, `$@` and `$ARGUMENTS`. */
const PLACEHOLDER =
	/\$(?:\{(?<defaulted>\d+|@|ARGUMENTS):-(?<fallback>[^}]*)\}|\{@:(?<from>\d+)(?::(?<count>\d+))?\}|(?<bare>\d+|@|ARGUMENTS))/g;

/** A prompt template's text with `args` put in, as Pi does it for `/name args`. */
export function filledTemplate(text: string, args: Expr): Expr {
	const parts: Expr[] = [];
	let passed = 0;
	for (const { 0: placeholder, index, groups = {} } of text.matchAll(PLACEHOLDER)) {
		parts.push(literal(text.slice(passed, index)), substitute(groups, args));
		passed = index + placeholder.length;
	}
	return passed === 0 ? literal(text) : { op: "text", args: [...parts, literal(text.slice(passed))] };
}

function substitute(groups: Partial<Record<string, string>>, args: Expr): Expr {
	const { defaulted, fallback = "", from, count, bare = "" } = groups;
	// A long run of digits would be Infinity, which a stored plan cannot hold.
	const words = (...numbers: number[]): Expr =>
		apply("words", args, ...numbers.map((each) => literal(Math.min(each, Number.MAX_SAFE_INTEGER))));
	if (from) return words(Math.max(Number(from) - 1, 0), ...(count ? [Number(count)] : []));
	const position = Number(defaulted ?? bare);
	const value = Number.isNaN(position) ? words(0) : position === 0 ? literal("") : words(position - 1, 1);
	return defaulted ? apply("if", apply("truthy", value), value, literal(fallback)) : value;
}
