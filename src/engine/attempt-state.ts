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
	scopeOf,
	type Usage,
	type Visit,
} from "./state.ts";

export function beginAttempt(state: RunState, visit: Visit, event: AttemptStarted): void {
	const { body, input } = visit.node;
	// The items of a fan are counted apart, since they come in no fixed order.
	const counted = visit.path.includes("]") ? visit.path.replace(/#\d+/g, "") : visit.address;
	const ordinal = (state.ordinals.get(counted) ?? 0) + 1;
	state.ordinals.set(counted, ordinal);
	charge(visit, countAttempt);
	visit.attempt = {
		number: event.attempt,
		ordinal,
		startedMs: state.activeMs,
		usage: noUsage(),
		cancelled: undefined,
		argv: event.argv,
		conversation: event.continues ? visit.attempt?.conversation : openConversation(state, visit),
	};
	// Read now, because in an eager graph the state moves on while the attempt is open.
	visit.input = input && evaluate(input, (ref) => read(visit, ref, "keep"));
	visit.output = visit.verdict = visit.next = visit.failure = undefined;
	if (body.kind === "agent" && body.session && event.attempt === 1) {
		if (state.session.lap.has(visit.address)) state.session.lap.clear();
		state.session.lap.add(visit.address);
	}
	if (body.kind === "set" || body.kind === "question") move(state, visit, "running");
	else takeOff(state, visit);
}

function countAttempt(meter: Meter): void {
	meter.attempts += 1;
}

/** The attempt's effect is to begin, or to go on. */
export function takeOff(state: RunState, visit: Visit): void {
	const { body } = visit.node;
	(visit.attempt as AttemptState).cancelled = undefined;
	if (body.kind === "agent" && body.session) state.session.speaker = visit;
	state.inFlight.add(visit);
	move(state, visit, "running");
}

/** A command has one too, for its notes. */
function openConversation({ seq: prompt, session }: RunState, visit: Visit): Conversation | undefined {
	const { body } = visit.node;
	if (body.kind !== "agent" && body.kind !== "command") return undefined;
	let messages: number[] = body.kind === "agent" && body.session ? session.messages : [];
	if (body.kind === "agent" && body.thread !== undefined) {
		const { threads } = scopeOf(visit);
		messages = threads.get(body.thread) ?? [];
		threads.set(body.thread, messages);
	}
	return { prompt, messages, start: messages.length };
}

export function recordMessage(state: RunState, visit: Visit, { turn }: Message): void {
	const attempt = visit.attempt as AttemptState;
	attempt.conversation?.messages.push(state.seq);
	if (!turn) return;
	addTurn(attempt.usage, turn);
	charge(visit, (meter) => addTurn(meter.usage, turn));
}

/** What a visit uses counts for every graph around it. */
export function charge(visit: Visit, add: (meter: Meter) => void): void {
	for (let block = visit.parent; block; block = block.parent) if (block.graph) add(block.graph.meter);
}

export function addTurn(usage: Usage, turn: Turn): void {
	// A request that the provider refused is no turn, though whatever it cost counts.
	if (turn.error === undefined) usage.turns += 1;
	usage.inputTokens += turn.inputTokens;
	usage.outputTokens += turn.outputTokens;
	usage.costUsd += turn.costUsd;
}
