import { apply, literal } from "../../plan/expr.ts";
import type { Branching, ErrorPolicy, Node } from "../../plan/plan.ts";
import { SUBAGENT_TOOL } from "../../plan/task.ts";
import { nodesIn } from "../../plan/walk.ts";
import { quoted } from "../report.ts";
import { partOf } from "../tree.ts";
import { agentWork } from "./agent.ts";
import { askWork } from "./ask.ts";
import { callWork } from "./call.ts";
import { checkWork } from "./check.ts";
import { type Context, REFUSED, Site, type Work } from "./context.ts";
import { around, endOf, type Sequence, type Spec } from "./outline.ts";
import { commonType, typeText } from "./types.ts";
import type { Kind } from "./vocabulary.ts";

const DIFF_BYTES = 60_000;
const BRANCH_PREFIX = "combo/";
const WRITING_TOOLS = ["write", "edit", "bash", SUBAGENT_TOOL];

const WORK: Record<Kind, (site: Site) => Work> = {
	agent: agentWork,
	choice: choiceWork,
	parallel: parallelWork,
	map: mapWork,
	loop: loopWork,
	check: checkWork,
	commit: commitWork,
	ask: askWork,
	flow: callWork,
};

export function lowerNodes({ nodes }: Sequence, context: Context): Node[] {
	return nodes.flatMap((spec): Node[] => {
		const site = new Site(spec, context);
		const onError = onErrorOf(spec);
		const node = { id: spec.id, ...(spec.kind ? WORK[spec.kind](site) : REFUSED), onError };
		checkCommit(site, node);
		if (site.diff === undefined) return [node];
		return [{ id: site.diff, body: { kind: "diff", maxBytes: DIFF_BYTES }, hidden: true, onError }, node];
	});
}

function onErrorOf({ values }: Spec): ErrorPolicy | undefined {
	return values["on-fail"] && { writes: [] };
}

function sequenceNode(sequence: Sequence, context: Context): Node {
	return { id: sequence.name ?? "", body: { kind: "sequence", nodes: lowerNodes(sequence, context) } };
}

function choiceWork(site: Site): Work {
	const { spec, context } = site;
	const cases = spec.inner.map((each) => ({
		when: site.condition("choice", each.when, spec),
		nodes: lowerNodes(each, context),
	}));
	return { body: { kind: "choice", cases: cases.slice(0, -1), otherwise: cases.at(-1)?.nodes ?? [] } };
}

function parallelWork(site: Site): Work {
	const { spec, context } = site;
	const branches = spec.inner.map((branch) => ({ ...sequenceNode(branch, context), onError: onErrorOf(spec) }));
	checkCopies(site, "parallel", branches);
	return { body: { kind: "parallel", branches, ...branchingOf(spec) } };
}

function mapWork(site: Site): Work {
	const { spec, context } = site;
	const { map = [], max = map.length, concurrency: width = 1, "map-from": from } = spec.values;
	const items =
		from === undefined ? literal(map) : site.source("map-from", "a list", ({ kind }) => kind === "list").expr;
	const body = {
		...sequenceNode(spec.inner[0] ?? { nodes: [] }, context),
		ledger: ledgerOf(site),
		onError: onErrorOf(spec),
	};
	if (width > 1) checkCopies(site, "concurrency", [body]);
	return { body: { kind: "fan", items, max, width, body, ...branchingOf(spec) } };
}

function branchingOf({ values }: Spec): Branching {
	return { records: true, failFast: values["fail-fast"] || undefined, copies: values.copies || undefined };
}

function loopWork(site: Site): Work {
	const { spec, context } = site;
	const { max = 1, carry, "give-up": giveUp } = spec.values;
	const [sequence] = spec.inner;
	if (!sequence) return REFUSED;
	const end = endOf(sequence);
	const [first, next] = carry ? [site.find(["carry", "first"]), site.find(["carry", "next"], end)] : [];
	if (first && next && !commonType(first.type, next.type)) {
		const types = `"first" is ${typeText(first.type)}, and "next" is ${typeText(next.type)}`;
		site.key("carry").here("carry-mismatch", `The two sides have nothing in common: ${types}. Text cannot be carried.`);
	}
	return {
		ledger: ledgerOf(site),
		body: {
			kind: "loop",
			body: sequenceNode(sequence, context),
			until: site.condition("loop", partOf(spec.tree, "loop"), end),
			giveUp: giveUp === undefined ? undefined : site.condition("give-up", partOf(spec.tree, "give-up"), end),
			max,
			carry: first && next && { first: { ref: first.ref }, next: { ref: next.ref } },
			mayNotConverge: spec.values["on-fail"] && true,
		},
	};
}

function ledgerOf(site: Site): true | undefined {
	const { id, values } = site.spec;
	if (values.ledger === undefined) return undefined;
	if (values.ledger !== id) site.key("ledger").here("key-type", `"ledger" holds the node's own id, ${quoted(id)}.`);
	return true;
}

function commitWork(site: Site): Work {
	const body = { kind: "commit", branchPrefix: BRANCH_PREFIX } as const;
	if (site.spec.values.commit === undefined) return { body };
	const { expr } = site.source("commit", "text or a string", ({ kind }) => kind === "text" || kind === "string");
	return { body, input: apply("text", expr) };
}

function firstWithin(nodes: Node[], fits: (node: Node) => boolean): Node | undefined {
	for (const node of nodes) {
		const found = fits(node) ? node : firstWithin(nodesIn(node), fits);
		if (found) return found;
	}
	return undefined;
}

function writes({ body }: Node): boolean {
	if (body.kind !== "agent") return body.kind === "commit";
	return !body.worktree && (body.tools?.some((tool) => WRITING_TOOLS.includes(tool)) ?? true);
}

/** It reads the lowered branches, and so sees through calls. */
function checkCopies(site: Site, key: string, branches: Node[]): void {
	const { values, isWhole } = site.spec;
	const writer = isWhole && !values.copies && firstWithin(branches, writes);
	if (!writer) return;
	const cure =
		writer.body.kind === "commit" ? "Commit after the block." : 'Add "copies: true" to give each a worktree.';
	site
		.key(key)
		.here("copies-needed", `The branches run at once in one tree, which ${quoted(writer.id)} can change. ${cure}`);
}

function checkCommit(site: Site, node: Node): void {
	const { kind } = site.spec;
	if (kind !== "commit" && kind !== "flow") return;
	const copied = around(site.spec).find(({ block }) => block.values.copies)?.block.id;
	const commit = copied && firstWithin([node], ({ body }) => body.kind === "commit");
	if (!commit) return;
	site
		.key(kind)
		.here(
			"commit-in-copies",
			`${quoted(commit.id)} would commit in a copy. Commit after ${quoted(copied)}, when its changes have landed.`,
		);
}
