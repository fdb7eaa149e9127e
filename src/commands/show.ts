import { render } from "lovely-mermaid";
import { boundOf } from "../plan/bounds.ts";
import { type Ref, refsIn } from "../plan/expr.ts";
import { isObject, pathText } from "../plan/json.ts";
import type { GraphBlock, Node, Plan } from "../plan/plan.ts";
import { limitsOf, nodesIn, refsOf } from "../plan/walk.ts";
import type { Front, Report } from "./command.ts";
import { trustedGraph } from "./consent.ts";
import { type GraphArgs, planOf } from "./graph.ts";
import { boundData, worstCaseText } from "./text/bound.ts";
import { shortPath } from "./text/diagnostics.ts";
import { mermaidOf, waysText } from "./text/drawing.ts";
import { columns, indent } from "./text/layout.ts";
import { nestedMermaidOf } from "./text/nested-drawing.ts";
import { factsOf, kindOf } from "./text/node-facts.ts";
import { outlineOf } from "./text/outline.ts";

/** Past this many nodes a drawing is slow to lay out, and no help. */
const MOST_DRAWN = 60;

/** `undrawn` is for Pi's `/flows`. */
type ShowArgs = GraphArgs & { mermaid?: boolean; undrawn?: boolean };

export async function show(args: ShowArgs, front: Front): Promise<Report> {
	const entry = await trustedGraph(args, front);
	const plan = planOf(entry, front);
	const { root } = plan;
	const [inputs, mermaid, bound] = [inputsOf(plan), sourceOf(root), boundOf(plan)];
	const text = (): string =>
		[
			[`${plan.name} (${shortPath(entry.source.path, front.cwd)})`, plan.description].filter(Boolean).join("\n"),
			`Input: ${inputs.join(", ") || "none is read"}\nLimits: ${limitsText(plan)}\nWorst case: ${worstCaseText(bound)}`,
			root.body.kind === "graph" ? graphText(root.body) : outlineOf(plan),
			...(args.undrawn ? [] : [drawingOf(root, front.columns)]),
		].join("\n\n");
	return {
		data: { name: plan.name, file: entry.source.path, inputs, ...boundData(bound), plan, mermaid },
		text: args.mermaid ? () => mermaid : text,
	};
}

function graphText(graph: GraphBlock): string {
	const nodes = columns(graph.nodes.map((node) => [node.id, kindOf(node), factsOf(node)]));
	return `Nodes\n${indent(nodes.join("\n"))}\n\nWays\n${indent(columns(waysText(graph)).join("\n"))}`;
}

/** The nodes inside, as deep as the same input is in sight. */
function ownNodes(node: Node): Node[] {
	return nodesIn(node).flatMap((child) => {
		const { body } = child;
		return body.kind === "graph" || (body.kind === "sequence" && body.closed) ? child : [child, ...ownNodes(child)];
	});
}

/** The fields that the plan declares, or else those that it reads. */
function inputsOf({ root, inputSchema }: Plan): string[] {
	const declared = inputSchema?.properties;
	if (isObject(declared)) return Object.keys(declared).map((key) => pathText(["input", key]));
	const { body } = root;
	const conditions = body.kind === "graph" ? body.routes.flatMap(({ cases }) => cases.map(({ when }) => when)) : [];
	const refs = [...ownNodes(root).flatMap(refsOf), ...conditions.flatMap(refsIn)];
	return [...new Set(refs.flatMap(inputName))];
}

/** The record of the input holds it as its `output`. */
function inputName({ of, path }: Ref): string[] {
	if (path[0] !== "input" || (of !== "state" && of !== "record")) return [];
	return [pathText(of === "record" ? path.toSpliced(1, 1) : path)];
}

function limitsText(plan: Plan): string {
	const set = limitsOf(plan).filter(({ max }) => max !== undefined);
	return set.map(({ name, max }) => `${name}=${max}`).join(", ") || "none";
}

function sourceOf(root: Node, options?: { brief: boolean }): string {
	return root.body.kind === "graph" ? mermaidOf(root.body, options) : nestedMermaidOf(root, options);
}

function drawingOf(root: Node, width: number): string {
	const drawn = ownNodes(root).filter(({ id, hidden }) => id !== "" && !hidden);
	const art = drawn.length <= MOST_DRAWN ? render(sourceOf(root, { brief: true })) : null;
	const fits = art && art.width <= width && art.warnings.length === 0;
	return fits ? art.plain.join("\n") : "It is too large to draw here. --mermaid gives its source.";
}
