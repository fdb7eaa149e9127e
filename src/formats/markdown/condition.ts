import { apply, type Expr, literal, stateAt } from "../../plan/expr.ts";
import type { Reading } from "../checks/unwritten.ts";
import { combinedShape, comparisonShape } from "../condition.ts";
import { object, oneOf, refined, type Shape, text } from "../shape.ts";
import { checkPattern } from "./pattern.ts";
import { path } from "./vocabulary.ts";

export type Condition = { expr: Expr; readings: Reading[] };

const MAX_MATCHED = 65_536;

export function conditionShape(): Shape<Condition> {
	let readings: Reading[] = [];
	const reading = refined(path, (read, { at }) => {
		readings.push({ path: read, at });
		return read;
	});
	const plain = comparisonShape(reading, { anyValue: false, meanings: { truthy: "filled", includes: "contains" } });
	const matches = refined(
		object({ path: reading, op: oneOf(["matches"]), pattern: text }, { flags: text }),
		(test, _, report) => {
			checkPattern(test, report);
			return apply("matches", stateAt(test.path), ...[test.pattern, test.flags ?? "", MAX_MATCHED].map(literal));
		},
	);
	const combined = combinedShape((tree, report) =>
		(tree.members?.get("op")?.value === "matches" ? matches : plain)(tree, report),
	);
	return (tree, report) => {
		readings = [];
		const expr = combined(tree, report);
		return expr && { expr, readings };
	};
}
