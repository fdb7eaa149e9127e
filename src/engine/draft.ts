import type { RunEvent } from "./events.ts";
import { evolve } from "./evolve.ts";
import type { RunState, Visit } from "./state.ts";

/** The record that one fact gives rise to. Each event is applied as it is emitted, so rules always read the present. */
export class Draft {
	readonly state: RunState;
	readonly at: number;
	readonly events: RunEvent[] = [];
	/** The visits that may have something to do, the next one last. Only a hint: what is due follows from the state. */
	readonly agenda: Visit[] = [];

	constructor(state: RunState, at: number) {
		this.state = state;
		this.at = at;
	}

	emit(event: RunEvent): void {
		this.events.push(event);
		evolve(this.state, { seq: this.state.seq + 1, at: this.at, event });
	}

	wake(visit: Visit | undefined): void {
		if (visit && this.agenda.at(-1) !== visit) this.agenda.push(visit);
	}

	/** Tasks that were cut short go on before any block starts a new one. */
	wakeAll(): void {
		for (const block of this.state.blocks) this.wake(block);
		for (const task of [...this.state.ready].reverse()) this.wake(task);
	}
}
