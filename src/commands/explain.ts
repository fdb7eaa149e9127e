import type { Outcome } from "../../projections/outcome.ts";
import { route } from "../../projections/route.ts";
import { closeRoute } from "../../projections/route-leg.ts";
import type { Leg, Route } from "../../projections/route-view.ts";
import { type Spending, usage } from "../../projections/usage.ts";
import { noUsage } from "../engine/state.ts";
import { didYouMean } from "../plan/nearest.ts";
import type { Plan } from "../plan/plan.ts";
import { Refusal } from "../plan/refusal.ts";
import { plural } from "../plan/text.ts";
import { nodesOf } from "../plan/walk.ts";
import type { Front, Report } from "./command.ts";
import { locate } from "./locate.ts";
import { survey } from "./survey.ts";
import { absenceText, joinText } from "./text/absence.ts";
import { accountText } from "./text/account.ts";
import { heldRefs, incidentText } from "./text/incidents.ts";
import { columns, indent, listed } from "./text/layout.ts";
import { nextSteps, statusLine } from "./text/outcome.ts";
import { causeLines, idOf } from "./text/reasons.ts";
import { clock, spending } from "./text/units.ts";

type Evidence = { plan: Plan; route: Route; usage: Spending; outcome: Outcome; held: Set<string> };

export async function explain(args: { run: string; node?: string; json?: boolean }, front: Front): Promise<Report> {
	const views = await survey(await locate(args.run, front), { route, usage });
	const evidence: Evidence = { ...views, plan: views.state.launch.plan, held: heldRefs(views.outcome) };
	closeRoute(views.route, views.outcome.ownerLost ? views.route.lastAt : Date.now(), !views.outcome.ownerLost);
	const { legs, text, why } = args.node === undefined ? explainRun(evidence, front) : explainNode(args.node, evidence);
	const { runId, graph, status, failure, absorbed, scripted, dryRun } = views.outcome;
	const entries = args.json
		? legs.filter((leg) => !leg.block && !leg.isHidden).map((leg) => entryOf(leg, evidence))
		: [];
	return {
		data: { runId, graph, status, failure, absorbed, scripted, dryRun, usage: views.usage.total, route: entries, why },
		text,
	};
}

/** `why` is what the visits do not say: why a node never ran, or which joins were left waiting. */
type Explanation = { legs: Leg[]; why: string[]; text: () => string };

function explainRun({ plan, route, usage, outcome, held }: Evidence, { prefix }: Front): Explanation {
	const legs = [...route.legs.values()];
	const placed = nodesOf(plan);
	const nodes = new Map(placed.map(({ address, node }) => [address, node]));
	const why = [...route.joins].flatMap(([block, feeds]) => {
		const body = nodes.get(route.legs.get(block)?.node ?? "")?.body;
		const starved = [...feeds].filter(([, feed]) => feed.waiting.size > 0);
		return body?.kind === "graph" && outcome.status !== "running"
			? starved.map(([index, feed]) => joinText(body, index, feed, outcome))
			: [];
	});
	const text = (): string => {
		const ran = new Set(legs.map((leg) => leg.node));
		const idle = [...nodes].flatMap(([address, node]) => (address && !node.hidden && !ran.has(address) ? address : []));
		const isOver = outcome.status === "completed" || outcome.status === "failed";
		const notes = [...why];
		const crash = outcome.ownerLost ? [`— ${clock(outcome.lastActivityAt)} the last event before its owner died`] : [];
		if (idle.length > 0) {
			const hint = `For the reason: ${prefix} explain ${outcome.runId} ${idle.length > 1 ? "<node>" : idle[0]}`;
			notes.push(`${isOver ? "Never ran" : "Not run so far"}: ${listed(idle, 8)}. ${hint}`);
		}
		const models =
			usage.byModel.size > 1 ? columns([...usage.byModel].map(([model, sum]) => [model, spending(sum)])) : [];
		const next = nextSteps(outcome, prefix).filter((line) => !/^(Why|State):/.test(line));
		const sections = [
			[accountText([...route.account], usage, held), ...crash],
			notes,
			models,
			[statusLine(outcome), ...next],
		];
		return sections.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n");
	};
	return { legs, why, text };
}

function explainNode(given: string, { plan, route, usage, outcome, held }: Evidence): Explanation {
	const addresses = [
		...new Set(nodesOf(plan).flatMap(({ address, node }) => (address && !node.hidden ? address : []))),
	];
	const byId =
		addresses.includes(given) || route.legs.has(given) ? [] : addresses.filter((each) => each.endsWith(`/${given}`));
	if (byId.length > 1) throw new Refusal("UNKNOWN_NODE", `"${given}" could be any of ${listed(byId)}.`);
	const name = byId[0] ?? given;
	const isNode = addresses.includes(name);
	const legs = [...route.legs.values()].filter((leg) => (isNode ? leg.node : leg.visit) === name);
	if (legs.length === 0 && !isNode) {
		const known = [...addresses, ...addresses.map(idOf)];
		throw new Refusal("UNKNOWN_NODE", `${plan.name} has no node or visit "${name}".${didYouMean(name, known)}`);
	}
	// A fan's items, a loop's iterations and a landing share their block's address, and are no visits of it.
	const isPart = (leg: Leg): boolean => isNode && route.legs.get(leg.parent)?.node === leg.node;
	const started = legs.filter((leg) => (leg.attempts > 0 || leg.block) && !isPart(leg)).length;
	const why =
		legs.length === 0 ? absenceText(name, plan, route, outcome) : started === 0 ? [heldBack(legs, outcome)] : [];
	const head =
		started > 0 ? `${name} ran ${started === 1 ? "once" : plural(started, "time")}.` : `${name} did not run.`;
	const text = (): string =>
		[[head, ...why.map((line) => indent(line))].join("\n"), accountText(legs, usage, held, "all"), statusLine(outcome)]
			.filter(Boolean)
			.join("\n\n");
	return { legs, why, text };
}

function heldBack(legs: Leg[], { status, failure }: Outcome): string {
	if (legs.at(-1)?.outcome === "cancelled")
		return "It was scheduled, and was cancelled before it started, by a goto or by the end of its graph.";
	if (failure) return `It was scheduled, and the run failed first. ${failure.code}: ${failure.message}`;
	return `It is scheduled, and the run is ${status}.`;
}

function entryOf(leg: Leg, { usage: { byVisit }, held }: Evidence): object {
	const { seq, visit, node, outcome, attempts, durationMs, failure, choice, incidents } = leg;
	return {
		seq,
		visit,
		node,
		outcome,
		verdict: leg.verdict,
		cause: causeLines(leg).join("; "),
		leads: leg.leads.map(({ via, from, by }) => ({ via, from: from.map((source) => source.visit), by })),
		attempts,
		durationMs,
		usage: byVisit.get(visit) ?? noUsage(),
		failure,
		choice: choice && { seq: choice.seq, case: choice.case, to: choice.to, tests: choice.tests },
		incidents: incidents.map((each, index) => ({
			seq: each.seq,
			text: incidentText(each, incidents[index - 1], held),
		})),
	};
}
