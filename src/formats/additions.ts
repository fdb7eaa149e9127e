import { apply, type Expr, literal } from "../plan/expr.ts";
import type { Path } from "../plan/json.ts";
import type { Node, Plan } from "../plan/plan.ts";
import type { Code } from "./codes.ts";
import { quoted, type Report, whyBroken } from "./report.ts";
import { count, object, refined, type Shape } from "./shape.ts";
import type { Surroundings } from "./surroundings.ts";

export type ForEach = { in: Path; max: number; concurrency?: number };

/** Inside a node with `forEach`, this root of a path means the item, whatever the state has under it. */
export const ITEM = "item";

export function forEachShape(path: Shape<Path>, code?: Code): Shape<ForEach> {
	const fields = object({ in: path, max: count }, { concurrency: count }, code);
	return refined(fields, ({ tree: _, ...forEach }) => forEach);
}

/**
 * The node, run once for each item. What concerns an attempt goes to the item; its writes, visits and error policy
 * concern the whole list. A call that names no input is given the item.
 */
export function fanOut(node: Node, forEach: ForEach, verdicts?: string[]): Node {
	const { body, input, contract, verdict, retry, timeoutMs, fatalTimeout, ...whole } = node;
	const given = input ?? itemFor(body);
	const item: Node = {
		id: "",
		body: bodyOnItem(body),
		input: given && onItem(given),
		contract,
		verdict: verdict && onItem(verdict),
		retry,
		timeoutMs,
		fatalTimeout,
	};
	const items = required(forEach.in);
	return { ...whole, body: { kind: "fan", items, max: forEach.max, width: forEach.concurrency, body: item, verdicts } };
}

/** What does the node's work: the node itself, or with `forEach`, its item. */
export function workerOf(node: Node): Node {
	return node.body.kind === "fan" ? node.body.body : node;
}

/** Another graph as the body of a node. It gives `undefined` only after it has reported why, at `at`. */
export function callee(
	name: string,
	at: number,
	input: Path | undefined,
	report: Report,
	surroundings: Surroundings,
	code: Code,
): Pick<Node, "body" | "input"> | undefined {
	const lookup = surroundings.graph(name);
	if ("fault" in lookup) return report.add(code, at, lookup.fault);
	if ("known" in lookup) {
		return report.add(code, at, `There is no graph ${quoted(name)}.${report.suggest(name, lookup.known)}`);
	}
	const { plan, diagnostics } = lookup.found;
	if (!plan) return report.add(code, at, `The graph ${quoted(name)} is broken: ${whyBroken(diagnostics)}`);
	return { body: calledBody(plan), input: input && calledInput(plan, required(input)) };
}

export function calledBody({ root: { body }, limits, inputs, textInput }: Plan): Node["body"] {
	if (body.kind === "graph") return { ...body, limits, inputs, textInput };
	return body.kind === "sequence" ? { ...body, limits } : body;
}

/** The value as the graph takes it. A graph that takes a string takes anything, as indented JSON. */
export function calledInput({ inputSchema, textInput }: Plan, value: Expr): Expr {
	if (!inputSchema) return asObject(value, textInput);
	return inputSchema.type === "string" && !inputSchema.enum ? apply("text", value) : value;
}

function itemFor(body: Node["body"]): Expr | undefined {
	if (body.kind === "graph") return asObject(required([ITEM]), body.textInput);
	return body.kind === "sequence" ? required([ITEM]) : undefined;
}

function required(path: Path): Expr {
	return { ref: { of: "state", path, required: true } };
}

/** A string becomes `{task}`, as it does on the command line. Only a string equals its own text. */
function asObject(value: Expr, key = "task"): Expr {
	return apply("if", apply("eq", apply("text", value), value), apply("object", literal(key), value), value);
}

/** A nested graph is left alone: its paths are those of its own state. */
function bodyOnItem(body: Node["body"]): Node["body"] {
	switch (body.kind) {
		case "agent": {
			const { prompt, system, cwdFrom } = body;
			return { ...body, prompt: onItem(prompt), system: system && onItem(system), cwdFrom: cwdFrom && onItem(cwdFrom) };
		}
		case "command":
			return { ...body, argv: body.argv.map(onItem) };
		case "question":
			return { ...body, prompt: onItem(body.prompt) };
		default:
			return body;
	}
}

function onItem(expr: Expr): Expr {
	if ("value" in expr) return expr;
	if ("ref" in expr) return isItem(expr) ? { ref: { ...expr.ref, of: "item", path: expr.ref.path.slice(1) } } : expr;
	if (expr.op !== "pick" || !expr.args.some(isItem)) return { op: expr.op, args: expr.args.map(onItem) };
	// A pick nests each value under its path, from which the item's root has now gone.
	const ofItem = apply("object", literal(ITEM), apply("pick", ...expr.args.filter(isItem).map(onItem)));
	return apply("merge", apply("pick", ...expr.args.filter((arg) => !isItem(arg))), ofItem);
}

function isItem(expr: Expr): boolean {
	return "ref" in expr && expr.ref.of === "state" && expr.ref.path[0] === ITEM;
}
