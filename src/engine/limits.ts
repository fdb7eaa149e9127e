import { pathText } from "../plan/json.ts";
import { didYouMean } from "../plan/nearest.ts";
import type { Limit } from "../plan/plan.ts";
import { Refusal } from "../plan/refusal.ts";
import { plural } from "../plan/text.ts";
import type { Draft } from "./draft.ts";
import type { Failure } from "./events.ts";
import { halt } from "./halt.ts";
import type { Meter, RunState, SetLimit, Usage, Visit } from "./state.ts";

type Measure = Limit["of"];

/** Sums of prices carry rounding errors, which must not trip a cap that was met exactly. */
const COST_TOLERANCE = 1e-9;

export const SPEND: readonly Measure[] = ["costUsd", "tokens"];

/** The limits on this measure that hold for a visit, the nearest graph's first, each with the graph's visit. */
export function limitsOn(state: RunState, visit: Visit, measure: Measure): { limit: SetLimit; block: Visit }[] {
	const found: { limit: SetLimit; block: Visit }[] = [];
	for (let block: Visit | undefined = visit; block; block = block.parent) {
		const limits = block.meter && state.limitsInForce.get(block.address);
		if (limits) for (const limit of limits) if (limit.of === measure) found.push({ limit, block });
	}
	return found;
}

export function widthOf(state: RunState, block: Visit): number | undefined {
	return limitsOn(state, block, "concurrency")[0]?.limit.max;
}

/** The graph's own limit on active time, for as long as reaching it would change anything. */
export function timeLimitOf({ status, halting, limitsInForce }: RunState, block: Visit): SetLimit | undefined {
	if (status !== "running" || block.phase !== "running" || (halting && halting.status !== "suspended"))
		return undefined;
	return block.meter && limitsInForce.get(block.address)?.find((limit) => limit.of === "activeMs");
}

/** Whether every graph around the visit is within its limits on these measures. When one is not, the run is halted. */
export function within(draft: Draft, visit: Visit, measures: readonly Measure[]): boolean {
	const { state } = draft;
	if (state.limitsInForce.size === 0) return true;
	for (const measure of measures) {
		for (const { limit, block } of limitsOn(state, visit, measure)) {
			const excess = excessOver(limit, state, block);
			if (excess === undefined) continue;
			halt(draft, "failed", limitFailure(limit, excess));
			return false;
		}
	}
	return true;
}

export function isExhausted(state: RunState, limit: SetLimit): boolean {
	return [...state.blocks].some(
		(block) => block.meter && block.address === limit.scope && excessOver(limit, state, block),
	);
}

export function limitFailure({ name, max, code }: SetLimit, excess: string): Failure {
	return { code, message: `${excess}, and ${name} is ${max}.`, limit: name };
}

/** Steps, attempts and time are exhausted at their limit, since they are tested before more is begun. */
function excessOver({ of, max, path, inclusive }: SetLimit, state: RunState, block: Visit): string | undefined {
	const meter = block.meter as Meter;
	const subject = block.path || "The run";
	switch (of) {
		case "steps":
			return meter.steps >= max ? `${subject} has taken ${plural(meter.steps, "step")}` : undefined;
		case "attempts":
			return meter.attempts >= max ? `${subject} has made ${plural(meter.attempts, "attempt")}` : undefined;
		case "activeMs": {
			const activeMs = state.activeMs - meter.startedMs;
			return activeMs >= max ? `${subject} has been active for ${activeMs} ms` : undefined;
		}
		case "costUsd":
		case "tokens": {
			const spent = spendOver(meter.usage, of, inclusive ? max - 2 * COST_TOLERANCE : max);
			return spent && `${subject} has used ${spent}`;
		}
		case "stateBytes": {
			const bytes = block.graph?.store.bytes(path ?? []) ?? 0;
			return bytes > max ? `${path ? pathText(path) : "The state"} takes ${bytes} bytes` : undefined;
		}
		default:
			return undefined;
	}
}

/** What has been spent, in words, when that is more than `max`. */
export function spendOver(usage: Usage, measure: "costUsd" | "tokens", max: number): string | undefined {
	if (measure === "costUsd") {
		return usage.costUsd > max + COST_TOLERANCE ? `$${Number(usage.costUsd.toPrecision(4))}` : undefined;
	}
	const tokens = usage.inputTokens + usage.outputTokens;
	return tokens > max ? plural(tokens, "token") : undefined;
}

export function checkOverrides(limits: Limit[], overrides: Record<string, number> = {}): void {
	const names = limits.map((limit) => limit.name);
	for (const [name, max] of Object.entries(overrides)) {
		const limit = limits.find((each) => each.name === name);
		if (!limit) {
			const known = names.length > 0 ? ` Its limits are ${names.join(", ")}.` : "";
			throw new Refusal("UNKNOWN_LIMIT", `This graph has no limit "${name}".${didYouMean(name, names) || known}`);
		}
		const isCost = limit.of === "costUsd";
		if (isCost ? Number.isFinite(max) && max >= 0 : Number.isSafeInteger(max) && max >= 1) continue;
		throw new Refusal("BAD_LIMIT", `${name} must be ${isCost ? "0 or more" : "a whole number, 1 or more"}.`);
	}
}
