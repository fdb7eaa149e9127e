import type { Json, Path } from "./json.ts";

/**
 * What a node can read: its graph's state, its item in a fan, and its own output, verdict or error once it has ended.
 *
 * A `record` path begins with a name, which is looked up outwards through the sequences around the node, as far as
 * the nearest that is `closed`. An earlier node gives `{ok: true, output}` or `{ok: false, error: {kind, message}}`; an
 * enclosing loop gives `{previous, carry, ledger}`, with `previous` the last iteration's records by id; an enclosing
 * fan gives `{ledger}`; and `input` is the closed sequence's. A `variable` path begins with a name that an op binds.
 */
export type Ref = {
	of: "state" | "record" | "variable" | "item" | "output" | "verdict" | "error";
	path: Path;
	/** A required value that is missing fails the node; any other is just missing. */
	required?: true;
};

/** Tests of `args[0]`, against `args[1]` where there is one. None coerces, and a missing value passes only `ne`. */
export type Comparison =
	| "exists"
	| "truthy"
	/** Truthy, and neither `[]` nor `{}`. */
	| "filled"
	| "eq"
	| "ne"
	| "gt"
	| "gte"
	| "lt"
	| "lte"
	/** A string has the substring, a list an equal item, or an object the key. */
	| "includes"
	/** A string has the substring, or a list the scalar. */
	| "contains"
	/** `[text, pattern, flags?, maxCharacters?]`, of which only the first so many characters are searched. */
	| "matches";

export type Op =
	| Comparison
	| "all"
	| "any"
	| "not"
	/** `[condition, then, else?]`; missing when the condition fails and there is no `else`. */
	| "if"
	/** The number of keys of an object, items of a list or code points of a string; missing for anything else. */
	| "size"
	/** `[text, pattern, flags, group]`: what the named group captured in the last match; missing with no match. */
	| "capture"
	/** `[text, first, count?]`: the words from `first` (0-based) on, split as Pi splits a template's arguments. */
	| "words"
	/** `[list, name, body]`: `all` or `any` of the body over the items, each bound to `name`; or the list of its values. */
	| "every"
	| "some"
	| "each"
	/** The arguments as a list, without the missing ones. */
	| "list"
	/** `[list, separator]`: the items as text, joined. */
	| "join"
	/** `args[0]` as text, without the blanks around it. */
	| "trim"
	/** `args[0]` as indented JSON, a string too. */
	| "json"
	/** The arguments as text, end to end. */
	| "text"
	/** The non-empty arguments as text, with a blank line between them. */
	| "paragraphs"
	/** `[key, value, key, value, …]` as an object, without the missing values. */
	| "object"
	/** The objects among the arguments, merged deeply from left to right. */
	| "merge"
	/** The present refs with their nesting: `a.b` gives `{a: {b: …}}`. */
	| "pick"
	/** The largest paths of `args[0]` with their sizes. */
	| "inventory";

/**
 * Conditions, prompts, writes and results are all expressions. A `strict` op is missing when any of its arguments is,
 * except that one deciding operand settles `all`, `any`, `every` and `some`. A condition that is missing fails its node.
 */
export type Expr = { ref: Ref } | { value: Json } | { op: Op; args: Expr[]; strict?: true };

export function literal(value: Json): Expr {
	return { value };
}

export function stateAt(path: Path): Expr {
	return { ref: { of: "state", path } };
}

export function outputAt(path: Path = []): Expr {
	return { ref: { of: "output", path } };
}

export function recordAt(path: Path): Expr {
	return { ref: { of: "record", path } };
}

export function verdictOf(): Expr {
	return { ref: { of: "verdict", path: [] } };
}

export function apply(op: Op, ...args: Expr[]): Expr {
	return { op, args };
}

export function refsIn(expr: Expr | undefined): Ref[] {
	if (expr === undefined || "value" in expr) return [];
	return "ref" in expr ? [expr.ref] : expr.args.flatMap(refsIn);
}

const COMPARISONS: readonly Comparison[] = [
	"exists",
	"truthy",
	"filled",
	"eq",
	"ne",
	"gt",
	"gte",
	"lt",
	"lte",
	"includes",
	"contains",
	"matches",
];

export function isComparison(op: Op): op is Comparison {
	return COMPARISONS.includes(op as Comparison);
}
