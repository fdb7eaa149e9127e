import { didYouMean } from "../plan/nearest.ts";
import type { Plan } from "../plan/plan.ts";
import { isPick, isScope, outwards, type Site, sitesOf } from "../plan/sites.ts";
import { addressOfVisit } from "../plan/walk.ts";

/** `key` is the address or the visit path in full, as the engine spells it. */
export type Named = { key: string; site: Site };
export type KeyFault = { code: "answer-unknown-node" | "answer-past-max"; message: string };

/** Whether a script can answer the node. */
function takesAnswer({ node, parent }: Site): boolean {
	const isTask = ["agent", "command", "question", "commit", "function"].includes(node.body.kind);
	return !node.hidden && (isTask || isPick(node) || (parent !== undefined && isScope(node)));
}

/** The ways in which a script may name the nodes of one plan. */
export class ScriptKeys {
	/** A fan's or a loop's body comes after it, and takes its place here. */
	readonly #byAddress: Map<string, Site>;
	/** By address without branch names, and then by id. */
	readonly #shorter: Map<string, Site[]>[];

	constructor(plan: Plan) {
		this.#byAddress = new Map(sitesOf(plan).map((site) => [site.address, site]));
		const answerable = [...this.#byAddress.values()].filter(takesAnswer);
		const named = answerable.filter(({ parent }) => !parent || !isPick(parent.node));
		this.#shorter = [
			Map.groupBy(answerable, withoutBranches),
			Map.groupBy(named, ({ address }) => address.slice(address.lastIndexOf("/") + 1)),
		];
	}

	find(key: string): Named | KeyFault {
		const address = this.#byAddress.has(key) ? key : addressOfVisit(key);
		const exact = this.#byAddress.get(address);
		if (exact && takesAnswer(exact)) return (address !== key && pathFault(key, exact)) || { key, site: exact };
		const [site, ...others] = this.#shorter.map((names) => names.get(key)).find(Boolean) ?? [];
		if (site && others.length === 0) return { key: site.address, site };
		if (site) return unknown(`"${key}" could be ${[site, ...others].map((each) => each.address).join(" or ")}.`);
		if (exact) {
			const { kind } = exact.node.body;
			return unknown(`"${key}" is a ${kind} node, which takes no answer of its own.`);
		}
		const [short] = this.#shorter.flatMap((names) => names.get(address) ?? []);
		if (short) return unknown(`A visit path names all that is around its node, as in "${examplePath(short)}".`);
		const known = this.#shorter.flatMap((names) => [...names.keys()]);
		return unknown(`The graph has no node "${address}".${didYouMean(address, known)}`);
	}
}

function unknown(message: string): KeyFault {
	return { code: "answer-unknown-node", message };
}

/** The sites that have a segment in the site's address, outermost first. */
function segmentsOf(site: Site): Site[] {
	return outwards(site)
		.filter(({ node, parent }) => parent && node.id !== "")
		.reverse();
}

function withoutBranches(site: Site): string {
	return segmentsOf(site)
		.filter((each) => each === site || each.parent?.node.body.kind !== "parallel" || takesAnswer(each))
		.map(({ node }) => node.id)
		.join("/");
}

/** What follows the node's id in the path of its first visit. */
function countersOf({ node: { body }, parent }: Site): string {
	const visit = parent?.node.body.kind === "graph" ? "#1" : "";
	return visit + (body.kind === "loop" ? "#1" : body.kind === "fan" ? "[1]" : "");
}

function examplePath(site: Site): string {
	return segmentsOf(site)
		.map((each) => each.node.id + countersOf(each))
		.join("/");
}

/** Why no visit can have this path, if none can. */
function pathFault(path: string, site: Site): KeyFault | undefined {
	// A path that ends at a fan stands for all of its items.
	const shape = path
		.replace(/~\d+/g, "")
		.replace(/#\d+/g, "#1")
		.replace(/\[\d+\]/g, "[1]");
	const example = examplePath(site).replace(/#\d+/g, "#1");
	if (shape !== example && `${shape}[1]` !== example) {
		return unknown(`No visit has the path "${path}". Those of its node look like "${example}".`);
	}
	const parts = path.split("/");
	for (const [index, { node }] of segmentsOf(site).entries()) {
		if (node.body.kind !== "loop" && node.body.kind !== "fan") continue;
		const [counter, unit] = node.body.kind === "loop" ? [/#(\d+)$/, "iteration"] : [/\[(\d+)\]$/, "item"];
		const count = Number(counter.exec(parts[index] ?? "")?.[1]);
		if (count > node.body.max) {
			return { code: "answer-past-max", message: `${node.id} has no ${unit} ${count}: its max is ${node.body.max}.` };
		}
	}
	return undefined;
}
