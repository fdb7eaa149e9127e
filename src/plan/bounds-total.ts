import { type Circuit, nextOf, type Station } from "./bounds-circuit.ts";
import { componentsOf, isCyclic } from "./components.ts";
import { addressOf } from "./walk.ts";

/** Why there is no bound: the addresses round a cycle that nothing limits, or that of a task with no timeout. */
export type Gap = { cycle: string[] } | { untimed: string };

/** `most` is `Infinity` where there is a `gap`, and where it is too large for a number. */
export type Total = { most: number; gap?: Gap };

/** Shares of a join's price carry rounding errors, which must not cost a whole turn. */
const TOLERANCE = 1e-6;

/** Going through a graph step by step is not linear, so it is done only for this many steps times arrows. */
const MOST_WALKED = 50_000;

/** Nothing, however often, is nothing. */
export function times(count: number, each: number): number {
	return count === 0 || each === 0 ? 0 : count * each;
}

/**
 * The most that one visit of a graph can cost, given what one visit of each node does. It is the least of three sound
 * figures: every node having all the visits that it can, what the entry comes to on a `Tariff`, and the dearest steps.
 */
export function totalOf(circuit: Circuit, costOf: (station: Station) => Total, address: string): Total {
	let everyVisit = 0;
	for (const station of circuit.stations) {
		if (station.component === -1 || station.most === 0) continue;
		const cost = costOf(station);
		if (cost.most === Infinity) return cost;
		everyVisit += times(station.most, cost.most);
	}
	if (everyVisit === 0) return { most: 0 };

	const figureOf = (station: Station): number =>
		station.component === -1 || station.most === 0 ? 0 : costOf(station).most;
	const tariff = new Tariff(circuit, figureOf);
	const most = Math.floor(Math.min(everyVisit, tariff.total, dearestSteps(circuit, figureOf)) + TOLERANCE);
	const cycle =
		most === Infinity && tariff.endless?.flatMap(({ id }) => (id === undefined ? [] : addressOf(address, id)));
	return cycle ? { most, gap: { cycle } } : { most };
}

/**
 * Prices each station with one step left, then with two, and so on. Cycles that share the steps then do not each get
 * them all, and a graph that never forks comes out exactly.
 */
function dearestSteps({ stations, entry, steps }: Circuit, costOf: (station: Station) => number): number {
	const arrows = stations.reduce((sum, { next }) => sum + 1 + next.length, 0);
	if (steps * arrows > MOST_WALKED) return Infinity;
	const joinsFirst = stations.toReversed();
	let later = stations.map(() => 0);
	for (let left = 1; left <= steps; left += 1) {
		const prices = stations.map(() => 0);
		// A join fires in the step that feeds it.
		const priceOf = ({ id, at, need }: Station): number => ((id === undefined ? prices : later)[at] as number) / need;
		for (const station of joinsFirst) prices[station.at] = costOf(station) + dearest(station.ways, priceOf);
		later = prices;
	}
	return dearest([entry], ({ at }) => later[at] as number);
}

function dearest(ways: Station[][], priceOf: (station: Station) => number): number {
	let most = 0;
	for (const way of ways) {
		let sum = 0;
		for (const to of way) sum += priceOf(to);
		if (sum > most) most = sum;
	}
	return most;
}

/**
 * Gives each station a price that covers a visit and all that it sets off, along its dearest way. The arrivals at a
 * join share its price. No price can cover going round a cycle, so a station that ends cycles is priced at leaving the
 * cycle, and what its visits cost beyond that is added once for each visit that it can have.
 */
class Tariff {
	total = 0;
	/** A cycle that nothing limits, and that costs something. */
	endless: Station[] | undefined;
	readonly #prices: number[];
	readonly #costOf: (station: Station) => number;
	/** Stations with a cap that stand in for another. Whatever is sent there in another's place goes no further. */
	readonly #lastResorts = new Set<Station>();

	constructor({ stations, entry, components }: Circuit, costOf: (station: Station) => number) {
		this.#prices = stations.map(() => 0);
		this.#costOf = costOf;
		for (const { standIn } of stations) if (standIn?.endsCycles) this.#lastResorts.add(standIn);
		for (const members of components) {
			const only = members[0] as Station;
			if (isCyclic(members, nextOf) || this.#lastResorts.has(only)) this.#priceCycles(members);
			else this.#prices[only.at] = this.#priceOf(only);
		}
		// An entry is visited at once, whatever join guards it.
		for (const { at } of entry) this.total += this.#prices[at] as number;
	}

	#priceOf(station: Station): number {
		return station.most === 0 && !station.standIn ? 0 : Math.max(this.#visit(station), this.#diversion(station));
	}

	#visit(station: Station): number {
		return this.#costOf(station) + dearest(station.ways, this.#arrival);
	}

	readonly #arrival = (to: Station): number =>
		(this.#prices[to.at] as number) / (this.#lastResorts.has(to) ? 1 : to.need);

	#diversion({ standIn }: Station): number {
		return standIn && !standIn.endsCycles ? this.#arrival(standIn) : 0;
	}

	#priceCycles(members: Station[]): void {
		const { component } = members[0] as Station;
		const isInside = (station: Station): boolean => station.component === component;
		const leaving = this.#dearestExit(members, isInside);
		/** What a station's price depends on. */
		const basisOf = (station: Station): Station[] => {
			const { endsCycles, standIn, next } = station;
			return (endsCycles ? (standIn && !standIn.endsCycles ? [standIn] : []) : next).filter(isInside);
		};
		for (const knot of componentsOf(members, basisOf)) {
			const first = knot[0] as Station;
			let price: number;
			if (isCyclic(knot, basisOf)) price = this.#priceOfKnot(knot, basisOf);
			else if (!first.endsCycles) price = this.#priceOf(first);
			else price = Math.max(this.#diversion(first), this.#lastResorts.has(first) ? 0 : leaving);
			for (const { at } of knot) this.#prices[at] = price;
		}
		for (const station of members) {
			if (!station.endsCycles) continue;
			const paid = this.#lastResorts.has(station) ? 0 : (this.#prices[station.at] as number);
			const cost = this.#visit(station);
			if (cost > paid) this.total += times(station.most, cost - paid);
		}
	}

	#dearestExit(members: Station[], isInside: (station: Station) => boolean): number {
		const ways = members.flatMap(({ ways, standIn }) => (standIn && !standIn.endsCycles ? [...ways, [standIn]] : ways));
		return dearest(
			ways.filter((way) => !way.some(isInside)),
			this.#arrival,
		);
	}

	/** Cycles that nothing limits have a price only when going round is free, and sets off nothing that is not. */
	#priceOfKnot(knot: Station[], basisOf: (station: Station) => Station[]): number {
		const inside = new Set(knot);
		const laps = knot.filter(({ endsCycles }) => !endsCycles);
		const leaving = this.#dearestExit(laps, (station) => inside.has(station));
		// The knot's own prices are still 0 here.
		const multiplies = (way: Station[]): boolean => {
			const staying = way.filter((to) => inside.has(to)).length;
			return staying > 0 && (way.some((to) => this.#arrival(to) > 0) || (staying > 1 && leaving > 0));
		};
		const dear = laps.find((each) => this.#costOf(each) > 0) ?? laps.find(({ ways }) => ways.some(multiplies));
		if (!dear) return leaving;
		this.endless ??= cycleThrough(dear, (station) => basisOf(station).filter((to) => inside.has(to)));
		return Infinity;
	}
}

/** A shortest one, from `start` on. */
function cycleThrough(start: Station, onward: (station: Station) => Station[]): Station[] {
	const cameFrom = new Map<Station, Station>();
	const queue = [start];
	for (const from of queue)
		for (const to of onward(from)) if (!cameFrom.has(to) && queue.push(to)) cameFrom.set(to, from);
	const back: Station[] = [];
	for (let at = cameFrom.get(start); at && at !== start; at = cameFrom.get(at)) back.push(at);
	return [start, ...back.reverse()];
}
