import type { Expr } from "../../plan/expr.ts";
import type { Json } from "../../plan/json.ts";
import type { Code } from "../codes.ts";
import { quoted, type Report } from "../report.ts";
import { shared, type Type, typeText } from "./types.ts";

/** A part of a condition. `literals` are the values that it is written as: its own, or those among a list's items. */
export type Term = { expr: Expr; type: Type; text: string; literals?: Json[] };
export type Clash = [code: Code, message: string];

/** Strings and enums are of one kind. Lists and objects are of none. */
export function scalarKind({ kind }: Type): string | undefined {
	if (kind === "enum") return "string";
	return kind === "list" || kind === "object" ? undefined : kind;
}

export function isText({ text, type }: Term): string {
	return `${quoted(text)} is ${typeText(type, 1)}`;
}

export function equalityClash(left: Term, right: Term, report: Report): Clash | undefined {
	const [one, other] = [left.type, right.type];
	if (one.kind === "unknown" || other.kind === "unknown") return undefined;
	if (scalarKind(one) === undefined || scalarKind(one) !== scalarKind(other)) {
		return [
			"condition-type",
			`Only two strings, two numbers or two booleans compare: ${isText(left)}, and ${isText(right)}.`,
		];
	}
	if (one.kind === "enum" && other.kind === "enum" && shared(one.values, other.values).length === 0) {
		return ["condition-type", `These are never equal: ${isText(left)}, and ${isText(right)}.`];
	}
	return literalClash(left, right, report) ?? literalClash(right, left, report);
}

export function orderClash(left: Term, right: Term): Clash | undefined {
	const kinds = new Set([left, right].map(({ type }) => scalarKind(type)).filter((kind) => kind !== "unknown"));
	if (kinds.size > 1 || kinds.has(undefined) || kinds.has("boolean")) {
		return ["condition-type", `Only two numbers or two strings have an order: ${isText(left)}, and ${isText(right)}.`];
	}
	return freeClash(left, right) ?? freeClash(right, left);
}

function literalClash(term: Term, other: Term, report: Report): Clash | undefined {
	if (term.type.kind !== "enum") return freeClash(term, other);
	const { values } = term.type;
	const odd = other.literals?.map(String).find((value) => !values.includes(value));
	if (odd === undefined) return undefined;
	return ["condition-enum-value", `${isText(term)}, and never ${quoted(odd)}.${report.suggest(odd, values)}`];
}

function freeClash({ type, text }: Term, { literals }: Term): Clash | undefined {
	if (type.kind !== "string" || !type.free || !literals?.length) return undefined;
	const cure = 'Test "answered" or "custom", or have an agent read it.';
	return ["condition-free-string", `${quoted(text)} can be any words, so it is not compared with a literal. ${cure}`];
}
