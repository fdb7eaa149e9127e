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

export function callFunction(code: TaskFunction, input: Json | undefined, attempt: Attempt): Promise<AttemptResult> {
	return new Promise((resolve) => {
		let grace: NodeJS.Timeout | undefined;
		attempt.signal.addEventListener("abort", () => {
			grace = setTimeout(resolve, GRACE_MS, { interrupted: true });
		});
		resultOf(code, input, attempt).then((result) => {
			clearTimeout(grace);
			resolve(result);
		});
	});
}

async function resultOf(code: TaskFunction, input: Json | undefined, attempt: Attempt): Promise<AttemptResult> {
	let returned: unknown;
	try {
		returned = await code(copy(input) as never, attempt);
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

/** Neither side can change what the other holds, and the run sees exactly what its log will give back. */
function copy(value: unknown): Json | undefined {
	if (typeof value === "string") return value;
	const text: string | undefined = JSON.stringify(value);
	return text === undefined ? undefined : JSON.parse(text);
}
