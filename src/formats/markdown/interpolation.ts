import { apply, type Expr, literal, stateAt } from "../../plan/expr.ts";
import type { Reading } from "../checks/unwritten.ts";
import { quoted, type Report } from "../report.ts";
import { refined, type Shape, text } from "../shape.ts";
import type { Tree } from "../tree.ts";
import { finderIn, pathIn } from "./vocabulary.ts";

/** Text with `{path}` placeholders. */
export type Interpolated = { source: string; expr: Expr; readings: Reading[] };

const BRACES = /(\{\{|\}\}|\{[^{}]*\}|\{)/;
const ESCAPE = 'Write "{{" and "}}" for literal braces.';

export const interpolated: Shape<Interpolated> = refined(text, interpolate);

export function interpolate(source: string, tree: Tree, report: Report): Interpolated {
	const pieces = source.split(BRACES);
	if (pieces.length === 1) return { source, expr: literal(source), readings: [] };
	const find = finderIn(tree, report);
	const args: Expr[] = [];
	const readings: Reading[] = [];
	let plain = "";
	for (const [index, piece] of pieces.entries()) {
		const at = index % 2 === 0 ? undefined : find(piece);
		if (at === undefined) plain += piece;
		else if (piece === "{{" || piece === "}}") plain += piece[0];
		else {
			const reading = placeholder(piece, at, report);
			if (!reading) continue;
			if (plain !== "") args.push(literal(plain));
			plain = "";
			const value = stateAt(reading.path);
			args.push(apply("if", apply("ne", value, literal(null)), value));
			readings.push(reading);
		}
	}
	if (readings.length === 0) return { source, expr: literal(plain), readings };
	return { source, expr: { op: "text", args: plain === "" ? args : [...args, literal(plain)] }, readings };
}

function placeholder(piece: string, at: number, report: Report): Reading | undefined {
	const fault = (cause: string): undefined => report.add("E-INTERPOLATION-SYNTAX", at, `${cause} ${ESCAPE}`);
	if (piece === "{") return fault('This "{" is not closed.');
	if (!/^\{[\w.-]+\}$/.test(piece)) return fault(`${quoted(piece)} is not a placeholder such as "{input.task}".`);
	const path = pathIn(piece.slice(1, -1), at, report, "E-INTERPOLATION-SYNTAX");
	return path && { path, at };
}
