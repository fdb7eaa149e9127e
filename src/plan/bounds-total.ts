import { type Circuit, isCyclic, type Station } from "./bounds-circuit.ts";
import { componentsOf } from "./components.ts";
import { addressOf } from "./walk.ts";

/** Why there is no bound: the addresses round a cycle that nothing limits, or that of a task with no timeout. */
export type Gap = { cycle: string[] } | { untimed: string };

/** `most` is `Infinity` where there is a `gap`, and where it is too large for a number. */
export type Total = { most: number; gap?: Gap };

/** Shares of a join's price carry rounding errors, which must not cost a whole turn. */
const TOLERANCE = 1e-6;

/** Nothing, however often, is nothing. */
export function times(count: number, each: number): number {
	return count === 0 || each === 0 ? 0 : count * each;
}

/**
 * The most that one visit of a graph can cost, given what one visit of each node does. It is the smaller of two sound
 * figures: every node having all the visits that it can, and what the entry comes to on a `Tariff`.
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

	const tariff = new Tariff(circuit, (station) => (station.most === 0 ? 0 : costOf(station).most));
	const most = Math.min(everyVisit, Math.floor(tariff.total + TOLERANCE));
	const cycle =
		most === Infinity && tariff.endless?.flatMap(({ id }) => (id === undefined ? [] : addressOf(address, id)));
	return cycle ? { most, gap: { cycle } } : { most };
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
			if (isCyclic(members) || this.#lastResorts.has(only)) this.#priceCycles(members);
			else this.#prices[only.at] = this.#priceOf(only);
		}
		// An entry is visited at once, whatever join guards it.
		for (const { at } of entry) this.total += this.#prices[at] as number;
	}

	#priceOf(station: Station): number {
		return station.most === 0 && !station.standIn ? 0 : Math.max(this.#visit(station), this.#diversion(station));
	}

	#visit(station: Station): number {
		let dearest = 0;
		for (const way of station.ways) dearest = Math.max(dearest, this.#along(way));
		return this.#costOf(station) + dearest;
	}

	#along(way: Station[]): number {
		let sum = 0;
		for (const to of way) sum += (this.#prices[to.at] as number) / (this.#lastResorts.has(to) ? 1 : to.need);
		return sum;
	}

	#diversion({ standIn }: Station): number {
		return standIn && !standIn.endsCycles ? this.#along([standIn]) : 0;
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
			if (knot.length > 1 || basisOf(first).includes(first)) price = this.#priceOfKnot(knot, basisOf);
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
		let dearest = 0;
		for (const station of members) {
			if (station.standIn && !isInside(station.standIn)) dearest = Math.max(dearest, this.#diversion(station));
			for (const way of station.ways) if (!way.some(isInside)) dearest = Math.max(dearest, this.#along(way));
		}
		return dearest;
	}

	/** Cycles that nothing limits have a price only when going round is free, and sets off nothing that is not. */
	#priceOfKnot(knot: Station[], basisOf: (station: Station) => Station[]): number {
		const inside = new Set(knot);
		const laps = knot.filter(({ endsCycles }) => !endsCycles);
		const leaving = this.#dearestExit(laps, (station) => inside.has(station));
		// The knot's own prices are still 0 here.
		const multiplies = (way: Station[]): boolean => {
			const staying = way.filter((to) => inside.has(to)).length;
			return staying > 0 && (this.#along(way) > 0 || (staying > 1 && leaving > 0));
		};
		const dear = laps.find((each) => this.#costOf(each) > 0) ?? laps.find(({ ways }) => ways.some(multiplies));
		if (!dear) return leaving;
		this.endless ??= cycleThrough(dear, (station) => basisOf(station).filter((to) => inside.has(to)));
		return Infinity;
	}
}

/** A shortest one, from `start` on. */
function cycleThrough(start: Station, nextOf: (station: Station) => Station[]): Station[] {
	const cameFrom = new Map<Station, Station>();
	const queue = [start];
	for (const from of queue)
		for (const to of nextOf(from)) if (!cameFrom.has(to) && queue.push(to)) cameFrom.set(to, from);
	const back: Station[] = [];
	for (let at = cameFrom.get(start); at && at !== start; at = cameFrom.get(at)) back.push(at);
	return [start, ...back.reverse()];
}
