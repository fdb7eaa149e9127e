import { addTurn } from "../src/engine/attempt-state.ts";
import { noUsage, type Usage } from "../src/engine/state.ts";
import { fold, type Projection } from "./fold.ts";

export type Spending = { total: Usage; byVisit: Map<string, Usage>; byModel: Map<string, Usage> };

/** All that was paid for, including the turns of attempts that failed or were cancelled. */
export const usage: Projection<Spending> = fold(
	(): Spending => ({ total: noUsage(), byVisit: new Map(), byModel: new Map() }),
	({ total, byVisit, byModel }, { event }) => {
		if (event.type !== "message_recorded" || !event.turn) return;
		for (const sum of [total, entry(byVisit, event.visit), entry(byModel, event.turn.model)]) addTurn(sum, event.turn);
	},
);

function entry(sums: Map<string, Usage>, key: string): Usage {
	const sum = sums.get(key) ?? noUsage();
	sums.set(key, sum);
	return sum;
}
