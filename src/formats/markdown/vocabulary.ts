import { type Path, RESERVED_KEYS } from "../../plan/json.ts";
import type { Target } from "../../plan/plan.ts";
import type { Reading } from "../checks/unwritten.ts";
import type { Code } from "../codes.ts";
import { coded } from "../recode.ts";
import { quoted, type Report } from "../report.ts";
import { misfit, readPath, refined, type Shape, scalar } from "../shape.ts";
import type { Tree } from "../tree.ts";

export const IDENTIFIER = /^[a-z][a-z0-9-]*$/;
export const IDENTIFIER_RULE = 'lower-case letters, digits and "-", starting with a letter';

const SEGMENTS = /^[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*$/;
const RESERVED_VERDICTS = "pass fail error aborted timeout changed unchanged ok limit unmatched".split(" ");

export function isTerminal(name: string): name is "done" | "fail" {
	return name === "done" || name === "fail";
}

export function targetOf(name: string): Target {
	return isTerminal(name) ? { end: name } : name;
}

/** The name of one of `nodes`, or with `terminals` of an end. An unknown name is reported, and is still given. */
export function nodeName(nodes: Map<string, Tree> | undefined, terminals: string[]): Shape<string> {
	const wanted = terminals.length > 0 ? 'a node\'s id, "done" or "fail"' : "a node's id";
	return (tree, report) => {
		const name = tree.value;
		if (typeof name !== "string") return misfit(tree, report, wanted);
		if (!nodes || nodes.has(name) || terminals.includes(name)) return name;
		const hint = report.suggest(name, chained(terminals, nodes.keys()));
		report.add("E-UNKNOWN-NODE", tree.at, `There is no node ${quoted(name)}.${hint}`);
		return name;
	};
}

function* chained(first: string[], rest: Iterable<string>): Iterable<string> {
	yield* first;
	yield* rest;
}

export function pathIn(written: string, at: number, report: Report, code: Code): Path | undefined {
	if (SEGMENTS.test(written)) return readPath(written, at, report, code);
	const rule = 'names of letters, digits and "_", joined by dots, none of which starts with a digit';
	return report.add(code, at, `${quoted(written)} is not a path, which is ${rule}.`);
}

function pathShape(unsafe: Code): Shape<Path> {
	return (tree, report) => {
		if (typeof tree.value !== "string") return misfit(tree, report, 'a path such as "review.approved"');
		const isUnsafe = tree.value.split(".").some((key) => RESERVED_KEYS.has(key) && key !== "prototype");
		return pathIn(tree.value, tree.at, report, isUnsafe ? unsafe : "E-SOURCE-SHAPE");
	};
}

export const path = pathShape("E-SOURCE-SHAPE");
/** A path in `output`, `reads` or `set`. */
export const nodePath = pathShape("E-UNSAFE-STATE-PATH");

export function placed(shape: Shape<Path>): Shape<Reading> {
	return refined(shape, (read, { at }) => ({ path: read, at }));
}

export function whole(min: number, code: Code = "E-NUMERIC-RANGE"): Shape<number> {
	return scalar(`a whole number, ${min} or more`, (value) => Number.isSafeInteger(value) && Number(value) >= min, code);
}

/** A value that does not fit is only warned of, and counts as absent. */
export function lenient<T>(shape: Shape<T>): Shape<T> {
	return coded("W-IGNORED-VALUE", shape);
}

/** Reports a verdict of the author's own that has the name of a built-in one. */
export function checkOwnVerdict({ value, at }: Tree, report: Report): void {
	if (typeof value !== "string" || !RESERVED_VERDICTS.includes(value)) return;
	report.add("E-RESERVED-VERDICT", at, `${quoted(value)} is a built-in verdict. Choose another name.`);
}

/**
 * Gives the offset in the file of each piece of a scalar, asked for in order. Quotes, escapes and folding move the
 * pieces, so they are looked for. After a miss the search ends, which keeps it linear.
 */
export function finderIn({ at, end }: Tree, report: Report): (piece: string) => number {
	const written = report.source.text.slice(at, end);
	let from = 0;
	return (piece) => {
		const index = written.indexOf(piece, from);
		from = index < 0 ? written.length : index + piece.length;
		return at + Math.max(index, 0);
	};
}
