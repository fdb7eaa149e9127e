import { circuitOf } from "./bounds-circuit.ts";
import { type Total, times, totalOf } from "./bounds-total.ts";
import type { FanBlock, GraphBlock, Limit, Node, Plan, Retry } from "./plan.ts";
import type { Task } from "./task.ts";
import { addressOf, DEFAULT_WIDTH, isBlock } from "./walk.ts";

/** The worst that a plan or a node can take when nobody intervenes. A turn here is one attempt of an agent. */
export type Bound = {
	turns: Total;
	timeMs: Total;
	/** It may also wait for a person, for however long. */
	waits: boolean;
	/** The longest that any one attempt in it takes, with the backoff before it. */
	attemptMs: number;
	/** Some of its time is a question's, which a limit on active time does not measure. */
	idles: boolean;
};

const ZERO: Total = { most: 0 };
const NOTHING: Bound = { turns: ZERO, timeMs: ZERO, waits: false, attemptMs: 0, idles: false };

/** `visits` and `waves` are how often the loops and fans around a node repeat it, in all and one after another. */
type Place = { address: string; width: number; visits: number; waves: number; byAddress?: Map<string, Bound> };

/** `byAddress` is filled with each node's bound, over all the repeats of the loops and fans around it. */
export function boundOf(plan: Plan, byAddress?: Map<string, Bound>): Bound {
	return blockBound(plan.root, { address: "", width: DEFAULT_WIDTH, visits: 1, waves: 1, byAddress }, plan.limits);
}

function nodeBound(node: Node, around: Place): Bound {
	const { body } = node;
	const address = addressOf(around.address, node.id);
	const bound = isBlock(body)
		? blockBound(node, { ...around, address }, "limits" in body ? body.limits : undefined)
		: taskBound(node, body, address);
	around.byAddress?.set(address, repeated(bound, around));
	return bound;
}

function taskBound({ retry, timeoutMs }: Node, { kind }: Task, address: string): Bound {
	if (kind === "set" || (timeoutMs === undefined && (kind === "diff" || kind === "commit"))) return NOTHING;
	if (kind === "question" && timeoutMs === undefined) return { ...NOTHING, waits: true };
	const attempts = retry?.attempts ?? 1;
	const { all, longest } = backoffsOf(retry);
	return {
		turns: kind === "agent" ? { most: attempts } : ZERO,
		timeMs:
			timeoutMs === undefined ? { most: Infinity, gap: { untimed: address } } : { most: attempts * timeoutMs + all },
		waits: false,
		attemptMs: (timeoutMs ?? Infinity) + longest,
		idles: kind === "question",
	};
}

function backoffsOf(retry: Retry | undefined): { all: number; longest: number } {
	if (!retry?.backoffMs || retry.attempts < 2) return { all: 0, longest: 0 };
	const { attempts, backoffMs, multiplier } = retry;
	const series = multiplier === 1 ? attempts - 1 : (multiplier ** (attempts - 1) - 1) / (multiplier - 1);
	return {
		all: Math.ceil(backoffMs * series),
		longest: Math.ceil(backoffMs * Math.max(1, multiplier ** (attempts - 2))),
	};
}

function blockBound({ body }: Node, around: Place, limits: Limit[] = []): Bound {
	const limit = (of: Limit["of"]): number =>
		Math.min(...limits.map((each) => (each.of === of ? (each.max ?? Infinity) : Infinity)));
	const place = Number.isFinite(limit("concurrency")) ? { ...around, width: limit("concurrency") } : around;
	const bound = body.kind === "graph" ? graphBound(body, place, limit("steps")) : nestedBound(body, place);
	const attempts = limit("attempts");
	const timeMs = Math.min(times(attempts, bound.attemptMs), bound.idles ? Infinity : limit("activeMs"));
	return { ...bound, turns: atMost(bound.turns, attempts), timeMs: atMost(bound.timeMs, timeMs) };
}

function nestedBound(body: Node["body"], place: Place): Bound {
	const inTurn = (nodes: Node[]): Bound =>
		together(
			nodes.map((node) => nodeBound(node, place)),
			add,
			add,
		);
	const again = (node: Node, visits: number, waves: number): Bound => {
		const inside = { ...place, visits: place.visits * visits, waves: place.waves * waves };
		return repeated(nodeBound(node, inside), { visits, waves });
	};
	switch (body.kind) {
		case "sequence":
			return inTurn(body.nodes);
		case "choice":
			return together([...body.cases.map(({ nodes }) => inTurn(nodes)), inTurn(body.otherwise)], Math.max, Math.max);
		case "parallel":
			return together(
				body.branches.map((node) => nodeBound(node, place)),
				add,
				Math.max,
			);
		case "loop":
			return again(body.body, body.max, body.max);
		case "fan":
			return again(body.body, itemsOf(body), Math.ceil(itemsOf(body) / widthOf(body, place)));
		default:
			return NOTHING;
	}
}

function itemsOf({ items, max }: FanBlock): number {
	return "value" in items && Array.isArray(items.value) ? Math.min(items.value.length, max) : max;
}

function widthOf({ width, body: { body } }: FanBlock, place: Place): number {
	return body.kind === "agent" && body.session ? 1 : (width ?? place.width);
}

/** Its nodes' times are added up, since a limit on concurrency or a shared conversation can put them all in a row. */
function graphBound(graph: GraphBlock, place: Place, steps: number): Bound {
	const bounds = graph.nodes.map((node) => nodeBound(node, place));
	const circuit = circuitOf(graph, steps);
	const reached = bounds.filter((_, at) => circuit.stations[at]?.component !== -1);
	const total = (measure: "turns" | "timeMs"): Total =>
		totalOf(circuit, (station) => bounds[station.at]?.[measure] ?? ZERO, place.address);
	return { ...traitsOf(reached), turns: total("turns"), timeMs: total("timeMs") };
}

type Combine = (left: number, right: number) => number;

function add(left: number, right: number): number {
	return left + right;
}

function together(bounds: Bound[], turns: Combine, timeMs: Combine): Bound {
	const total = (measure: "turns" | "timeMs", combine: Combine): Total =>
		bounds.reduce(
			(sofar, { [measure]: { most, gap } }) => ({ most: combine(sofar.most, most), gap: sofar.gap ?? gap }),
			ZERO,
		);
	return { ...traitsOf(bounds), turns: total("turns", turns), timeMs: total("timeMs", timeMs) };
}

function traitsOf(bounds: Bound[]): Omit<Bound, "turns" | "timeMs"> {
	return {
		waits: bounds.some(({ waits }) => waits),
		idles: bounds.some(({ idles }) => idles),
		attemptMs: bounds.reduce((longest, { attemptMs }) => Math.max(longest, attemptMs), 0),
	};
}

function repeated(bound: Bound, { visits, waves }: Pick<Place, "visits" | "waves">): Bound {
	if (visits === 0) return NOTHING;
	const { turns, timeMs } = bound;
	return {
		...bound,
		turns: { ...turns, most: times(visits, turns.most) },
		timeMs: { ...timeMs, most: times(waves, timeMs.most) },
	};
}

function atMost(total: Total, most: number): Total {
	return most < total.most ? { most } : total;
}
