import { render } from "lovely-mermaid";
import { refsIn } from "../plan/expr.ts";
import { pathText } from "../plan/json.ts";
import type { GraphBlock, Node, Plan } from "../plan/plan.ts";
import { mutates } from "../plan/task.ts";
import { plural } from "../plan/text.ts";
import { limitsOf, refsOf } from "../plan/walk.ts";
import type { Front, Report } from "./command.ts";
import { trustedGraph } from "./consent.ts";
import { type GraphArgs, planOf } from "./graph.ts";
import { shortPath } from "./text/diagnostics.ts";
import { conditionText, mermaidOf, waysText } from "./text/drawing.ts";
import { columns, facts, indent, listed } from "./text/layout.ts";
import { duration } from "./text/units.ts";

/** Past this many nodes a drawing is slow to lay out, and no help. */
const MOST_DRAWN = 60;

export async function show(args: GraphArgs & { mermaid?: boolean }, front: Front): Promise<Report> {
	const entry = await trustedGraph(args, front);
	const plan = planOf(entry, front);
	const graph = plan.root.body as GraphBlock;
	const [inputs, mermaid] = [inputsOf(graph), mermaidOf(graph)];
	const text = (): string =>
		[
			[`${plan.name} (${shortPath(entry.source.path, front.cwd)})`, plan.description].filter(Boolean).join("\n"),
			`Input: ${inputs.join(", ") || "none is read"}\nLimits: ${limitsText(plan)}`,
			`Nodes\n${indent(columns(graph.nodes.map(nodeRow)).join("\n"))}`,
			`Ways\n${indent(columns(waysText(graph)).join("\n"))}`,
			drawingOf(graph, front.columns) ?? "It is too large to draw here. --mermaid gives its source.",
		].join("\n\n");
	return {
		data: { name: plan.name, file: entry.source.path, inputs, plan, mermaid },
		text: args.mermaid ? () => mermaid : text,
	};
}

function inputsOf(graph: GraphBlock): string[] {
	const conditions = graph.routes.flatMap((route) => route.cases.flatMap(({ when }) => refsIn(when)));
	const refs = [...graph.nodes.flatMap(refsOf), ...conditions].filter(
		({ of, path }) => of === "state" && path[0] === "input",
	);
	return [...new Set(refs.map(({ path }) => pathText(path)))];
}

function limitsText(plan: Plan): string {
	const set = limitsOf(plan).filter(({ max }) => max !== undefined);
	return set.map(({ name, max }) => `${name}=${max}`).join(", ") || "none";
}

function nodeRow(node: Node): string[] {
	const { id, writes = [], onError } = node;
	const fan = node.body.kind === "fan" ? node.body : undefined;
	const { body, retry, timeoutMs } = fan?.body ?? node;
	const written = [...new Set(writes.map(({ path }) => pathText(path)))];
	return [
		id,
		kindOf(body),
		facts(
			fan && `for each of ${conditionText(fan.items)}, up to ${fan.max}`,
			body.kind === "agent" &&
				facts(
					body.model,
					mutates(body) && "may change files",
					body.thread && `thread ${body.thread}`,
					body.worktree && "in a worktree",
				),
			written.length > 0 && `writes ${listed(written, 3)}`,
			retry && retry.attempts > 1 && plural(retry.attempts, "attempt"),
			timeoutMs !== undefined && `within ${duration(timeoutMs)}`,
			onError && !onError.to && "goes on after an error",
		),
	];
}

function kindOf(body: Node["body"]): string {
	if (body.kind === "question") return `question (${body.form})`;
	if (body.kind === "agent" && body.session) return "template";
	return body.kind === "graph" ? "call" : body.kind;
}

function drawingOf(graph: GraphBlock, width: number): string | undefined {
	const art = graph.nodes.length <= MOST_DRAWN ? render(mermaidOf(graph, { brief: true })) : null;
	return art && art.width <= width && art.warnings.length === 0 ? art.plain.join("\n") : undefined;
}
