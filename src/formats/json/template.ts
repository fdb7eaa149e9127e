import { type Expr, literal, stateAt } from "../../plan/expr.ts";
import type { Reading } from "../checks/unwritten.ts";
import type { Report } from "../report.ts";
import { readPath } from "../shape.ts";
import type { Tree } from "../tree.ts";

export type Template = { source: string; expr: Expr; readings: Reading[] };

const PLACEHOLDER = /\{\{([^{}]+)\}\}/g;

export function readTemplate(source: string, { at, end }: Tree, report: Report): Template {
	if (!source.includes("{{")) return { source, expr: literal(source), readings: [] };
	// Escapes make the string longer in the file than it is, so its placeholders are looked for there too.
	const inFile = [...report.source.text.slice(at, end).matchAll(PLACEHOLDER)];
	const pieces = source.split(PLACEHOLDER);
	const args: Expr[] = [];
	const readings: Reading[] = [];
	for (const [index, piece] of pieces.entries()) {
		if (index % 2 === 0) {
			if (piece !== "") args.push(literal(piece));
			continue;
		}
		const place = at + (inFile[(index - 1) / 2]?.index ?? 0);
		const path = readPath(piece, place, report, "TEMPLATE_PATH");
		if (!path) continue;
		args.push(stateAt(path));
		readings.push({ path, at: place });
	}
	return { source, expr: { op: "text", args }, readings };
}
