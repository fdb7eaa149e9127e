import { literal } from "../../plan/expr.ts";
import type { Write } from "../../plan/plan.ts";
import { coded } from "../recode.ts";
import { quoted } from "../report.ts";
import {
	filled,
	flag,
	json,
	listOf,
	mapOf,
	misfit,
	needs,
	object,
	oneOf,
	refined,
	type Shape,
	scalar,
	text,
} from "../shape.ts";
import { keyOf, placeOf } from "../tree.ts";
import { type Interpolated, interpolate, interpolated } from "./interpolation.ts";
import { checkPattern, hasGroup } from "./pattern.ts";
import { checkOwnVerdict, IDENTIFIER, IDENTIFIER_RULE, lenient, nodePath, path, placed } from "./vocabulary.ts";

export const SENTINEL_GROUP = "verdict";

const ownVerdict = (shape: Shape<string>): Shape<string> =>
	refined(shape, (name, tree, report) => {
		checkOwnVerdict(tree, report);
		return name;
	});

const verdictName = scalar<string>(
	`a verdict: ${IDENTIFIER_RULE}`,
	(value) => typeof value === "string" && IDENTIFIER.test(value),
);

const sentinel = refined(
	object({ pattern: text, verdicts: mapOf(ownVerdict(verdictName)) }, { flags: text }),
	(given, tree, report) => {
		if (checkPattern(given, report) && !hasGroup(given.pattern, given.flags, SENTINEL_GROUP)) {
			const message = `The pattern must capture the verdict, in a group such as (?<${SENTINEL_GROUP}>\\w+).`;
			report.add("E-SENTINEL-NO-GROUP", placeOf(tree, "pattern"), message);
		}
		return given;
	},
);

const argument: Shape<Interpolated> = (tree, report) => {
	if (typeof tree.value === "string") return interpolate(tree.value, tree, report);
	const hint = tree.items ? "" : ` Put it in quotes${tree.members ? ', as in "{input.task}"' : ""}.`;
	return misfit(tree, report, "a string", "E-COMMAND-NOT-VECTOR", hint);
};

const command: Shape<Interpolated[]> = (tree, report) =>
	tree.items?.length
		? listOf(argument)(tree, report)
		: misfit(tree, report, "a list of a program and its arguments, such as [npm, test]", "E-COMMAND-NOT-VECTOR");

const optionText = coded("E-CHOICE-OPTIONS", text);

const options = refined(
	listOf(object({ id: ownVerdict(optionText), label: optionText }, {}, "E-CHOICE-OPTIONS"), "E-CHOICE-OPTIONS"),
	(given, tree, report) => {
		const ids = new Set<string>();
		for (const { id, tree: option } of given) {
			if (ids.has(id)) report.add("E-CHOICE-OPTIONS", placeOf(option, "id"), `Two options have the id ${quoted(id)}.`);
			ids.add(id);
		}
		if (given.length < 2) report.add("E-CHOICE-OPTIONS", keyOf(tree), "A choice needs two or more options.");
		return given;
	},
);

const operation = refined(
	object(
		{ path: nodePath, op: oneOf(["set", "unset", "increment"]) },
		{ value: json, by: scalar<number>("a number", Number.isFinite, "E-NUMERIC-RANGE") },
	),
	({ path, op, value = null, by = 1 }, tree, report): Write | undefined => {
		for (const [key, user] of Object.entries({ value: "set", by: "increment" })) {
			if (op === user || !tree.members?.has(key)) continue;
			report.add("W-IGNORED-VALUE", keyOf(tree, key), `"${key}" is ignored: only "${user}" takes it.`);
		}
		if (op === "unset") return { path, mode: "unset" };
		if (op === "increment") return { path, mode: "add", value: literal(by) };
		return needs(tree, report, "value") ? { path, mode: "overwrite", value: literal(value) } : undefined;
	},
);

const thinking = lenient(oneOf(["off", "minimal", "low", "medium", "high", "xhigh", "max"]));

/** For each kind of node, the key that makes it one and the options that belong to it alone. */
export const KIND_FIELDS = {
	template: { template: filled, args: interpolated, thinking, sentinel },
	agent: {
		agent: filled,
		task: interpolated,
		cwd: interpolated,
		worktree: flag,
		escalation: oneOf(["off", "local"]),
		thinking,
	},
	command: { command, cwd: text, env: mapOf(text), idempotent: flag },
	human: { human: interpolated, kind: oneOf(["confirm", "choice", "text"]), options },
	set: { set: listOf(operation) },
	call: { call: filled, input: placed(path) },
};

export type Kind = keyof typeof KIND_FIELDS;
export const KINDS = Object.keys(KIND_FIELDS) as Kind[];
