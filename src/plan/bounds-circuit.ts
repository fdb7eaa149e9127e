import { componentsOf, isCyclic } from "./components.ts";
import type { GraphBlock, Target } from "./plan.ts";

/** A node of a graph, or a lockstep join, as far as it matters to how often things run. */
export type Station = {
	/** Its index in the circuit, which for a node is its index in the graph. */
	at: number;
	/** Absent for a join. */
	id: string | undefined;
	/** A visit goes on along one of these, to all the stations in it. */
	ways: Station[][];
	/** All that it can lead to. */
	next: Station[];
	/** How many arrivals one visit uses up. */
	need: number;
	/** How many visits it can have, however often it is reached. */
	most: number;
	/** Whether `most` is relied on to end the cycles through it. */
	endsCycles: boolean;
	/** Where arrivals go once it has had its visits. */
	standIn: Station | undefined;
	/** The index of its component, or -1 when nothing leads to it. */
	component: number;
};

export type Circuit = {
	/** The nodes, and then the joins. */
	stations: Station[];
	entry: Station[];
	/** They are strongly connected, and each comes after all that it leads to. */
	components: Station[][];
	/** How many steps it may take, if it goes in lockstep. */
	steps: number;
};

/** `steps` is the graph's limit on them. */
export function circuitOf(graph: GraphBlock, steps: number): Circuit {
	const { stations, entry } = wire(graph);
	const components = componentsOf(entry, nextOf);
	components.forEach((members, component) => {
		for (const station of members) station.component = component;
	});
	const circuit = { stations, entry, components, steps: graph.pace === "lockstep" ? steps : Infinity };
	if (graph.pace === "lockstep" && stepsMatter(circuit)) limitBySteps(circuit);
	return circuit;
}

function wire(graph: GraphBlock): Pick<Circuit, "stations" | "entry"> {
	const byId = new Map<Target, Station>();
	const stations = graph.nodes.map(({ id }, at) => {
		const station = newStation(id, at);
		byId.set(id, station);
		return station;
	});
	const stationOf = (target: Target): Station => byId.get(target) as Station;
	const isNode = (target: Target): boolean => typeof target === "string";
	const find = (targets: Target[] = []): Station[] => targets.filter(isNode).map(stationOf);

	graph.routes.forEach(({ from, cases, otherwise }) => {
		const station = stationOf(from);
		station.ways = [find(otherwise)];
		for (const { to } of cases) station.ways.push(find(to));
	});
	for (const { from, to } of graph.edges) alwaysLead(stationOf(from), find(to));
	graph.nodes.forEach(({ onError, visits }, at) => {
		const station = stations[at] as Station;
		if (onError?.to) station.ways.push(find(onError.to));
		if (visits) Object.assign(station, { most: visits.max, endsCycles: true, standIn: byId.get(visits.to) });
	});
	for (const { from, to, quorum } of graph.joins) {
		const sources = new Set(find(from));
		const join = graph.pace === "eager" ? stationOf(to[0] as string) : newStation(undefined, stations.length);
		join.need = Math.max(1, quorum ?? sources.size);
		if (graph.pace === "eager") continue;
		stations.push(join);
		alwaysLead(join, find(to));
		for (const source of sources) alwaysLead(source, [join]);
	}
	stations.forEach((station) => {
		const { ways, standIn } = station;
		station.next = ways.length === 1 && !standIn ? (ways[0] as Station[]) : station.next.concat(standIn ?? [], ...ways);
	});
	return { stations, entry: find(graph.entry) };
}

/** They do not in a graph that has one branch, comes to no node twice, and has a step for each. */
function stepsMatter({ stations, entry, components, steps }: Circuit): boolean {
	const forks = (way: Station[]): boolean => way.length > 1;
	const isPlain = (members: Station[]): boolean => !isCyclic(members, nextOf) && !members[0]?.ways.some(forks);
	return stations.length > steps || forks(entry) || !components.every(isPlain);
}

function newStation(id: string | undefined, at: number): Station {
	return {
		at,
		id,
		ways: [[]],
		next: [],
		need: 1,
		most: Infinity,
		endsCycles: false,
		standIn: undefined,
		component: -1,
	};
}

function alwaysLead(station: Station, targets: Station[]): void {
	for (const way of station.ways) for (const target of targets) way.push(target);
}

export function nextOf({ next }: Station): Station[] {
	return next;
}

/**
 * In lockstep a node runs at most once in a step. Its steps lie between its first and its last possible one, and are a
 * whole number of strides apart: in a cycle of three nodes, each gets only every third step.
 */
function limitBySteps({ stations, entry, components, steps }: Circuit): void {
	const firsts = firstSteps(stations, entry);
	const lasts = components.map(() => 1);
	const strides = components.map(() => 0);
	for (let component = components.length - 1; component >= 0; component -= 1) {
		const members = components[component] as Station[];
		const spread = (from: Station, to: Station): void => {
			const delay = (firsts[from.at] as number) + stepsTo(to) - (firsts[to.at] as number);
			strides[to.component] = gcd(gcd(strides[to.component] as number, strides[component] as number), delay);
			lasts[to.component] = Math.max(lasts[to.component] as number, (lasts[component] as number) + stepsTo(to));
			// Every cycle has an arrow that is not on a shortest way from the entry.
			if (delay > 0 && to.component === component && steps < Infinity) to.endsCycles = true;
		};
		if (isCyclic(members, nextOf)) {
			lasts[component] = Infinity;
			for (const from of members) for (const to of from.next) if (to.component === component) spread(from, to);
		}
		for (const from of members) {
			const span = Math.min(lasts[component] as number, steps) - (firsts[from.at] as number);
			from.most = span < 0 ? 0 : 1 + Math.floor(span / (strides[component] || 1));
			for (const to of from.next) if (to.component !== component) spread(from, to);
		}
	}
}

/** A join fires in the step that feeds it. */
function stepsTo({ id }: Station): number {
	return id === undefined ? 0 : 1;
}

/** By station, the earliest step in which it can run. */
function firstSteps(stations: Station[], entry: Station[]): number[] {
	const firsts = stations.map(() => 0);
	const queue: Station[] = [];
	const reach = (station: Station, after: number): void => {
		if (firsts[station.at] !== 0) return;
		firsts[station.at] = after + stepsTo(station);
		if (station.id !== undefined) queue.push(station);
		else for (const target of station.next) reach(target, after);
	};
	for (const station of entry) reach(station, 0);
	for (const { at, next } of queue) for (const target of next) reach(target, firsts[at] as number);
	return firsts;
}

function gcd(left: number, right: number): number {
	return right === 0 ? left : gcd(right, left % right);
}
