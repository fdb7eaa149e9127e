import { apply, type Expr, literal, outputAt } from "../../plan/expr.ts";
import type { Json } from "../../plan/json.ts";
import type { QuestionTask } from "../../plan/task.ts";
import { listed, quoted } from "../report.ts";
import { described, placeOf } from "../tree.ts";
import type { Site, Work } from "./context.ts";
import { readsOf } from "./turn.ts";
import { QUESTION, sameType } from "./types.ts";

export function askWork(site: Site): Work {
	const { ask, options, confirm, enough, timeout: timeoutMs, "ask-from": from } = site.spec.values;
	checkForm(site);
	checkOptions(site);
	const prompt = apply("paragraphs", ...readsOf(site), literal(ask ?? ""));
	const asked = { kind: "question", prompt, exit: enough, fallback: fallbackOf(site) } as const;
	if (from !== undefined) {
		const { expr: input } = site.source("ask-from", "a Question", (type) => sameType(type, QUESTION));
		const body: QuestionTask = { ...asked, form: "select", fromInput: true };
		return { body, input, output: answerOf(apply("not", isOffered(input))), timeoutMs };
	}
	if (confirm)
		return { body: { ...asked, form: "confirm" }, output: apply("object", literal("yes"), outputAt()), timeoutMs };
	if (!options) return { body: { ...asked, form: "input" }, timeoutMs };
	const labels = options.some(({ description }) => description)
		? options.map(({ label, description }) => description || label)
		: undefined;
	const body: QuestionTask = { ...asked, form: "select", options: options.map(({ label }) => label), labels };
	return { body, output: answerOf(literal(false)), timeoutMs };
}

function answerOf(isCustom: Expr): Expr {
	const answered = apply(
		"object",
		literal("answered"),
		literal(true),
		literal("answer"),
		outputAt(),
		literal("custom"),
		isCustom,
	);
	return apply("if", apply("eq", outputAt(), literal(null)), literal({ answered: false }), answered);
}

function isOffered(question: Expr): Expr {
	const options =
		"ref" in question ? { ref: { of: question.ref.of, path: [...question.ref.path, "options"] } } : question;
	return apply(
		"some",
		options,
		literal("option"),
		apply("eq", { ref: { of: "variable", path: ["option", "label"] } }, outputAt()),
	);
}

function checkForm(site: Site): void {
	const { values } = site.spec;
	const forms = (["ask-from", "options", "confirm"] as const).filter((key) => key in values && values[key] !== false);
	const [form, rival] = forms;
	if (rival)
		site
			.key(rival)
			.here("ask-form-conflict", `A question has one form, and this has ${listed(forms.map(quoted), "and")}.`);
	else if (values.enough !== undefined && (form === undefined || form === "confirm")) {
		site.key("enough").here("ask-form-conflict", '"enough" is one more choice, and goes with "options" or "ask-from".');
	}
}

function checkOptions(site: Site): void {
	const { options, enough } = site.spec.values;
	if (!options) return;
	const report = site.key("options");
	if (options.length < 2 || options.length > 4) {
		report.here("ask-options-count", `A question has 2 to 4 options, and this has ${options.length}.`);
	}
	const seen = new Set([enough]);
	for (const [index, { label }] of options.entries()) {
		if (seen.has(label))
			report.add(
				"ask-options-duplicate",
				placeOf(site.spec.tree, "options", index),
				`Two choices are called ${quoted(label)}.`,
			);
		seen.add(label);
	}
}

function fallbackOf(site: Site): Json | undefined {
	const tree = site.spec.tree.members?.get("default");
	if (!tree || !site.spec.isWhole) return undefined;
	const { confirm, options } = site.spec.values;
	const { value } = tree;
	const labels = options?.map(({ label }) => label);
	if (confirm ? typeof value === "boolean" : typeof value === "string" && (labels?.includes(value) ?? true))
		return value;
	const report = site.key("default");
	const wanted = confirm ? "true or false" : labels ? listed(labels.map(quoted), "or") : "a string";
	const hint = labels && typeof value === "string" ? report.suggest(value, labels) : "";
	return report.here("ask-default-mismatch", `The default must be ${wanted}, not ${described(tree)}.${hint}`);
}
