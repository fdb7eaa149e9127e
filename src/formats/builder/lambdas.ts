import { type Expr, literal } from "../../plan/expr.ts";
import type { JsonObject } from "../../plan/json.ts";
import type { Node } from "../../plan/plan.ts";
import { addressOf } from "../../plan/walk.ts";
import { type Draft, jsonOf, objectOf, outputOf } from "./draft.ts";
import type { Lower, Lowering } from "./lowering.ts";
import type { AttemptOptions, StepAttempt } from "./options.ts";

export type UserCode = (scope: never, attempt: StepAttempt) => unknown;

/** A value that a node needs, and the nodes that must come before it. */
export type Prepared = { value: Expr; lower: Lower };

/** Says what the value should have been, when it is not that. */
export type Expectation = (value: unknown) => string | false;

const DEFAULT_TIMEOUT_MS = 30 * 60_000;

export const TEXT: Expectation = (value) => typeof value !== "string" && "text";

export function attemptsOf(
	{ retries, timeoutMs }: AttemptOptions,
	{ defaults }: Lowering,
): Pick<Node, "retry" | "timeoutMs"> {
	return {
		retry: retries ? { attempts: retries + 1, backoffMs: 1000, multiplier: 2 } : undefined,
		timeoutMs: timeoutMs ?? defaults.timeoutMs ?? DEFAULT_TIMEOUT_MS,
	};
}

export function functionNode(draft: Draft, id: string, code: UserCode, lowering: Lowering): Node {
	const name = addressOf(lowering.address, id);
	const call = (scope: JsonObject, attempt: StepAttempt): unknown => code(copiedOnRead(scope) as never, attempt);
	lowering.functions[name] = Object.assign(call, { copiesInput: true as const });
	return { id, body: { kind: "function", name }, input: objectOf(draft.scope), ...attemptsOf({}, lowering) };
}

/** A plain value goes into the plan. A lambda becomes the hidden node `id`. */
export function prepared(draft: Draft, id: string, given: unknown, expect?: Expectation): Prepared {
	if (typeof given !== "function") return { value: literal(jsonOf(given)), lower: () => [] };
	const code = expect ? expecting(given as UserCode, expect) : (given as UserCode);
	return { value: outputOf(id), lower: (lowering) => [{ ...functionNode(draft, id, code, lowering), hidden: true }] };
}

/** A forgotten `return` must not reach a model as the prompt "null". */
export function expecting(code: UserCode, expect: Expectation): UserCode {
	return async (scope, attempt) => {
		const value = await code(scope, attempt);
		const wanted = expect(value);
		if (wanted) throw new Error(`The function must give ${wanted}, and gave ${JSON.stringify(value)?.slice(0, 200)}.`);
		return value;
	};
}

/** Each item of a fan has the whole list in its scope, so copying all of that would cost the square of its length. */
function copiedOnRead(scope: JsonObject): JsonObject {
	const copies: JsonObject = {};
	for (const [name, value] of Object.entries(scope)) {
		const get = (): unknown => {
			const copy = structuredClone(value);
			Object.defineProperty(copies, name, { value: copy });
			return copy;
		};
		Object.defineProperty(copies, name, { get, enumerable: true, configurable: true });
	}
	return copies;
}
