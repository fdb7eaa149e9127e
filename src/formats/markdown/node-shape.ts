import { forEachShape } from "../additions.ts";
import { coded } from "../recode.ts";
import { listed, quoted, type Report } from "../report.ts";
import {
	atLeast,
	filled,
	idOrIds,
	listOf,
	mapOf,
	misfit,
	object,
	oneOf,
	refined,
	type Shape,
	someFields,
	takesNo,
	type ValueOf,
} from "../shape.ts";
import { keyOf, type Tree } from "../tree.ts";
import { conditionShape } from "./condition.ts";
import { contract } from "./contract.ts";
import { KIND_FIELDS, KINDS, type Kind } from "./kind-shapes.ts";
import { IDENTIFIER, IDENTIFIER_RULE, isTerminal, nodePath, path, placed, whole } from "./vocabulary.ts";

type Given<Fields> = { [Key in keyof Fields]?: ValueOf<Fields[Key]> };
type Common = Given<ReturnType<typeof commonFields>> & { id: string; tree: Tree; hasUnknownKey?: true };

/** A node as far as it could be read: a key with a faulty value is `undefined`. One without a kind has only the common keys. */
export type NodeSpec = { [K in Kind]: SpecOf<K> }[Kind] | (Common & { is: undefined });
export type SpecOf<K extends Kind> = Common & { is: K } & Given<(typeof KIND_FIELDS)[K]>;

/** The common keys that make no sense for a kind. */
const REFUSED: Partial<Record<Kind, string[]>> = {
	command: ["tools"],
	human: ["contract", "retry", "tools", "timeoutMs"],
	set: ["contract", "retry", "tools", "timeoutMs", "storage", "forEach"],
	call: ["contract", "retry", "tools", "timeoutMs", "storage"],
};

const join: Shape<"all" | { quorum: number }> = (tree, report) => {
	if (tree.members) return object({ quorum: whole(1, "E-SOURCE-SHAPE") }, {})(tree, report);
	if (tree.value === "any") return { quorum: 1 };
	return tree.value === "all" ? "all" : misfitWord(tree, report, ["all", "any"], "{quorum: n}");
};

function misfitWord(tree: Tree, report: Report, words: string[], form: string): undefined {
	const hint = typeof tree.value === "string" ? report.suggest(tree.value, words) : "";
	return misfit(tree, report, listed([...words.map(quoted), form], "or"), "E-SOURCE-SHAPE", hint);
}

function commonFields(destination: Shape<string>) {
	const route = object({ route: destination }, {});
	const onError: Shape<"fail" | "continue" | { route: string }> = (tree, report) => {
		if (tree.value === "fail" || tree.value === "continue") return tree.value;
		return tree.members ? route(tree, report) : misfitWord(tree, report, ["fail", "continue"], "{route: destination}");
	};
	const on = mapOf((member, report) => {
		const { key } = member;
		if (IDENTIFIER.test(key) && key !== "true" && key !== "false") return destination(member, report);
		const hint = IDENTIFIER.test(key) ? 'A confirmation gives "confirmed" or "declined"' : `One is ${IDENTIFIER_RULE}`;
		return report.add("E-NON-STRING-VERDICT-KEY", keyOf(member), `${quoted(key)} is not a verdict. ${hint}.`);
	});
	return {
		next: idOrIds(destination),
		when: listOf(object({ if: conditionShape(), to: destination }, {})),
		on: refined(on, (routes, { members }) => (routes.size === members?.size ? routes : undefined)),
		default: destination,
		output: nodePath,
		writeMode: oneOf(["reduce", "overwrite", "unset"]),
		storage: oneOf(["state", "artifact"]),
		contract,
		reads: listOf(placed(nodePath)),
		tools: someFields({ allow: listOf(filled) }),
		join,
		limit: whole(1),
		onLimit: destination,
		retry: someFields({
			attempts: whole(1),
			backoffMs: coded("E-NUMERIC-RANGE", atLeast(0)),
			multiplier: coded("E-NUMERIC-RANGE", atLeast(1)),
		}),
		onError,
		timeoutMs: whole(0),
		forEach: forEachShape(path, "E-SOURCE-SHAPE"),
	};
}

export function nodeShape(destination: Shape<string>): Shape<NodeSpec> {
	const common = commonFields(destination);
	const fieldsOf = (kind?: Kind): Map<string, Shape<unknown>> => {
		const fields = new Map(Object.entries<Shape<unknown>>({ ...(kind && KIND_FIELDS[kind]), ...common }));
		for (const key of (kind && REFUSED[kind]) ?? []) fields.delete(key);
		return fields;
	};
	const byKind = new Map([...KINDS, undefined].map((kind) => [kind, fieldsOf(kind)]));
	return (tree, report) => {
		checkId(tree, report);
		if (!tree.members) return misfit(tree, report, "a node, which is an object");
		const kind = kindOf(tree, report);
		const fields = byKind.get(kind) as Map<string, Shape<unknown>>;
		const node: Record<string, unknown> = { id: tree.key, tree, is: kind };
		for (const [key, member] of tree.members) {
			const shape = fields.get(key);
			if (shape) node[key] = shape(member, report);
			else if (!reportMisplaced(member, kind, report)) {
				node.hasUnknownKey = true;
				report.add(
					"E-SOURCE-SHAPE",
					keyOf(member),
					takesNo(tree, key, [...(kind ? [] : KINDS), ...fields.keys()], report),
				);
			}
		}
		return node as NodeSpec;
	};
}

function checkId(tree: Tree, report: Report): void {
	const id = tree.key;
	if (isTerminal(id)) report.add("E-RESERVED-NODE-ID", keyOf(tree), `"${id}" ends the run, and cannot be a node's id.`);
	else if (!IDENTIFIER.test(id)) {
		report.add("E-SOURCE-SHAPE", keyOf(tree), `${quoted(id)} cannot be a node's id, which is ${IDENTIFIER_RULE}.`);
	}
}

function kindOf(tree: Tree, report: Report): Kind | undefined {
	const kinds = KINDS.filter((kind) => tree.members?.has(kind));
	if (kinds.length === 1) return kinds[0];
	const has = kinds.length === 0 ? "none" : listed(kinds.map(quoted), "and");
	const message = `${quoted(tree.key)} needs exactly one of ${listed(KINDS.map(quoted), "and")}, and has ${has}.`;
	return report.add("E-NODE-KIND", keyOf(tree), message);
}

/** Reports a key that belongs to other kinds of node, and says whether it is one. */
function reportMisplaced(member: Tree, kind: Kind | undefined, report: Report): boolean {
	const { key } = member;
	const at = keyOf(member);
	if (kind && REFUSED[kind]?.includes(key)) {
		report.add("E-FIELD-NOT-VALID-FOR-KIND", at, `A ${kind} node takes no "${key}".`);
	} else if (kind === "template" && key === "prompt") {
		report.add("E-INLINE-PROMPT", at, 'A template node takes no "prompt". Put the text in the template, or in "args".');
	} else if (key === "prompt" || KINDS.some((other) => Object.hasOwn(KIND_FIELDS[other], key))) {
		if (kind) report.add("W-IGNORED-VALUE", at, `"${key}" is ignored: ${kind} nodes do not use it.`);
	} else return false;
	return true;
}
