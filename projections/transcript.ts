import type { Message, Prompt } from "../src/engine/events.ts";
import { fold, type Projection } from "./fold.ts";

/** What one attempt of an agent was sent and said. An attempt that continues the one before it has no `sent`. */
export type Exchange = { attempt: number; sent?: Prompt; messages: (Message & { seq: number; at: number })[] };

/** By visit path. The texts are there only when the log was read with its bodies. */
export type Transcripts = Map<string, Exchange[]>;

export const transcript: Projection<Transcripts> = fold(
	(): Transcripts => new Map(),
	(transcripts, { seq, at, event }) => {
		if (event.type !== "message_recorded" && !(event.type === "attempt_started" && event.body)) return;
		const exchanges = transcripts.get(event.visit) ?? [];
		transcripts.set(event.visit, exchanges);
		if (exchanges.at(-1)?.attempt !== event.attempt) exchanges.push({ attempt: event.attempt, messages: [] });
		const exchange = exchanges.at(-1) as Exchange;
		if (event.type === "attempt_started") exchange.sent = event.body;
		else exchange.messages.push({ seq, at, role: event.role, name: event.name, turn: event.turn, body: event.body });
	},
);
