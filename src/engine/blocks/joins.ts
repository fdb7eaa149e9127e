import type { Join } from "../../plan/plan.ts";
import { addressOfVisit } from "../../plan/walk.ts";

/**
 * The fan-outs behind a visit of an eager graph, oldest first, each as the path of the visit that fanned out. It has
 * at most one visit of each node, so it tells the laps of a cycle apart as well as the levels of nested fan-outs.
 */
export type Lineage = string[];

export type Token = { source: string; visit: string; lineage?: Lineage };

export type JoinState = {
	/** The distinct sources, in the plan's order. */
	sources: string[];
	/** The tokens that wait, oldest first, for each source that has one. */
	tokens: Map<string, Token[]>;
	count: number;
	/** The visits that it consumed when it last fired. */
	fired: string[] | undefined;
};

export function newJoinState({ from }: Join): JoinState {
	return { sources: [...new Set(from)], tokens: new Map(), count: 0, fired: undefined };
}

export function feed(join: JoinState, token: Token): void {
	const tokens = join.tokens.get(token.source);
	if (tokens) tokens.push(token);
	else join.tokens.set(token.source, [token]);
	join.count += 1;
}

/** Consumes the tokens named, or else the oldest of each source. */
export function fire(join: JoinState, named: Token[] | undefined): void {
	const consumed = named ?? join.sources.map((source) => join.tokens.get(source)?.[0] as Token);
	for (const { source, visit } of consumed) {
		const tokens = join.tokens.get(source) as Token[];
		tokens.splice(
			tokens.findIndex((token) => token.visit === visit),
			1,
		);
		if (tokens.length === 0) join.tokens.delete(source);
	}
	join.count -= consumed.length;
	join.fired = consumed.map((token) => token.visit);
}

export function isFed({ tokens, sources }: JoinState): boolean {
	return tokens.size === sources.length;
}

/** Coming round to a fan-out again begins a new lap, which forgets the fan-outs that followed it in the last. */
export function forked(lineage: Lineage, visit: string): Lineage {
	const node = addressOfVisit(visit);
	const earlier = lineage.findIndex((fork) => addressOfVisit(fork) === node);
	return [...(earlier < 0 ? lineage : lineage.slice(0, earlier)), visit];
}

export type Match = { tokens: Token[]; lineage: Lineage };

/** The tokens that fire the join together with its newest, if it has them. They agree on every fan-out that they share. */
export function match(join: JoinState, newest: Token, quorum: number | undefined): Match | undefined {
	if (quorum === undefined ? !isFed(join) : join.count < quorum) return undefined;
	const forks = new Map<string, string>();
	const tokens: Token[] = [];
	const agrees = ({ lineage = [] }: Token): boolean =>
		lineage.every((fork) => (forks.get(addressOfVisit(fork)) ?? fork) === fork);
	const take = (token: Token): void => {
		for (const fork of token.lineage ?? []) forks.set(addressOfVisit(fork), fork);
		tokens.push(token);
	};
	take(newest);
	const need = quorum ?? join.sources.length;
	for (const source of join.sources) {
		if (quorum === undefined && source === newest.source) continue;
		for (const token of join.tokens.get(source) ?? []) {
			if (tokens.length === need || token.visit === newest.visit || !agrees(token)) continue;
			take(token);
			if (quorum === undefined) break;
		}
	}
	return tokens.length === need ? { tokens: [...tokens.slice(1), newest], lineage: [...forks.values()] } : undefined;
}
