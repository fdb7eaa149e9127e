import type { Lead, Leg } from "../../../projections/route-view.ts";
import type { Test } from "../../engine/events.ts";
import type { Comparison } from "../../plan/expr.ts";
import type { Target } from "../../plan/plan.ts";
import { plural } from "../../plan/text.ts";
import { targetName } from "../../plan/walk.ts";
import { listed, oneLine } from "./layout.ts";

type Choice = NonNullable<Leg["choice"]>;

/** What each comparison asks for, plainly and under a `not`. */
const WANTS: Record<Comparison, [string, string]> = {
	exists: ["it to exist", "it to be missing"],
	truthy: ["it to be truthy", "it not to be truthy"],
	filled: ["it to be truthy", "it not to be truthy"],
	contains: ["it to include", "it not to include"],
	eq: ["", "anything but"],
	ne: ["anything but", ""],
	gt: ["more than", "not more than"],
	gte: ["at least", "not at least"],
	lt: ["less than", "not less than"],
	lte: ["at most", "not at most"],
	includes: ["it to include", "it not to include"],
	matches: ["it to match", "it not to match"],
};

export function wanted({ op, wanted: operand, negated }: Pick<Test, "op" | "wanted" | "negated">): string {
	const shown = operand === undefined ? "" : oneLine(JSON.stringify(operand), 60);
	return `${WANTS[op]?.[negated ? 1 : 0] ?? op} ${shown}`.trim();
}

function finding({ path, was, clipped }: Test): string {
	return `${path} was ${clipped ?? (was === undefined ? "missing" : JSON.stringify(was))}`;
}

/** As in "review.approved was false; case 1 wanted true". Lost cases come first, since they are why the winner won. */
export function choiceReason({ case: taken, tests }: Pick<Choice, "case" | "tests">, isWinnerNamed = false): string {
	// A verdict is one value tested against several names, and needs saying only once.
	const last = tests.at(-1);
	if (last && tests.every(({ path }) => path === "verdict"))
		return `${finding(last)}${taken === undefined ? ", which no case names" : ""}`;
	const cases = [...Map.groupBy(tests, (test) => test.case)].map(([index, settling]) => {
		const found = findings(settling);
		const wants = settling.map(wanted);
		if (index !== taken) return `${found}; case ${index + 1} wanted ${wants.join(" or ")}`;
		const isPlain = settling.every(({ op, negated }) => op === "eq" && !negated);
		return `${found}${isWinnerNamed ? "" : `, so case ${index + 1} held`}${isPlain ? "" : ` (it wanted ${wants.join(" and ")})`}`;
	});
	if (cases.length > 0) return cases.join(". ");
	if (taken === undefined) return "no case held";
	return isWinnerNamed ? "its condition is always true" : `case ${taken + 1} held`;
}

export function targetsText(targets: Target[]): string {
	return listed(targets.map(targetName)) || "end";
}

/** A node by its own id. Where it is shows in the path of the visit that is being told. */
export function idOf(address: string): string {
	return address.slice(address.lastIndexOf("/") + 1);
}

function findings(tests: Test[]): string {
	return [...new Set(tests.map(finding))].join(" and ");
}

export function caseText({ node, judgement }: Leg): string {
	const taken = judgement?.case === undefined ? "its default" : `case ${judgement.case + 1}`;
	return `${idOf(node)} took ${taken}: ${choiceReason({ case: judgement?.case, tests: judgement?.tests ?? [] }, true)}`;
}

export function loopEnding({ judgement, children }: Leg): string {
	const { stop, tests = [] } = judgement ?? {};
	const how = stop === "until" ? "was done" : stop === "give-up" ? "gave up" : "reached its cap";
	const settling = tests.filter((test) => test.case === (stop === "give-up" ? 1 : 0));
	return `${how} after ${plural(children, "iteration")}${settling.length > 0 ? `: ${findings(settling)}` : ""}`;
}

export function leadText({ via, from, by, item, limit, outer }: Lead, address: string): string {
	const [origin] = from as [Leg];
	const [to, source] = [idOf(address), origin && { ...origin, node: idOf(origin.node) }];
	switch (via) {
		case "first":
			if (!outer) return "the first node";
			return outer.block === "choice" ? caseText(outer) : causeLines(outer).join("; ");
		case "again": {
			const unmet = source.judgement?.tests.filter((test) => test.case === 0) ?? [];
			const why = unmet.length > 0 ? `: ${findings(unmet)}; it wanted ${unmet.map(wanted).join(" or ")}` : "";
			return `${to} goes round again${why}`;
		}
		case "landing":
			return `the branches of ${to} had all ended, so their changes are applied in order`;
		case "entry":
			return "an entry of the graph";
		case "item":
			return `for the item ${oneLine(JSON.stringify(item ?? null), 80)}`;
		case "transition":
			return `${source.node} → ${to}: its agent chose that`;
		case "limit": {
			const { node, max, after } = limit as NonNullable<Lead["limit"]>;
			return `${leadText(after, node)}. But ${node} had had its ${plural(max, "visit")}, so → ${to}`;
		}
		case "goto":
			return `moved here by ${by}`;
		case "edge":
			return `${source.node} → ${to}${source.outcome === "absorbed" ? `: ${source.node} failed, which the graph allows` : ""}`;
		case "route":
			return `${source.node} → ${to}: ${choiceReason(source.choice as Choice)}`;
		case "error":
			return `${source.node} → ${to}: ${source.node} failed with ${source.failure?.code}, and its failure leads here`;
		case "join": {
			const sources = from.map((leg) => leg.visit);
			return `join → ${to}: ${listed(sources)} had ${["", "both "][sources.length - 1] ?? "all "}ended`;
		}
	}
}

/** Why the visit was scheduled: a line for each thing that led to it. */
export function causeLines({ leads, node }: Leg): string[] {
	const lines = leads.slice(0, 5).map((lead) => leadText(lead, node));
	return leads.length > 5 ? [...lines, `and ${leads.length - 5} more ways`] : lines;
}
