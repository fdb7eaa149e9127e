import { apply, type Expr, literal, stateAt } from "../plan/expr.ts";
import { type Path, pathText } from "../plan/json.ts";

const HEADING = "Selected shared state, by path:\n";

/** The `reads` that the prompt does not show already, under their heading. It is missing when none of them is present. */
export function readsSection(reads: Path[], shown: Path[]): Expr | undefined {
	const paths = new Map(reads.map((path) => [pathText(path), path]));
	for (const path of shown) paths.delete(pathText(path));
	if (paths.size === 0) return undefined;
	const values: Expr = { op: "object", args: [...paths].flatMap(([name, path]) => [literal(name), stateAt(path)]) };
	return apply("if", apply("gt", apply("size", values), literal(0)), apply("text", literal(HEADING), values));
}

/** The parts that there are, with a blank line between them. */
export function paragraphs(parts: (Expr | string | false | undefined)[]): Expr | undefined {
	const args = parts.flatMap((part) => (!part ? [] : typeof part === "string" ? literal(part) : part));
	return args.length > 1 ? { op: "paragraphs", args } : args[0];
}
