import { type Bound, boundOf } from "../../plan/bounds.ts";
import { exprText } from "../../plan/expr-text.ts";
import type { ChoiceBlock, Node, Plan } from "../../plan/plan.ts";
import { addressOf, nodesIn } from "../../plan/walk.ts";
import { boundText } from "./bound.ts";
import { facts, oneLine } from "./layout.ts";
import { factsOf, kindOf } from "./node-facts.ts";

/** `path` is a visit path with `#n` and `[i]` for its counters. */
type Place = { address: string; path: string; margin: string };

/** A plan of nested blocks, a line for each node. */
export function outlineOf(plan: Plan): string {
	const bounds = new Map<string, Bound>();
	boundOf(plan, bounds);

	const linesOf = (node: Node, around: Place, parent?: Node): string[] => {
		if (node.hidden) return [];
		const [address, path] = [addressOf(around.address, node.id), addressOf(around.path, node.id)];
		const bound = boundText(bounds.get(address) as Bound);
		const isBranch = parent?.body.kind === "parallel" && kindOf(node) === "sequence";
		const line = `${around.margin}○ ${facts(path, isBranch ? "branch" : kindOf(node), factsOf(node), bound)}`;
		return [line, ...linesIn(node, { address, path, margin: `${around.margin}  ` })];
	};
	const linesIn = (node: Node, place: Place): string[] => {
		const { body } = node;
		if (body.kind === "loop" || body.kind === "fan")
			return linesIn(body.body, { ...place, path: place.path + (body.kind === "loop" ? "#n" : "[i]") });
		if (body.kind !== "choice") return nodesIn(node).flatMap((child) => linesOf(child, place, node));
		return casesOf(body).flatMap(({ label, nodes }) => [
			place.margin + oneLine(label, 200),
			...nodes.flatMap((child) => linesOf(child, { ...place, margin: `${place.margin}  ` })),
		]);
	};
	return linesIn(plan.root, { address: "", path: "", margin: "" }).join("\n");
}

function casesOf({ cases, otherwise }: ChoiceBlock): { label: string; nodes: Node[] }[] {
	const all = cases.map(({ when, nodes }) => ({ label: `when ${exprText(when)}`, nodes }));
	return otherwise.length > 0 ? [...all, { label: "otherwise", nodes: otherwise }] : all;
}
