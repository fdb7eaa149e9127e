import type { Failure } from "../engine/events.ts";
import { isObject, type Json } from "../plan/json.ts";
import type { Node } from "../plan/plan.ts";

/** The failure code of each kind that has another name than its own. */
const CODES = new Map([
	["provider", "AGENT_FAILED"],
	["timeout", "NODE_TIMEOUT"],
	["schema", "OUTPUT_SCHEMA_VALIDATION"],
	["no-tool", "NO_TOOL_CALLED"],
	["nobody", "NOBODY_TO_ASK"],
	["empty-message", "EMPTY_MESSAGE"],
	["unavailable", "COMMAND_UNAVAILABLE"],
]);

const OF_ANY_WORK = ["timeout", "schema", "NODE_TIMEOUT", "OUTPUT_SCHEMA_VALIDATION", "EXECUTION_ERROR"];
const OF_AGENTS = [
	"provider",
	"no-tool",
	...OF_ANY_WORK,
	"AGENT_FAILED",
	"AGENT_RUNTIME_ERROR",
	"AGENT_EXECUTION_ERROR",
	"EMPTY_OUTPUT",
	"NO_TOOL_CALLED",
	"STRUCTURED_OUTPUT_MISSING",
];

/** What `fail` may name for the node: the ways in which it can really fail. */
export function waysToFail({ body }: Node): string[] {
	switch (body.kind) {
		case "agent":
			return OF_AGENTS;
		case "command":
			return ["unavailable", ...OF_ANY_WORK];
		case "function":
			return OF_ANY_WORK;
		case "commit":
			return ["unavailable", "empty-message"];
		case "question":
			return ["nobody", "timeout"];
		default:
			return [...new Set(["child", "condition", "unconverged", "too-many", ...CODES.keys(), ...OF_AGENTS])];
	}
}

/** The kind in `{fail: kind}`. An object with other keys, or whose `fail` is not text, is an ordinary value. */
export function failKindOf(answer: Json): string | undefined {
	return isObject(answer) && typeof answer.fail === "string" && Object.keys(answer).length === 1
		? answer.fail
		: undefined;
}

export function scriptedFailure(kind: string): Failure {
	return { code: CODES.get(kind) ?? kind, message: `The script fails this attempt (${kind}).`, retryable: true };
}
