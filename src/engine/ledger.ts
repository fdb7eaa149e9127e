import type { JsonObject } from "../plan/json.ts";
import type { AgentTask } from "../plan/task.ts";
import type { Ledger } from "./blocks/frames.ts";
import type { Draft } from "./draft.ts";
import type { EventOf } from "./events.ts";
import { holderOf } from "./records.ts";
import type { Visit } from "./state.ts";

type Judges = NonNullable<AgentTask["judges"]>;
type Verdict = { approved: boolean; remarks?: string; resolved?: { id: string; how: string }[]; raised?: string[] };

/** Enters a verdict in its ledger and gives the visit's output. Closures come first, and only of the judge's own items. */
export function enterVerdict(draft: Draft, visit: Visit, { ledger: id, by }: Judges): JsonObject {
	const { approved, remarks, resolved = [], raised = [] } = visit.output as Verdict;
	const holder = holderOf(visit, id);
	const ledger = holder.ledger as Ledger;
	const settled = new Set(
		resolved.filter(({ how }) => how === "addressed" || how === "withdrawn").map((each) => each.id),
	);
	const closed = ledger.open.filter((item) => item.by === by && settled.has(item.id)).map((item) => item.id);
	const added = raised.map((text, index) => ({ id: `o${ledger.raised + index + 1}`, text }));
	if (closed.length + added.length > 0) {
		draft.emit({ type: "ledger_updated", visit: visit.path, ledger: holder.path, by, closed, raised: added });
	}
	return { approved: approved && ledger.open.length === 0, ...(remarks !== undefined && { remarks }) };
}

export function updateLedger(ledger: Ledger, { by, closed, raised }: EventOf<"ledger_updated">): void {
	ledger.open = [...ledger.open.filter(({ id }) => !closed.includes(id)), ...raised.map((item) => ({ ...item, by }))];
	ledger.raised += raised.length;
}
