import { apply, type Expr, literal, recordAt } from "../../plan/expr.ts";
import type { Found } from "./addresses.ts";
import type { Site } from "./context.ts";
import type { Spec } from "./outline.ts";

export const SUBMIT_TOOL = "submit";
export const VERDICT_TOOL = "verdict";

const SUBMIT = `Give your answer by calling \`${SUBMIT_TOOL}\`: only that call counts, and nothing you write outside it is read.`;
const OBLIGATIONS = "These obligations are open:\n";
const VERDICT = `End your turn by calling \`${VERDICT_TOOL}\`. An open obligation whose id you do not list under \`resolved\` stays open.`;
const LANGUAGE = "Answer in the language that the work above is written in.";

/** Each of the node's `reads` under its heading. */
export function readsOf(site: Site): Expr[] {
	return (site.spec.values.reads ?? []).map((address, index) => {
		const found = site.find(["reads", index]);
		const section = apply("paragraphs", literal(`## ${address}`), bodyOf(found));
		return found.previous ? apply("if", apply("exists", { ref: found.previous }), section) : section;
	});
}

export function turnOf(site: Site): { prompt: Expr; retryPrompt: Expr } {
	const closing = [...instructionsOf(site.spec), literal(LANGUAGE)];
	const error = (field: string): Expr => ({ ref: { of: "error", path: [field] } });
	const reason = apply("text", literal("Your last attempt failed ("), error("kind"), literal("): "), error("message"));
	return {
		prompt: apply("paragraphs", literal(site.context.sections.get(site.spec.id) ?? ""), ...readsOf(site), ...closing),
		retryPrompt: apply("paragraphs", reason, literal("Try the same task again."), ...closing),
	};
}

function instructionsOf({ values: { output, verdict } }: Spec): Expr[] {
	if (verdict === undefined) return output ? [literal(SUBMIT)] : [];
	const ledger = recordAt([verdict, "ledger"]);
	const open = (field: string): Expr => ({ ref: { of: "variable", path: ["open", field] } });
	const lines = apply("each", ledger, literal("open"), apply("text", open("id"), literal(": "), open("text")));
	const listed = apply("text", literal(OBLIGATIONS), apply("join", lines, literal("\n")));
	return [apply("if", apply("filled", ledger), listed), literal(VERDICT)];
}

function bodyOf({ type, ref, records }: Found): Expr {
	const value = { ref };
	const [prose, data] = [apply("trim", value), apply("if", apply("exists", value), fenced(value))];
	let body = type.kind === "text" || type.kind === "string" ? prose : data;
	// Only a string equals its own text.
	if (type.kind === "unknown") body = apply("if", apply("eq", apply("text", value), value), prose, data);
	return records.reduceRight((otherwise: Expr, record) => {
		const hasFailed = apply("eq", { ref: { ...record, path: [...record.path, "ok"] } }, literal(false));
		return apply("if", hasFailed, fenced({ ref: record }), otherwise);
	}, body);
}

function fenced(value: Expr): Expr {
	return apply("text", literal("```json\n"), apply("json", value), literal("\n```"));
}
