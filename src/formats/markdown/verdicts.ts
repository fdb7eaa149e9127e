import { apply, type Expr, literal, outputAt, verdictOf } from "../../plan/expr.ts";
import type { Tree } from "../tree.ts";
import { SENTINEL_GROUP } from "./kind-shapes.ts";
import type { NodeSpec, SpecOf } from "./node-shape.ts";
import { IDENTIFIER } from "./vocabulary.ts";

/** What a template that is routed on `pass` and `fail` is told, since nothing else would give it those verdicts. */
export const JUDGE_INSTRUCTION =
	'End your reply with the line "VERDICT: pass" if this step succeeded, or "VERDICT: fail" if it did not.';
/** Models like to put the line in bold or in quotes. */
const JUDGEMENT = `verdict[ *_\`"]*:[ *_\`"]*(?<${SENTINEL_GROUP}>pass|fail)(?![a-z])`;

/** Whether the node is a template whose only ways on are `pass` and `fail`. */
export function isJudged(node: NodeSpec): boolean {
	if (node.is !== "template" || node.sentinel || node.default !== undefined || !node.on) return false;
	const { on } = node;
	return (on.has("pass") || on.has("fail")) && !on.has("changed") && !on.has("unchanged");
}

/** The schema of `verdict` in a contract that requires one. */
export function contractVerdict({ tree, contract }: NodeSpec): { options?: Tree[] } | undefined {
	const { type, required } = contract ?? {};
	if (type !== "object" || !Array.isArray(required) || !required.includes("verdict")) return undefined;
	const trail = ["contract", "properties", "verdict", "enum"];
	return { options: trail.reduce<Tree | undefined>((part, key) => part?.members?.get(key), tree)?.items };
}

/**
 * The verdicts that one attempt can give: `open` when it may be any, and `undefined` when a fault hides them. They are
 * in order of precedence, for a node that runs once for each item: the first that any item gives is the node's.
 */
export function verdictsOf(node: NodeSpec): string[] | "open" | undefined {
	const declared = contractVerdict(node);
	if (declared) {
		const names = declared.options?.map(({ value }) => value);
		return names?.every((name) => typeof name === "string" && IDENTIFIER.test(name)) ? (names as string[]) : "open";
	}
	if (node.tree.members?.has("contract") && !node.contract) return undefined;
	switch (node.is) {
		case "template":
			if (!node.tree.members?.has("sentinel")) return isJudged(node) ? ["fail", "pass"] : ["changed", "unchanged"];
			return node.sentinel && ["unmatched", ...new Set(node.sentinel.verdicts.values())];
		case "human":
			if (node.kind === "choice") return node.options?.map(({ id }) => id);
			return node.kind && (node.kind === "text" ? ["answered"] : ["declined", "confirmed"]);
		case "command":
			return ["fail", "pass"];
		case "set":
			return ["ok"];
		default:
			return node.is && ["pass"];
	}
}

/** The node's verdict, where it is not its task's own. */
export function verdictFor(node: NodeSpec): Expr | undefined {
	switch (node.is) {
		case "template":
			return templateVerdict(node);
		case "agent": {
			const given = outputAt(["verdict"]);
			const isText = apply("matches", given, literal(""));
			return node.contract ? apply("if", isText, given, literal("pass")) : literal("pass");
		}
		case "human":
			if (node.kind !== "confirm") return node.kind === "choice" ? outputAt() : literal("answered");
			return apply("if", outputAt(), literal("confirmed"), literal("declined"));
		case "set":
			return literal("ok");
		case "call":
			return literal("pass");
		default:
			return undefined;
	}
}

function templateVerdict(node: SpecOf<"template">): Expr | undefined {
	const capture = (pattern: string, flags = ""): Expr =>
		apply("capture", outputAt(), ...[pattern, flags, SENTINEL_GROUP].map(literal));
	if (isJudged(node)) {
		const passes = apply("matches", capture(JUDGEMENT, "i"), literal("^pass$"), literal("i"));
		return apply("if", passes, literal("pass"), literal("fail"));
	}
	if (!node.sentinel) return undefined;
	const captured = capture(node.sentinel.pattern, node.sentinel.flags);
	const cases = [...node.sentinel.verdicts].map(([text, verdict]) =>
		apply("if", apply("eq", captured, literal(text)), literal(verdict)),
	);
	// At most one case is present, and a flat list of them stays shallow however many there are.
	const matched: Expr = { op: "text", args: cases };
	return apply("if", apply("truthy", matched), matched, literal("unmatched"));
}

export function isVerdict(name: string): Expr {
	return apply("eq", verdictOf(), literal(name));
}
