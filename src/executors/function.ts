import type { AttemptResult } from "../engine/events.ts";
import { faultIn, type Json } from "../plan/json.ts";
import { messageOf } from "../plan/refusal.ts";
import type { Attempt } from "./attempt.ts";

/**
 * The code of a function task. It gets a copy of its node's input, and what it returns is stored as JSON. An attempt
 * that a crash cuts short is made again, so it must be safe to repeat. Throwing fails the attempt, retryably.
 */
export type TaskFunction = (input: never, attempt: Attempt) => unknown;

/** How long a function may ignore its signal before the run goes on without it. */
const GRACE_MS = 2000;

export async function callFunction(
	code: TaskFunction,
	input: Json | undefined,
	attempt: Attempt,
): Promise<AttemptResult> {
	let returned: unknown;
	try {
		// The builder's functions copy only what they read, of an input that holds all that they could.
		returned = code(("copiesInput" in code ? input : copy(input)) as never, attempt);
		if (typeof (returned as PromiseLike<unknown>)?.then === "function")
			returned = await withGrace(returned, attempt.signal);
	} catch (error) {
		return { failure: { code: "EXECUTION_ERROR", message: messageOf(error), retryable: true } };
	}
	try {
		const output = copy(returned) ?? null;
		const fault = faultIn(output);
		if (fault) throw new Error(fault);
		return { output };
	} catch (error) {
		return {
			failure: { code: "OUTPUT_NOT_JSON", message: `The function's value cannot be stored: ${messageOf(error)}` },
		};
	}
}

function withGrace(pending: unknown, signal: AbortSignal): Promise<unknown> {
	let grace: NodeJS.Timeout | undefined;
	const leftBehind = new Promise((_, reject) =>
		signal.addEventListener("abort", () => {
			grace = setTimeout(reject, GRACE_MS, signal.reason);
		}),
	);
	return Promise.race([pending, leftBehind]).finally(() => clearTimeout(grace));
}

/** Neither side can change what the other holds, and the run sees exactly what its log will give back. */
function copy(value: unknown): Json | undefined {
	if (typeof value === "string") return value;
	const text: string | undefined = JSON.stringify(value);
	return text === undefined ? undefined : JSON.parse(text);
}
