import { apply, type Expr, type Ref, refsIn } from "../plan/expr.ts";
import { equal, type Path } from "../plan/json.ts";
import type { Node, Plan } from "../plan/plan.ts";
import { type Site, sitesOf } from "../plan/sites.ts";
import { refsOf } from "../plan/walk.ts";
import { ITEM, NOTHING, type Source, Sources } from "./dry-run-sources.ts";
import { waysOnIn } from "./dry-run-ways.ts";

/**
 * What the graph expects at `path` in a task's `{output, verdict}`: that `test` comes out as `holds`, with every ref in
 * it reading that place. Without a test, only that something is there.
 */
export type Wish = { path: Path; test?: Expr; holds?: boolean };

/** The wishes that would send a route or a choice each of its ways. A task serves them in turn, visit by visit. */
type Fork = Wish[][];

type Condition = { expr: Expr; holds: boolean };

/** What the conditions and reads of a plan expect of each of its tasks. */
export class Wishes {
	readonly #sources: Sources;
	readonly #nodes: Map<string, Node>;
	readonly #forks = new Map<string, Fork[]>();
	readonly #reads = new Map<string, Wish[]>();

	constructor(plan: Plan) {
		const sites = sitesOf(plan);
		this.#sources = new Sources(sites);
		this.#nodes = new Map(sites.map(({ address, node }) => [address, node]));
		for (const site of sites) {
			this.#addConditions(site);
			this.#addReads(site);
		}
	}

	nodeAt(address: string): Node {
		return this.#nodes.get(address) as Node;
	}

	/** The weightiest first. `lap` counts the task's earlier attempts. */
	of(address: string, lap: number): Wish[] {
		const steering = (this.#forks.get(address) ?? []).flatMap((ways) => ways[lap % ways.length] ?? []);
		return [...steering, ...(this.#reads.get(address) ?? [])];
	}

	#addConditions(site: Site): void {
		const { body } = site.node;
		if (body.kind === "loop") {
			const goOn = body.giveUp ? [{ expr: body.giveUp, holds: false }] : [];
			this.#addFork(site, [[{ expr: body.until, holds: true }, ...goOn]]);
		} else if (body.kind === "choice") {
			this.#addFork(
				site,
				body.cases.map((_, index) => toTake(body.cases, index)),
			);
		} else if (body.kind === "graph") {
			const waysOn = waysOnIn(body);
			const children = new Map(site.children.map((child) => [child.node.id, child]));
			for (const route of body.routes) {
				this.#addFork(
					children.get(route.from) as Site,
					waysOn(route).map((index) => toTake(route.cases, index)),
				);
			}
		}
	}

	#addFork(reader: Site, ways: Condition[][]): void {
		const forks = new Map<string, Fork>();
		for (const [way, conditions] of ways.entries()) {
			for (const { expr, holds } of conditions.flatMap(comparisonsIn)) {
				const ref = refsIn(expr).find(({ of }) => of !== "variable");
				for (const source of ref ? this.#sources.of({ ref }, reader) : []) {
					const { address } = source.site;
					const fork = forks.get(address) ?? ways.map(() => []);
					forks.set(address, fork);
					fork[way]?.push({ path: placeOf(source), test: replaced(expr, ref as Ref, source.value), holds });
				}
			}
		}
		for (const [address, fork] of forks) add(this.#forks, address, fork);
	}

	#addReads(site: Site): void {
		const { body } = site.node;
		const reads = refsOf(site.node).flatMap((ref) => this.#sources.of({ ref }, site));
		const items = body.kind === "fan" ? this.#sources.of(body.items, site, [ITEM]) : [];
		const inner = body.kind === "graph" ? site.children[0] : undefined;
		const results =
			body.kind === "graph" && inner ? refsIn(body.result).flatMap((ref) => this.#sources.of({ ref }, inner)) : [];
		for (const source of [...reads, ...items, ...results]) {
			const path = placeOf(source);
			if (path.length > 1) add(this.#reads, source.site.address, { path });
		}
	}
}

function add<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
	if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** The case at `index` holds, and none before it does. */
function toTake(cases: { when: Expr }[], index: number): Condition[] {
	return cases
		.slice(0, index + 1)
		.map(({ when }, at) => ({ expr: when, holds: at === index }))
		.reverse();
}

/** Asks it of every operand, since only some of them may be in a task's hands. */
function comparisonsIn({ expr, holds }: Condition): Condition[] {
	if (!("op" in expr)) return [{ expr: apply("eq", expr, { value: true }), holds }];
	if (expr.op !== "all" && expr.op !== "any" && expr.op !== "not") return [{ expr, holds }];
	return expr.args.flatMap((each) => comparisonsIn({ expr: each, holds: holds !== (expr.op === "not") }));
}

function placeOf({ value }: Source): Path {
	const [ref] = refsIn(value);
	return ref ? [ref.of, ...ref.path] : [];
}

/** Any other ref is out of the task's hands, and reads as nothing. */
function replaced(expr: Expr, ref: Ref, value: Expr): Expr {
	if ("op" in expr) return { ...expr, args: expr.args.map((each) => replaced(each, ref, value)) };
	if (!("ref" in expr) || expr.ref.of === "variable") return expr;
	return expr.ref.of === ref.of && equal(expr.ref.path, ref.path) ? value : NOTHING;
}
