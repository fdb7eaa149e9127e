import { pathText } from "../plan/json.ts";
import { didYouMean } from "../plan/nearest.ts";
import type { Limit } from "../plan/plan.ts";
import { Refusal } from "../plan/refusal.ts";
import { plural } from "../plan/text.ts";
import type { Draft } from "./draft.ts";
import type { Failure } from "./events.ts";
import { halt } from "./halt.ts";
import type { RunState, Usage } from "./state.ts";

type Measure = Limit["of"];
export type SetLimit = Limit & { max: number };

/** Sums of prices carry rounding errors, which must not trip a cap that was met exactly. */
const COST_TOLERANCE = 1e-9;

export const SPEND: readonly Measure[] = ["costUsd", "tokens"];

export function limitOn(state: RunState, measure: Measure): SetLimit | undefined {
	return state.limits.find((limit): limit is SetLimit => limit.of === measure && limit.max !== undefined);
}

/** Whether the run is within its limits on these measures. When it is not, it is halted as failed. */
export function within(draft: Draft, measures: readonly Measure[]): boolean {
	for (const limit of draft.state.limits) {
		if (limit.max === undefined || !measures.includes(limit.of)) continue;
		const excess = excessOver(limit as SetLimit, draft.state);
		if (excess === undefined) continue;
		halt(draft, "failed", limitFailure(limit as SetLimit, excess));
		return false;
	}
	return true;
}

export function limitFailure({ name, max, code }: SetLimit, excess: string): Failure {
	return { code, message: `${excess}, and ${name} is ${max}.`, limit: name };
}

/** Steps, attempts and time are exhausted at their limit, since they are tested before more is begun. */
function excessOver({ of, max, path }: SetLimit, state: RunState): string | undefined {
	switch (of) {
		case "steps":
			return state.steps >= max ? `The run has taken ${plural(state.steps, "step")}` : undefined;
		case "attempts":
			return state.attempts >= max ? `The run has made ${plural(state.attempts, "attempt")}` : undefined;
		case "activeMs":
			return state.activeMs >= max ? `The run has been active for ${state.activeMs} ms` : undefined;
		case "costUsd":
		case "tokens": {
			const spent = spendOver(state.usage, of, max);
			return spent && `The run has used ${spent}`;
		}
		case "stateBytes": {
			const bytes = state.root.graph?.store.bytes(path ?? []) ?? 0;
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
