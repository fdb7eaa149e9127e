import type { Usage } from "../../engine/state.ts";
import { plural } from "../../plan/text.ts";
import { facts } from "./layout.ts";

export function duration(ms: number): string {
	if (ms < 1000) return `${Math.round(ms)}ms`;
	if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))}s`;
	const seconds = Math.round(ms / 1000);
	const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
	if (hours > 0) return `${hours}h${minutes > 0 ? `${minutes}m` : ""}`;
	return `${minutes}m${seconds % 60 > 0 ? `${seconds % 60}s` : ""}`;
}

export function dollars(usd: number): string {
	if (usd > 0 && usd < 0.00005) return "<$0.0001";
	return `$${usd.toFixed(usd === 0 || usd >= 1 ? 2 : 4)}`;
}

export function spending({ turns, inputTokens, outputTokens, costUsd }: Usage): string {
	const tokens = inputTokens + outputTokens;
	const count = tokens < 10_000 ? plural(tokens, "token") : `${Math.round(tokens / 1000)}k tokens`;
	return facts(turns > 0 && plural(turns, "request"), tokens > 0 && count, dollars(costUsd));
}

/** In the local time zone, as `2027-01-31 14:05:09`. */
export function clock(at: number): string {
	const local = new Date(at - new Date(at).getTimezoneOffset() * 60_000);
	return local.toISOString().slice(0, 19).replace("T", " ");
}
