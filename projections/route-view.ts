import type { Cause, EventOf, Failure, Logged } from "../src/engine/events.ts";
import type { Json } from "../src/plan/json.ts";
import type { Block } from "../src/plan/plan.ts";

export type VisitOutcome =
	"queued" | "running" | "interrupted" | "retrying" | "waiting" | "succeeded" | "absorbed" | "failed" | "cancelled";

/** A cause with the visits that it stands for: one, or all that a join consumed. What is first in a block has its `outer`. */
export type Lead = {
	via: Cause["via"];
	from: Leg[];
	by?: string;
	outer?: Leg;
	item?: Json;
	limit?: { node: string; max: number; after: Lead };
};

/** An eager graph reached `done` or `fail`. */
export type Arrival = { at: number; block: string; lead: Lead; failure: Failure | undefined };

/** One visit on the route. */
export type Leg = {
	seq: number;
	visit: string;
	/** The node's address. */
	node: string;
	/** The path of the enclosing block's visit. */
	parent: string;
	/** Which kind of block it is, once it has started as one. */
	block: Block["kind"] | undefined;
	/** The engine's or the format's own, and none of the author's. */
	isHidden: boolean;
	/** What a block was given; for a fan, its list. */
	input: Json | undefined;
	outcome: VisitOutcome;
	leads: Lead[];
	attempts: number;
	/** Time spent in attempts. Waiting for a slot, a retry or an answer is not in it. */
	durationMs: number;
	/** When the attempt under way began or went on. */
	since: number | undefined;
	/** Its retries, questions, provider errors and interruptions. */
	incidents: Logged[];
	failure: Failure | undefined;
	verdict: string | undefined;
	/** The target that its task picked. */
	next: string | undefined;
	argv: string[] | undefined;
	choice: (EventOf<"route_chosen"> & { seq: number }) | undefined;
	/** How a choice chose, or how a loop or one of its iterations was judged. */
	judgement: (Pick<EventOf<"loop_judged">, "stop" | "tests"> & { case?: number }) | undefined;
	/** How many visits it has scheduled. */
	children: number;
	/** What became of its writes. */
	fate: "open" | "committed" | "discarded";
};

export type Route = {
	/** Visits in the order in which they were scheduled, with what happened to the whole run in between. One that was held back comes after what held it. */
	account: Set<Leg | Arrival | Logged>;
	legs: Map<string, Leg>;
	/** The addresses of the plan's hidden nodes. */
	hidden: Set<string>;
	/** The uncommitted visits of each block, by the path of its visit. */
	steps: Map<string, Set<Leg>>;
	/** For each block and each of its joins: the unconsumed visits by source, and those consumed last. */
	joins: Map<string, Map<number, JoinFeed>>;
	/** Those with `since` set. */
	working: Set<Leg>;
	lastAt: number;
	/** The event of the latest entry about the whole run. */
	lastHappening: number;
	lastMover: string | undefined;
};

export type JoinFeed = { waiting: Map<string, Leg[]>; fired: Leg[] | undefined };
