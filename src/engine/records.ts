import { type Json, type JsonObject, type Path, valueAt } from "../plan/json.ts";
import { isScope } from "../plan/sites.ts";
import type { Failure } from "./events.ts";
import type { Visit } from "./state.ts";

/** What a record says of a failure, by its code. Any other code is its own kind. */
const KINDS = new Map(
	Object.entries({
		provider: ["AGENT_FAILED", "AGENT_RUNTIME_ERROR", "AGENT_EXECUTION_ERROR", "EMPTY_OUTPUT", "OUTPUT_LIMIT"],
		timeout: ["NODE_TIMEOUT"],
		schema: ["OUTPUT_SCHEMA_VALIDATION", "STRUCTURED_OUTPUT_MISSING"],
		"no-tool": ["NO_TOOL_CALLED"],
		condition: ["CONDITION_UNREADABLE", "MISSING_INPUT", "NOT_A_LIST"],
		nobody: ["NOBODY_TO_ASK"],
		unavailable: ["GIT_FAILED", "WORKTREE_FAILED", "COMMAND_UNAVAILABLE"],
		"empty-message": ["EMPTY_MESSAGE"],
		unconverged: ["UNCONVERGED"],
		"too-many": ["TOO_MANY_ITEMS"],
	}).flatMap(([kind, codes]) => codes.map((code) => [code, kind])),
);

export function kindOf({ code }: Failure): string {
	return KINDS.get(code) ?? code;
}

/** How a visit ended, as the nodes after it see that. */
export function recordOf({ phase, output, failure, node: { body } }: Visit): JsonObject {
	if (phase === "succeeded") return output === undefined ? { ok: true } : { ok: true, output };
	if (phase === "cancelled" || !failure)
		return { ok: false, error: { kind: "cancelled", message: "Another branch failed." } };
	const [kind, { message, visit: origin }] = [kindOf(failure), failure];
	const isOwn = origin === undefined || (body.kind === "choice" && body.transparent);
	return { ok: false, error: isOwn ? { kind, message } : { kind: "child", message: `${origin}: ${kind}: ${message}` } };
}

/** A name is an earlier node of a sequence around the visit, or a block around it. Both end at a closed sequence. */
export function readRecord(visit: Visit, [name = "", ...rest]: Path): Json | undefined {
	for (let scope: Visit | undefined = visit; scope; scope = scope.parent) {
		const record = scope.frame?.records.get(name);
		if (record !== undefined) return valueAt(record, rest);
		if (isClosed(scope)) return name === "input" ? valueAt(scope.input, rest) : undefined;
		if (scope.parent && isNamed(scope.parent, name)) return valueAt(viewOf(instanceOf(scope)), rest);
	}
	return undefined;
}

function viewOf({ loop, ledger }: Visit): JsonObject {
	const open = ledger?.open.map(({ id, text }) => ({ id, text }));
	return { previous: loop?.previous, carry: loop?.carry, ledger: open } as JsonObject;
}

/** The visit that holds the memory or the ledger of the block `id` around this one. An empty id is the closed sequence. */
export function holderOf(visit: Visit, id: string): Visit {
	let scope = visit;
	while (scope.parent && !isClosed(scope)) {
		if (id !== "" && isNamed(scope.parent, id)) return instanceOf(scope);
		scope = scope.parent;
	}
	return scope;
}

/** Each item or branch is an instance of its block by itself. Any other block is one, whichever child looks. */
function instanceOf(child: Visit): Visit {
	const { kind } = (child.parent as Visit).node.body;
	return kind === "fan" || kind === "parallel" ? child : (child.parent as Visit);
}

/** A branch's name is no node's id, and a closed sequence is not known by its name from inside. */
function isNamed(block: Visit, id: string): boolean {
	return block.node.id === id && block.parent?.node.body.kind !== "parallel" && !isClosed(block);
}

/** A sequence that has yet to start is still outside itself, reading its own input. */
function isClosed({ node, children }: Visit): boolean {
	return children !== undefined && isScope(node);
}
