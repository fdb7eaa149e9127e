import { isPick } from "../plan/sites.ts";
import { evaluate } from "./evaluate.ts";
import type { AttemptStarted, Message, Turn } from "./events.ts";
import { move } from "./phases.ts";
import {
	type AttemptState,
	type Conversation,
	type Meter,
	noUsage,
	type RunState,
	read,
	type Usage,
	type Visit,
} from "./state.ts";
import { threadOf } from "./threads.ts";

export function beginAttempt(state: RunState, visit: Visit, event: AttemptStarted): void {
	const { body, input } = visit.node;
	const counted = countedAs(visit);
	const ordinal = (state.ordinals.get(counted) ?? 0) + 1;
	state.ordinals.set(counted, ordinal);
	charge(visit, countAttempt);
	for (let block = visit.parent; block && !block.hasAttempted; block = block.parent) block.hasAttempted = true;
	visit.attempt = {
		number: event.attempt,
		ordinal,
		startedMs: state.activeMs,
		usage: noUsage(),
		cancelled: undefined,
		argv: event.argv,
		conversation: event.continues ? visit.attempt?.conversation : openConversation(state, visit, event.follows),
	};
	// Read now, because in an eager graph the state moves on while the attempt is open.
	visit.input = input && evaluate(input, (ref) => read(visit, ref, "keep"));
	visit.retried = undefined;
	visit.output = visit.verdict = visit.next = visit.failure = undefined;
	if (body.kind === "agent" && body.session && event.attempt === 1) {
		if (state.session.lap.has(visit.address)) state.session.lap.clear();
		state.session.lap.add(visit.address);
	}
	if (body.kind === "set" || body.kind === "question") move(state, visit, "running");
	else takeOff(state, visit);
}

/** The items of a fan are counted apart, since they come in no fixed order. A picked agent counts for its pick. */
export function countedAs(visit: Visit): string {
	const { path, address } = visit.parent && isPick(visit.parent.node) ? visit.parent : visit;
	return path.includes("]") ? path.replace(/[#~]\d+/g, "") : address;
}

function countAttempt(meter: Meter): void {
	meter.attempts += 1;
}

/** The attempt's effect is to begin, or to go on. */
export function takeOff(state: RunState, visit: Visit): void {
	const thread = threadOf(state, visit);
	if (thread) thread.speaker = visit;
	(visit.attempt as AttemptState).cancelled = undefined;
	state.inFlight.add(visit);
	move(state, visit, "running");
}

/** A command or a git task has one too, for its notes. */
function openConversation(state: RunState, visit: Visit, follows: true | undefined): Conversation | undefined {
	const { kind } = visit.node.body;
	if (kind === "function" || kind === "set" || kind === "question") return undefined;
	const messages = (follows ? visit.attempt?.conversation : threadOf(state, visit))?.messages ?? [];
	return { prompt: state.seq, messages, start: messages.length };
}

export function recordMessage(state: RunState, visit: Visit, { turn }: Message): void {
	const attempt = visit.attempt as AttemptState;
	attempt.conversation?.messages.push(state.seq);
	if (!turn) return;
	addTurn(attempt.usage, turn);
	charge(visit, (meter) => addTurn(meter.usage, turn));
}

/** What a visit uses counts for every meter around it. */
export function charge(visit: Visit, add: (meter: Meter) => void): void {
	for (let block = visit.parent; block; block = block.parent) if (block.meter) add(block.meter);
}

export function addTurn(usage: Usage, turn: Turn): void {
	// A request that the provider refused is no turn, though whatever it cost counts.
	if (turn.error === undefined) usage.turns += 1;
	usage.inputTokens += turn.inputTokens;
	usage.outputTokens += turn.outputTokens;
	usage.costUsd += turn.costUsd;
}
