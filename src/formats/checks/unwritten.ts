import type { Expr } from "../../plan/expr.ts";
import { isObject, type Json, type Path, pathText } from "../../plan/json.ts";
import type { GraphBlock, Node } from "../../plan/plan.ts";
import { quoted, type Report } from "../report.ts";
import { gathers, writingsOf } from "./writings.ts";

/** A path that the file reads, and where it says so. */
export type Reading = { path: Path; at: number };

/** What the state can ever hold at one path. Anything at all may lie below an `open` one. */
type Outline = { members: Map<string, Outline>; open: boolean; hint?: string };

const ERROR_KEYS = ["message", "code", "retryable", "attempts"];
const REFERENCE_KEYS = ["uri", "mediaType", "bytes", "sha256", "preview"];
const ARTIFACT_KEYS = { path: ["kind", ...REFERENCE_KEYS], run: REFERENCE_KEYS };

/** Warns only of what is certain: the path is missing in every run, whatever the input and the answers. */
export function warnOfUnwritten(graph: GraphBlock, readings: Reading[], report: Report): void {
	const ofState = readings.filter(({ path }) => path[0] !== "input");
	if (ofState.length === 0) return;
	const state = outlineOf(graph);
	for (const { path, at } of ofState) {
		let outline = state;
		for (const [depth, key] of path.entries()) {
			const next = outline.members.get(key);
			if (outline.open) break;
			if (next) outline = next;
			else {
				const hint = report.suggest(pathText(path), respellings(path, depth, outline)) || (outline.hint ?? "");
				report.add("UNWRITTEN_PATH", at, `Nothing writes ${quoted(pathText(path))}, so it is always missing.${hint}`);
				break;
			}
		}
	}
}

function* respellings(path: Path, depth: number, { members }: Outline): Iterable<string> {
	for (const key of members.keys()) yield pathText(path.with(depth, key));
}

function outlineOf(graph: GraphBlock): Outline {
	const state: Outline = { members: new Map(), open: false };
	addValue(state, graph.state.initial);
	branch(state, "input").open = true;
	for (const node of graph.nodes) {
		for (const { path, value, reducer, unsets } of writingsOf(node, graph)) {
			if (unsets) continue;
			const outline = path.reduce(branch, state);
			if (!value || gathers(reducer)) outline.hint = ` ${quoted(pathText(path))} is a list, and no path enters one.`;
			else addExpr(outline, value, node);
		}
	}
	return state;
}

function branch(outline: Outline, key: string): Outline {
	const member = outline.members.get(key) ?? { members: new Map(), open: false };
	outline.members.set(key, member);
	return member;
}

function addValue(outline: Outline, value: Json): void {
	if (isObject(value)) for (const [key, member] of Object.entries(value)) addValue(branch(outline, key), member);
}

function addExpr(outline: Outline, expr: Expr, node: Node): void {
	if ("value" in expr) addValue(outline, expr.value);
	else if ("op" in expr) outline.open ||= expr.op !== "text";
	else if (expr.ref.of === "state" || expr.ref.path.length > 0) outline.open = true;
	else if (expr.ref.of === "error") for (const key of ERROR_KEYS) branch(outline, key);
	else addOutput(outline, node);
}

function addOutput(outline: Outline, { id, body, artifact }: Node): void {
	if (artifact) for (const key of ARTIFACT_KEYS[artifact.address]) branch(outline, key);
	else if (body.kind === "fan") outline.hint = ` ${quoted(id)} gives a list, and no path enters one.`;
	else if (body.kind === "command") outline.hint = ` ${quoted(id)} gives its output as text, which has no fields.`;
	else if (body.kind === "question") outline.open ||= body.form === "input" && !body.textOnly;
	else if (body.kind !== "agent") outline.open = true;
	else if (body.response.as === "schema") addSchema(outline, body.response.schema);
	else if (body.response.as === "json") outline.open = true;
	else outline.hint = ` ${quoted(id)} answers in text, which has no fields${body.session ? "" : ": ask it for JSON"}.`;
}

function addSchema(outline: Outline, schema: Json): void {
	if (!isObject(schema)) outline.open ||= schema === true;
	else if (schema.type !== undefined && ![schema.type].flat().includes("object")) return;
	else if (schema.additionalProperties !== false || schema.patternProperties) outline.open = true;
	else if (isObject(schema.properties)) {
		for (const [key, member] of Object.entries(schema.properties)) addSchema(branch(outline, key), member);
	}
}
