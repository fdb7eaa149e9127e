import { apply, type Expr, outputAt, type Ref, verdictOf } from "../plan/expr.ts";
import { equal, type Path, pathText, valueAt } from "../plan/json.ts";
import type { Write } from "../plan/plan.ts";
import { isScope, outwards, type Site } from "../plan/sites.ts";
import { isBlock } from "../plan/walk.ts";

/** In a path: any item of a list. */
export const ITEM = "*";

export const NOTHING = apply("if", { value: false });

/** A task that a value comes from, and how the value follows from that task's own output and verdict. */
export type Source = { site: Site; value: Expr };

type Writer = { site: Site; write: Exclude<Write, { mode: "unset" }> };

/** Values can be copied round in a circle, and along many ways. */
const MAX_STEPS = 200;

/** Follows what a node reads back to the tasks that give it. What is computed on the way is not followed. */
export class Sources {
	readonly #writers = new Map<Site, Map<string, Writer[]>>();
	readonly #named = new Map<Site, Map<string, Site>>();
	#steps = 0;

	constructor(sites: Site[]) {
		for (const site of sites) {
			if (site.parent && site.parent.node.body.kind !== "parallel") {
				const scope = scopeOf(site.parent);
				this.#named.set(scope, (this.#named.get(scope) ?? new Map()).set(site.node.id, site));
			}
			if (site.node.body.kind !== "graph") continue;
			const writers = site.children.flatMap((child) =>
				(child.node.writes ?? []).flatMap((write) => (write.mode === "unset" ? [] : [{ site: child, write }])),
			);
			this.#writers.set(
				site,
				Map.groupBy(writers, ({ write }) => pathText(write.path)),
			);
		}
	}

	/** The sources of the part of `expr` under `path`, as `reader` reads it. */
	of(expr: Expr, reader: Site, path: Path = []): Source[] {
		this.#steps = 0;
		return this.#follow(expr, reader, path);
	}

	#follow(expr: Expr, reader: Site, path: Path, scope = scopeOf(reader.parent ?? reader)): Source[] {
		const part = partOf(expr, path);
		if (!part || "value" in part || this.#steps++ > MAX_STEPS) return [];
		if ("op" in part)
			return part.op === "if" ? part.args.slice(1).flatMap((each) => this.#follow(each, reader, [], scope)) : [];
		const { ref } = part;
		switch (ref.of) {
			case "state":
				return this.#ofState(ref.path, scope);
			case "record":
				return this.#ofRecord(ref.path, scope);
			case "output":
			case "verdict":
				return this.#ofNode(reader, ref);
			case "item": {
				const fan = outwards(reader.parent ?? reader).find(({ node }) => node.body.kind === "fan");
				return fan?.node.body.kind === "fan" ? this.#follow(fan.node.body.items, fan, [ITEM, ...ref.path]) : [];
			}
			default:
				return [];
		}
	}

	#ofState(path: Path, graph: Site): Source[] {
		return path.flatMap((_, index) =>
			(this.#writers.get(graph)?.get(pathText(path.slice(0, index + 1))) ?? []).flatMap(({ site, write }) =>
				this.#follow(write.value, site, path.slice(index + 1)),
			),
		);
	}

	#ofRecord([name = "", field, ...path]: Path, scope: Site): Source[] {
		if (field === "previous") return this.#ofRecord(path, scope);
		const site = this.#named.get(scope)?.get(name);
		return site && field === "output" ? this.#ofNode(site, { of: "output", path }) : [];
	}

	#ofNode(site: Site, { of, path }: Ref): Source[] {
		const { node, children } = site;
		const value = of === "verdict" ? (node.verdict ?? verdictOf()) : partOf(node.output ?? outputAt(), path);
		const { body } = node;
		if (!value) return [];
		if (!isBlock(body)) return [{ site, value }];
		if (!("ref" in value)) return [];
		const { ref } = value;
		const [first, ...rest] = ref.path;
		const within = (inner: Site[], path: Path): Source[] =>
			inner.flatMap((each) => this.#ofNode(each, { ...ref, path }));
		switch (body.kind) {
			case "graph":
			case "sequence":
				return body.result
					? this.#follow(body.result, site, ref.path, scopeOf(site))
					: within(children.slice(-1), ref.path);
			case "choice": {
				const lasts = new Set([...body.cases.map(({ nodes }) => nodes.at(-1)), body.otherwise.at(-1)]);
				const ends = children.filter((child) => lasts.has(child.node));
				return body.transparent ? within(ends, ref.path) : first === "output" ? within(ends, rest) : [];
			}
			case "loop":
				return first === "last" ? this.#ofRecord(rest, scopeOf(site)) : [];
			case "fan":
				return body.records ? [] : within(children, rest);
			default:
				return [];
		}
	}
}

function scopeOf(site: Site): Site {
	return isScope(site.node) || !site.parent ? site : scopeOf(site.parent);
}

/** The expression for what lies under `path` in the value of `expr`, where that can be told. */
function partOf(expr: Expr, path: Path): Expr | undefined {
	const [key, ...rest] = path;
	if (key === undefined) return expr;
	if ("ref" in expr) return { ref: { ...expr.ref, path: [...expr.ref.path, ...path] } };
	if ("value" in expr) {
		const value = valueAt(expr.value, path);
		return value === undefined ? undefined : { value };
	}
	const { op, args } = expr;
	if (op === "merge") return args.map((each) => partOf(each, path)).findLast(Boolean);
	if (op === "if")
		return { op, args: args.map((each, index) => (index === 0 ? each : (partOf(each, path) ?? NOTHING))) };
	const at = op === "object" ? args.findIndex((each, index) => index % 2 === 0 && equal(each, { value: key })) : -1;
	return at < 0 ? undefined : partOf(args[at + 1] as Expr, rest);
}
