import type { Expr } from "../../plan/expr.ts";
import type { Node } from "../../plan/plan.ts";
import { caseLabel, quoted } from "./drawing.ts";

/** An arrow that has left a box and awaits whatever comes next. */
type Loose = { from: string; label?: string };

/** Nested blocks as a flowchart, in which a call is one box. `brief` is as for a graph. */
export function nestedMermaidOf(root: Node, { brief = false } = {}): string {
	const lines = ['begin(["start"])'];
	let boxes = 0;
	const lead = (arrows: Loose[], to: string): void => {
		for (const { from, label } of arrows) lines.push(`${from} -->${label ? `|${quoted(label)}|` : ""} ${to}`);
	};
	const box = (arrows: Loose[], shape: string): string => {
		const key = `n${boxes++}`;
		lines.push(key + shape);
		lead(arrows, key);
		return key;
	};
	const label = (when: Expr, short: string): string => caseLabel(when, short, brief);
	const inTurn = (nodes: Node[], arrows: Loose[]): Loose[] => nodes.reduce((open, node) => draw(node, open), arrows);

	const draw = ({ id, body, hidden }: Node, arrows: Loose[]): Loose[] => {
		if (hidden) return arrows;
		if (body.kind === "sequence" && !body.closed) return inTurn(body.nodes, arrows);
		if (body.kind === "choice" && !body.transparent) {
			const from = box(arrows, `{${quoted(id)}}`);
			return [
				...body.cases.flatMap(({ when, nodes }, at) => inTurn(nodes, [{ from, label: label(when, `case ${at + 1}`) }])),
				...inTurn(body.otherwise, [{ from, label: "otherwise" }]),
			];
		}
		if (body.kind === "parallel") {
			const from = box(arrows, `([${quoted(id)}])`);
			const ends = body.branches.flatMap((branch) => draw(branch, [{ from, label: branch.id }]));
			return [{ from: box(ends, '(("join"))') }];
		}
		if (body.kind === "fan" && body.body.body.kind === "sequence") {
			const from = box(arrows, `([${quoted(`${id}: each of ≤ ${body.max}`)}])`);
			return [{ from: box(draw(body.body, [{ from }]), `([${quoted(`${id}: all done`)}])`) }];
		}
		if (body.kind === "loop") {
			const top = box(arrows, `([${quoted(`${id}: ≤ ${body.max} times`)}])`);
			const from = box(draw(body.body, [{ from: top }]), `{${quoted(`${id}: ${label(body.until, "done")}?`)}}`);
			lead([{ from, label: "no" }], top);
			return [{ from, label: "yes" }];
		}
		return [{ from: box(arrows, body.kind === "question" ? `{${quoted(id)}}` : `[${quoted(id)}]`) }];
	};

	box(inTurn(root.body.kind === "sequence" ? root.body.nodes : [root], [{ from: "begin" }]), '(["end"])');
	return ["flowchart TD", ...lines].join("\n  ");
}
