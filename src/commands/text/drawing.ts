import type { Expr } from "../../plan/expr.ts";
import { exprText } from "../../plan/expr-text.ts";
import type { GraphBlock, Target } from "../../plan/plan.ts";
import { linksOf, targetName } from "../../plan/walk.ts";
import { oneLine } from "./layout.ts";

/** Every way through the graph, a line each. */
export function waysText({ entry, edges, routes, joins, nodes }: GraphBlock): string[][] {
	const names = (targets: Target[]): string => targets.map(targetName).join(", ");
	return [
		[`start → ${entry.join(", ")}`],
		...edges.map(({ from, to }) => [`${from} → ${names(to)}`]),
		...joins.map(({ from, to, quorum }) => [
			`${from.join(" + ")} → ${names(to)}`,
			`join: when ${quorum ?? "all"} ${quorum === 1 ? "has" : "have"} ended`,
		]),
		...routes.flatMap(({ from, cases, otherwise }) => [
			...cases.map(({ when, to }, index) => [`${from} → ${names(to)}`, `case ${index + 1}: ${exprText(when)}`]),
			...(otherwise ? [[`${from} → ${names(otherwise)}`, "otherwise"]] : []),
		]),
		...nodes.flatMap(({ id, visits }) =>
			visits ? [[`${id} → ${names([visits.to])}`, `instead of visit ${visits.max + 1}`]] : [],
		),
		...nodes.flatMap(({ id, onError }) => (onError?.to ? [[`${id} → ${names(onError.to)}`, "on error"]] : [])),
	];
}

/** With `brief`, a long case is labelled by its number, which keeps a terminal drawing narrow. */
export function mermaidOf(graph: GraphBlock, { brief = false } = {}): string {
	const keys = new Map(graph.nodes.map(({ id }, index) => [id, `n${index}`]));
	const keyOf = (target: Target): string =>
		typeof target === "string" ? (keys.get(target) as string) : `e${target.end}(["${targetName(target)}"])`;
	const routes = new Map(graph.routes.map((route) => [route.from, route]));
	const lines = [
		...graph.nodes.map(
			({ id, body }) => `${keyOf(id)}${body.kind === "question" ? `{${quoted(id)}}` : `[${quoted(id)}]`}`,
		),
		...graph.entry.map((id) => `begin(["start"]) --> ${keyOf(id)}`),
		...(graph.pace === "eager" ? [] : graph.joins).flatMap(({ from, to }, index) => [
			...from.map((id) => `${keyOf(id)} --> j${index}(("join"))`),
			...to.map((target) => `j${index} --> ${keyOf(target)}`),
		]),
	];
	for (const { from, to, via, index = 0 } of linksOf(graph)) {
		if (via === "join") continue;
		const when = via === "case" ? routes.get(from)?.cases[index]?.when : undefined;
		const label = {
			edge: "",
			case: when && caseLabel(when, `case ${index + 1}`, brief),
			otherwise: "otherwise",
			error: "on error",
			limit: "limit",
		}[via];
		lines.push(
			`${keyOf(from)} ${via === "error" || via === "limit" ? "-.->" : "-->"}${label && `|${quoted(label)}|`} ${keyOf(to)}`,
		);
	}
	return ["flowchart TD", ...lines].join("\n  ");
}

export function caseLabel(when: Expr, short: string, brief: boolean): string {
	const test = exprText(when).replace(/^verdict = "(.*)"$/, "$1");
	return !brief || test.length <= 12 ? test : short;
}

/** Whatever Mermaid could take for syntax or markup becomes an entity. */
export function quoted(text: string): string {
	return `"${oneLine(text, 120).replace(/["#&<>`|]/g, (char) => `#${char.charCodeAt(0)};`)}"`;
}
