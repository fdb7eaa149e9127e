import { RESERVED_KEYS } from "../../plan/json.ts";
import { addressOf } from "../../plan/walk.ts";
import type { Code } from "../codes.ts";
import { listed, quoted, type Report } from "../report.ts";
import { filled, misfit, needs, someFields } from "../shape.ts";
import { keyOf, type Tree } from "../tree.ts";
import {
	KeyReport,
	NAME,
	NAME_RULE,
	type Owner,
	readKeys,
	refuseKey,
	requireKeys,
	unknownKeyText,
	type Values,
} from "./keys.ts";
import { ADDRESS_WORDS, CEL_WORDS, KIND_KEYS, type Kind, OPTIONS, VALUES } from "./vocabulary.ts";

/** The root, a body, a branch with its `name`, a case with its `when`, or a default. */
export type Sequence = { nodes: Spec[]; parent?: Spec; name?: string; when?: Tree };
/** Just before the node at `index`, or after the last. */
export type Place = { sequence: Sequence; index: number };

/** A node as far as it could be read. Nothing is known of the output of one that is not `isWhole`. */
export type Spec = Owner &
	Place & { id: string; kind?: Kind; values: Values<typeof VALUES>; inner: Sequence[]; isWhole: boolean };

/** The blocks around a place, innermost first, each with its sequence that holds the place. */
export function around({ sequence }: Place): { block: Spec; sequence: Sequence }[] {
	return sequence.parent ? [{ block: sequence.parent, sequence }, ...around(sequence.parent)] : [];
}

export function endOf(sequence: Sequence): Place {
	return { sequence, index: sequence.nodes.length };
}

/** The nodes of a flow, each with the keys that could be read. */
export class Outline {
	readonly root: Sequence = { nodes: [] };
	readonly all: Spec[] = [];
	readonly byId = new Map<string, Spec>();
	/** The ids inside nodes that could not be read, of which no more is said. */
	readonly unread = new Set<string>();
	readonly #report: Report;

	constructor(flow: Owner, report: Report) {
		this.#report = report;
		const nodes = flow.tree.members?.get("nodes");
		if (nodes) this.#fill(this.root, nodes, new KeyReport(report, flow, "nodes"));
		for (const key of flow.tree.members?.values() ?? []) this.#passOver(key);
	}

	#fill(sequence: Sequence, tree: Tree, report: Report, mayBeEmpty = false): void {
		sequence.parent?.inner.push(sequence);
		if (!tree.items || (tree.items.length === 0 && !mayBeEmpty)) {
			misfit(tree, report, mayBeEmpty ? "a list of nodes" : "a list of one or more nodes");
			if (sequence.parent) sequence.parent.isWhole = false;
		}
		for (const item of tree.items ?? []) {
			if (item.members) this.#node(item, sequence);
			else misfit(item, report, "a node, such as {id: look, agent: scout}");
		}
	}

	#node(tree: Tree, sequence: Sequence): void {
		const index = sequence.nodes.length;
		const written = tree.members?.get("id")?.value;
		const id = typeof written === "string" && written !== "" ? written : `(node ${index + 1})`;
		const address = addressOf(addressOf(sequence.parent?.address ?? "", sequence.name ?? ""), id);
		const spec: Spec = { id, address, tree, sequence, index, values: {}, inner: [], isWhole: false };
		sequence.nodes.push(spec);
		this.all.push(spec);
		this.#name(spec);
		const key = kindKeyOf(spec, this.#report);
		if (key === undefined) return;
		spec.kind = key.replace("-from", "") as Kind;
		readOptions(spec, key, spec.kind, this.#report);
		this.#inner(spec);
	}

	#name(spec: Spec): void {
		const { id } = spec;
		const report = new KeyReport(this.#report, spec, "id");
		const tree = spec.tree.members?.get("id");
		const first = this.byId.get(id);
		if (!tree) report.here("missing-key", 'A node needs "id".');
		else if (typeof tree.value !== "string") misfit(tree, report, "a string");
		else if (!NAME.test(id)) report.here("invalid-id", `${quoted(tree.value)} is not an id: use ${NAME_RULE}.`);
		else if (ADDRESS_WORDS.has(id) || CEL_WORDS.has(id) || RESERVED_KEYS.has(id)) {
			report.here("reserved-id", `${quoted(id)} is a reserved word. Choose another id.`);
		} else if (first) {
			report.here(
				"duplicate-id",
				`The node on line ${this.#report.positionOf(first.tree.at).line} has the id ${quoted(id)} too.`,
			);
			this.unread.add(id);
		}
		if (!first) this.byId.set(id, spec);
	}

	#inner(parent: Spec): void {
		const within = (key: string, read: (tree: Tree, report: Report) => void): void => {
			const tree = parent.tree.members?.get(key);
			if (tree) read(tree, new KeyReport(this.#report, parent, key));
			else parent.isWhole = false;
		};
		if (parent.kind === "map" || parent.kind === "loop") {
			within("do", (tree, report) => this.#fill({ nodes: [], parent }, tree, report));
		} else if (parent.kind === "parallel") within("parallel", (tree, report) => this.#branches(parent, tree, report));
		else if (parent.kind === "choice") {
			within("choice", (tree, report) => this.#cases(parent, tree, report));
			within("default", (tree, report) => this.#fill({ nodes: [], parent }, tree, report, true));
		}
	}

	#branches(parent: Spec, tree: Tree, report: Report): void {
		if ((tree.members?.size ?? 0) < 2) {
			report.add("key-type", keyOf(tree), '"parallel" needs two or more branches, each a name with a list of nodes.');
			parent.isWhole = false;
		}
		for (const [name, branch] of tree.members ?? []) {
			if (RESERVED_KEYS.has(name)) report.add("reserved-id", keyOf(branch), `${quoted(name)} is a reserved word.`);
			if (!NAME.test(name))
				report.add("invalid-id", keyOf(branch), `${quoted(name)} is not a branch's name: use ${NAME_RULE}.`);
			this.#fill({ nodes: [], parent, name }, branch, report);
		}
	}

	#cases(parent: Spec, tree: Tree, report: Report): void {
		if (!tree.items?.length) misfit(tree, report, "a list of one or more {when, do}");
		for (const item of tree.items ?? []) {
			const read = someFields({ when: filled, do: (nodes: Tree) => nodes })(item, report);
			for (const key of read ? ["when", "do"] : []) needs(item, report, key, "missing-key");
			const when = read?.when === undefined ? undefined : item.members?.get("when");
			if (read?.do) this.#fill({ nodes: [], parent, when }, read.do, report);
		}
		parent.isWhole &&= parent.inner.length > 0 && parent.inner.length === tree.items?.length;
	}

	#passOver(tree: Tree): void {
		const id = tree.members?.get("id")?.value;
		if (typeof id === "string" && !this.byId.has(id) && tree.keyAt === undefined) this.unread.add(id);
		for (const part of tree.members?.values() ?? tree.items ?? []) this.#passOver(part);
	}
}

function kindKeyOf(spec: Spec, report: Report): string | undefined {
	const keys = [...(spec.tree.members?.keys() ?? [])];
	const [first, second, third] = keys.filter((key) => KIND_KEYS.has(key));
	if (first === undefined) {
		const kinds = [...KIND_KEYS.keys()];
		const odd = keys.find((key) => !["id", "do", "default"].includes(key) && !Object.hasOwn(VALUES, key));
		const hint = odd === undefined ? "" : ` ${quoted(odd)} is none of them.${report.suggest(odd, kinds)}`;
		refuseKey(spec, odd ?? "id", "node-kind", `A node needs one of ${listed(kinds, "or")}.${hint}`, report);
	} else if (second !== undefined) {
		const areTwins = third === undefined && first.replace("-from", "") === second.replace("-from", "");
		const message = `A node has one kind, and this has both ${quoted(first)} and ${quoted(second)}.`;
		refuseKey(spec, second, areTwins ? "twin-keys" : "node-kind", message, report);
	}
	return second === undefined ? first : undefined;
}

function readOptions(spec: Spec, kindKey: string, kind: Kind, report: Report): void {
	const what = `A node with ${quoted(kindKey)}`;
	const known = ["id", kindKey, ...OPTIONS[kind], "on-fail"].filter((key) => !misplaced(kindKey, key));
	const foreign = [...(spec.tree.members?.keys() ?? [])].filter((key) => !known.includes(key));
	for (const key of foreign) {
		const [code, message] = misplaced(kindKey, key) ?? ["unknown-key", unknownKeyText(what, key, known, report)];
		refuseKey(spec, key, code, message, report);
	}
	requireKeys(spec, KIND_KEYS.get(kindKey) ?? [], what, report);
	spec.values = readKeys(spec, VALUES, known, report);
	spec.isWhole = foreign.length === 0 && Object.values(spec.values).every((value) => value !== undefined);
}

/** Why a key that a kindred node takes is wrong on this one. */
function misplaced(kindKey: string, key: string): [Code, string] | undefined {
	if (key === "among" && kindKey === "agent") return ["among-without-from", '"among" goes with "agent-from".'];
	if (key === "max" && kindKey === "map")
		return ["unknown-key", '"max" goes with "map-from". A list that is written out is its own bound.'];
	if (key !== "retry" || !["check", "commit", "ask", "ask-from", "flow"].includes(kindKey)) return undefined;
	return ["retry-refused", 'Only an agent is retried. To repeat another node, put it in a "loop".'];
}
