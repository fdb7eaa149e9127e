import type { Bound } from "../../plan/bounds.ts";
import type { Gap } from "../../plan/bounds-total.ts";
import { plural } from "../../plan/text.ts";
import { facts } from "./layout.ts";

const MOST_NAMED = 8;

/** As in `≤ 5 turns · ≤ 1h30m + a person's answer`. It is empty for what takes neither turns nor time. */
export function boundText({ turns, timeMs, waits }: Bound): string {
	const [turnGap, timeGap] = [gapText(turns.gap), gapText(timeMs.gap)];
	const figures =
		turns.most === Infinity && timeMs.most === Infinity && turnGap === timeGap
			? `unbounded${turnGap}`
			: facts(
					turns.most === Infinity ? `unbounded turns${turnGap}` : turns.most > 0 && `≤ ${plural(turns.most, "turn")}`,
					timeMs.most === Infinity ? `unbounded time${timeGap}` : timeMs.most > 0 && `≤ ${roundedUp(timeMs.most)}`,
				);
	return [figures, waits && "a person's answer"].filter(Boolean).join(" + ");
}

/** For a whole graph, of which something must be said. */
export function worstCaseText(bound: Bound): string {
	return boundText(bound) || "no turns";
}

function gapText(gap: Gap | undefined): string {
	if (!gap) return "";
	if ("untimed" in gap) return ` (${gap.untimed} has no timeout)`;
	const { cycle } = gap;
	const shown = cycle.length > MOST_NAMED ? [...cycle.slice(0, MOST_NAMED - 2), "…", cycle.at(-1)] : cycle;
	return ` (cycle ${[...shown, cycle[0]].join(" → ")})`;
}

/** Unlike a measured duration, a bound may not lose its seconds. */
function roundedUp(ms: number): string {
	const seconds = Math.ceil(ms / 1000);
	const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
	return Object.entries(parts)
		.map(([unit, count]) => (count > 0 ? count + unit : ""))
		.join("");
}

export type BoundData = { bound: { turns: number | null; timeMs: number | null } | null; waits?: boolean };

/** The fields of `--json`. A broken graph has no bound at all. */
export function boundData(bound: Bound | undefined): BoundData {
	if (!bound) return { bound: null };
	const figure = (most: number): number | null => (most === Infinity ? null : most);
	return { bound: { turns: figure(bound.turns.most), timeMs: figure(bound.timeMs.most) }, waits: bound.waits };
}
