import { type Outcome, outcomeOf } from "../../projections/outcome.ts";
import { decide } from "../engine/decide.ts";
import type { Fact } from "../engine/events.ts";
import { checkResumable } from "../engine/operator.ts";
import { accept } from "../engine/questions.ts";
import type { RunState } from "../engine/state.ts";
import type { EventLog } from "../log/event-log.ts";
import { Refusal } from "../plan/refusal.ts";
import type { Equipment } from "./equip.ts";
import { type Host, own } from "./launch.ts";
import type { Owner } from "./owner.ts";
import type { OperatorFact } from "./protocol.ts";
import { askOwner, describeOwner, type Live, reach } from "./reach.ts";
import { recover } from "./recover.ts";
import type { RunPlace } from "./runs.ts";
import { dropSummary, refreshSummary, summaryOf } from "./summary.ts";

export type Resumption = Pick<Extract<Fact, { type: "run_resumed" }>, "answer" | "limits" | "timeoutMs" | "unattended">;

/**
 * Takes the run over and goes on with it. If it has a live owner, an answer is handed to that, and gives an outcome.
 * `prepare` is the check before spending, which only a process that takes over has to make.
 */
export async function resumeRun(
	place: RunPlace,
	resumption: Resumption,
	host: Omit<Host, "executors">,
	prepare: (state: RunState) => Promise<Equipment>,
): Promise<Owner | Outcome> {
	const { answer, limits, timeoutMs } = resumption;
	for (;;) {
		const found = await reach(place, host.durability);
		if ("log" in found) {
			try {
				const state = await adopt(place, found.log);
				// The engine refuses these too, but only after `prepare` has taken its time.
				checkResumable(state, limits);
				if (answer) accept(state, answer);
				const { executors, agents } = await prepare(state);
				const dir = place.dir === state.dir ? undefined : place.dir;
				const { record } = decide(state, { type: "run_resumed", by: host.by, ...resumption, agents, dir }, Date.now());
				return await own(place, { ...host, executors, dir: place.dir, state }, async () => found.log, record);
			} catch (error) {
				await found.log.close();
				throw error;
			}
		}
		if (!answer || limits || timeoutMs) throw ownedElsewhere(place, found);
		const fact: OperatorFact = { type: "answer_given", by: host.by, answer };
		const outcome = await askOwner(found.owner, { op: "submit", runId: place.runId, fact });
		if (outcome) return outcome;
	}
}

/** The state of a run that nobody owns. If its last owner died, what that left running is ended and the death recorded. */
async function adopt(place: RunPlace, log: EventLog): Promise<RunState> {
	const state = await recover(log);
	await endLeftovers(state, log);
	await amend(place, log, state, { type: "owner_lost" });
	return state;
}

export async function endLeftovers({ inFlight, launch }: RunState, log: EventLog): Promise<void> {
	for (const { attempt } of inFlight) {
		const { messages = [], start } = attempt?.conversation ?? {};
		if (messages.length === 0) continue;
		const { endLeftoversOf } = await import("../executors/leftovers.ts");
		await endLeftoversOf(await log.bodies(messages.slice(start)), launch.runId);
	}
}

/** Stores a fact that starts no effect. */
async function amend({ dir }: RunPlace, log: EventLog, state: RunState, fact: Fact): Promise<void> {
	const { record } = decide(state, fact, Date.now());
	if (record.events.length === 0) return;
	dropSummary(dir);
	await log.append(record);
	refreshSummary(dir, summaryOf(state.launch, outcomeOf(state)));
}

/** Pauses, stops or moves a run from any process. */
export async function operate(
	place: RunPlace,
	fact: Exclude<OperatorFact, { type: "answer_given" }>,
): Promise<Outcome> {
	for (;;) {
		const found = await reach(place);
		if ("log" in found) {
			try {
				const state = await adopt(place, found.log);
				await amend(place, found.log, state, fact.type === "goto_requested" ? { ...fact, hold: true } : fact);
				return outcomeOf(state);
			} finally {
				await found.log.close();
			}
		}
		const outcome = await askOwner(found.owner, { op: "submit", runId: place.runId, fact });
		if (outcome) return outcome;
	}
}

export function ownedElsewhere({ runId }: RunPlace, { owner }: Pick<Live, "owner">): Refusal {
	return new Refusal("RUN_OWNED", `Run ${runId} is live: ${describeOwner(owner)} owns it.`, [
		`events ${runId} --follow`,
		`stop ${runId}`,
	]);
}
