import { pathText } from "../../plan/json.ts";
import type { Code } from "../codes.ts";
import { listed, quoted, type Report } from "../report.ts";
import { keyOf, placeOf } from "../tree.ts";
import { checkScript } from "./check-script.ts";
import { storesOutput } from "./lower.ts";
import type { NodeSpec } from "./node-shape.ts";
import { messageOf } from "./tasks.ts";
import { contractVerdict, verdictsOf } from "./verdicts.ts";
import { checkOwnVerdict } from "./vocabulary.ts";

export const TRANSITIONS = ["next", "when", "on", "default"] as const;

/** A node under check. `has` is true of a key with a faulty value too, so that one slip makes one diagnostic. */
type Subject = {
	node: NodeSpec;
	has(key: string): boolean;
	/** Reports at the key, or at the node when that is absent. */
	say(code: Code, key: string, message: string): void;
	report: Report;
};

/** Checks what one node's keys say of each other. */
export function checkNode(node: NodeSpec, report: Report): void {
	const subject: Subject = {
		node,
		has: (key) => node.tree.members?.has(key) ?? false,
		say: (code, key, message) => report.add(code, keyOf(node.tree, key), message),
		report,
	};
	checkTransitions(subject);
	checkVerdicts(subject);
	checkOutput(subject);
	checkReads(subject);
	checkKind(subject);
}

function checkTransitions({ node, has, say }: Subject): void {
	const [first, second] = TRANSITIONS.filter(has);
	if (!first) {
		const message = `${quoted(node.id)} does not say what follows it. Give it "next", "on", "when" or "default".`;
		say("E-NO-TRANSITION", "next", message);
	} else if (first === "next" && second) {
		say("E-MULTIPLE-TRANSITIONS", second, `"next" is always taken, so the node cannot have "${second}" too.`);
	}
	if (node.onError === "continue" && !has("next")) {
		const message = '"continue" follows "next", and the node has none. Use {route: destination}.';
		say("E-CONTINUE-NOT-UNCONDITIONAL", "onError", message);
	}
	if (has("limit") && !has("onLimit")) {
		say("E-MISSING-ONLIMIT", "limit", '"limit" needs "onLimit": where to go when the visits are used up.');
	}
	if (has("onLimit") && !has("limit")) say("W-IGNORED-VALUE", "onLimit", '"onLimit" is ignored without "limit".');
}

function checkVerdicts({ node, has, say, report }: Subject): void {
	for (const option of contractVerdict(node)?.options ?? []) checkOwnVerdict(option, report);
	const own = verdictsOf(node);
	const verdicts = own === "open" && node.forEach ? ["pass"] : own;
	if (!verdicts || (has("on") && !node.on)) return;
	const mustCover = !has("next") && !has("default") && (has("on") || has("when"));
	if (verdicts === "open") {
		const message = 'The contract allows any verdict, so the node needs a "default".';
		if (mustCover) say("E-OPEN-VERDICT-NO-DEFAULT", "on", message);
		return;
	}
	const missing = mustCover ? verdicts.filter((verdict) => !node.on?.has(verdict)) : [];
	if (missing.length > 0) {
		const names = listed(missing.map(quoted), "or");
		say(
			"E-NON-TOTAL-ROUTING",
			"on",
			`${quoted(node.id)} has no way on for ${names}. Add to "on", or give a "default".`,
		);
	}
	const possible = node.on && new Set(verdicts);
	for (const verdict of node.on?.keys() ?? []) {
		if (possible?.has(verdict)) continue;
		const hint = report.suggest(verdict, verdicts) || ` It gives ${listed(verdicts.slice(0, 10).map(quoted), "or")}.`;
		const message = `${quoted(node.id)} never gives the verdict ${quoted(verdict)}.${hint}`;
		report.add("W-UNREACHABLE-VERDICT", keyOf(node.tree, "on", verdict), message);
	}
}

function checkOutput({ node, has, say }: Subject): void {
	if (has("output")) {
		if (!storesOutput(node)) say("W-IGNORED-VALUE", "output", '"output" is ignored: this node gives only a verdict.');
		return;
	}
	if (node.storage === "artifact") {
		say("E-ARTIFACT-NO-OUTPUT", "storage", 'An artifact needs an "output", where the reference to it is kept.');
	}
	if (node.is === "human" && node.kind === "text") {
		say("E-TEXT-NODE-NO-OUTPUT", "kind", 'A "text" question needs an "output", where the answer is kept.');
	}
	if (node.writeMode) say("W-IGNORED-VALUE", "writeMode", '"writeMode" is ignored without "output".');
}

function checkReads({ node, say, report }: Subject): void {
	if (!node.reads?.length) return;
	if (node.is === "command" || node.is === "set" || node.is === "call") {
		say("W-IGNORED-VALUE", "reads", `"reads" is ignored: a ${node.is} node has no prompt to show the values in.`);
	}
	const interpolated = node.is === "command" ? (node.command ?? []) : [messageOf(node)];
	const shown = new Set(interpolated.flatMap((text) => text?.readings ?? []).map(({ path }) => pathText(path)));
	for (const { path, at } of node.reads) {
		if (!shown.has(pathText(path))) continue;
		const message = `A placeholder already shows ${quoted(pathText(path))}, so it is not read again.`;
		report.add("W-DUPLICATE-STATE-INJECTION", at, message);
	}
}

function checkKind({ node, has, say, report }: Subject): void {
	if (node.is === "command" && node.command?.some(({ readings }) => readings.length > 0)) {
		checkScript(node.command, report);
	} else if (node.is === "template" && node.sentinel) {
		const message = "A sentinel takes the verdict from a model's prose. A command or an agent's contract is surer.";
		say("W-SENTINEL-VERDICT", "sentinel", message);
	} else if (node.is === "agent" && node.escalation === "local") {
		const message = 'An agent cannot escalate. Route one of its verdicts to a "human" node instead.';
		report.add("E-UNSUPPORTED-ESCALATION", placeOf(node.tree, "escalation"), message);
	} else if (node.is === "human") {
		if (!has("kind")) say("E-SOURCE-SHAPE", "human", 'A question needs a "kind": "confirm", "choice" or "text".');
		if (node.kind === "choice" && !has("options")) say("E-CHOICE-OPTIONS", "kind", 'A choice needs "options".');
		if (node.kind && node.kind !== "choice" && has("options")) {
			say("W-IGNORED-VALUE", "options", '"options" is ignored: only a "choice" has them.');
		}
	}
}
