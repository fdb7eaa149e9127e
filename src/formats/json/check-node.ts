import { GRAPH_TOOLS } from "../../agent-tools.ts";
import { parsePath, pathText } from "../../plan/json.ts";
import type { Node } from "../../plan/plan.ts";
import { type AgentTask, type Channel, READ_ONLY_TOOLS, WEB_TOOLS } from "../../plan/task.ts";
import { workerOf } from "../additions.ts";
import type { Code } from "../codes.ts";
import { PathSet } from "../path-set.ts";
import { listed, quoted, type Report } from "../report.ts";
import { keyOf, placeOf } from "../tree.ts";
import { outputOf, templatedBy } from "./agent.ts";
import { type AgentSpec, type NodeSpec, SHARED_FIELDS } from "./node-shape.ts";

/** An agent as the file has it, and with its defaults filled in. */
export type Agent = { id: string; spec: AgentSpec; task: AgentTask };

/** Reports at a place inside the node. */
type Say = (code: Code, trail: (string | number)[], message: string) => void;

/** Checks what one node's keys say of each other. */
export function checkNode(spec: NodeSpec, node: Node, report: Report): void {
	const { id, onError } = node;
	const { body, retry } = workerOf(node);
	const say: Say = (code, trail, message) => report.add(code, placeOf(spec.tree, ...trail), message);
	const usesId = (outputOf(id, spec) && !spec.output) || (onError && !spec.onError?.output);
	if (usesId && !parsePath(id) && id.includes(".")) {
		say("NODE_ID", [], `${quoted(id)} cannot be part of a state path. Rename the node, or say where its output goes.`);
	}
	if (retry && spec.type !== "call" && !spec.idempotent) {
		const message = 'A retry repeats whatever the node has done. If that is safe, say so with "idempotent": true.';
		say("RETRY_REQUIRES_IDEMPOTENCY", ["retry"], message);
	}
	if (spec.type === "human" && spec.kind === "select" && !spec.options?.length) {
		say("HUMAN_OPTIONS", [spec.options ? "options" : "kind"], 'A "select" question needs one or more "options".');
	}
	if (spec.type === "set" && spec.forEach) {
		say("FOR_EACH", ["forEach"], 'A set node gives no output to list, so it takes no "forEach".');
	}
	if (spec.type !== "agent" || body.kind !== "agent") return;
	const agent = { id, spec, task: body };
	if (retry && body.thread !== undefined) {
		say("THREAD_RETRY_APPENDS_HISTORY", ["retry"], "On a thread, a retry sees the failed attempt in its conversation.");
	}
	checkTools(agent, say, report);
	checkResponse(agent, say);
	checkContext(agent, say, report);
	checkReads(agent, say);
	if (body.channel) checkChannel(agent, body.channel, say, report);
}

function checkTools({ spec, task }: Agent, say: Say, report: Report): void {
	for (const [index, tool] of spec.tools?.entries() ?? []) {
		if (spec.readOnly && !READ_ONLY_TOOLS.includes(tool) && !GRAPH_TOOLS.includes(tool)) {
			const hint = report.suggest(tool, READ_ONLY_TOOLS) || ` It may have ${listed(READ_ONLY_TOOLS, "and")}.`;
			say("READ_ONLY_TOOLS", ["tools", index], `A read-only agent cannot have ${quoted(tool)}.${hint}`);
		}
		if (WEB_TOOLS.includes(tool) && !task.loads.extensions) {
			const message = `${quoted(tool)} comes from an extension, so the node needs "loadExtensions": true.`;
			say("WEB_TOOLS_REQUIRE_EXTENSIONS", ["tools", index], message);
		}
	}
	if (spec.purpose === "reviewer" && !spec.readOnly) {
		say("REVIEWER_NOT_READ_ONLY", ["purpose"], 'A reviewer should not change what it reviews. Set "readOnly": true.');
	}
}

function checkResponse({ spec: { response, output } }: Agent, say: Say): void {
	if (response?.schema !== undefined && response.format === "text") {
		say("RESPONSE_SCHEMA_FORMAT", ["response", "format"], 'A response with a "schema" is JSON, not "text".');
	}
	if (response?.storeOutput !== false) return;
	if (response.storage === "artifact") {
		const message = 'With "storeOutput": false, the reference to the artifact would be lost.';
		say("ARTIFACT_REFERENCE_NOT_STORED", ["response", "storeOutput"], message);
	}
	if (output) say("OUTPUT_PATH_IGNORED", ["output"], '"output" is ignored, because "storeOutput" is false.');
}

function checkContext({ spec, task }: Agent, say: Say, report: Report): void {
	const mode = task.channel ? "shared" : task.thread === undefined ? "isolated" : "thread";
	for (const [key, member] of spec.context?.tree.members ?? []) {
		const wanted = key === "threadKey" ? "thread" : Object.hasOwn(SHARED_FIELDS, key) ? "shared" : mode;
		if (wanted === mode) continue;
		const code = wanted === "thread" ? "THREAD_KEY_MODE" : "SHARED_CONTEXT_FIELD";
		report.add(code, keyOf(member), `"${key}" needs the mode "${wanted}", and this node's is "${mode}".`);
	}
	if (spec.forEach && mode !== "isolated") {
		const message = `The items of a "forEach" run side by side, so they cannot have the mode "${mode}". Use "isolated".`;
		say("FOR_EACH", ["context", "mode"], message);
	}
	if (spec.purpose === "reviewer" && mode !== "isolated") {
		const message = `In the mode "${mode}", a reviewer is swayed by what was said before. Use the mode "isolated".`;
		say("REVIEWER_CONTEXT_NOT_ISOLATED", spec.context?.mode ? ["context", "mode"] : ["purpose"], message);
	}
}

function checkReads({ spec }: Agent, say: Say): void {
	if (!spec.reads) return;
	const templated = PathSet.of(templatedBy(spec).map(({ path }) => path));
	for (const [index, path] of spec.reads.entries()) {
		const name = quoted(pathText(path));
		const other = templated.overlap(path);
		if (templated.has(path)) {
			say("DUPLICATE_STATE_INJECTION", ["reads", index], `A template already shows ${name}, so it is not read again.`);
		} else if (other) {
			const message = `${name} overlaps ${quoted(pathText(other))} in a template, so the agent is sent a part twice.`;
			say("OVERLAPPING_STATE_INJECTION", ["reads", index], message);
		}
	}
}

function checkChannel({ id, spec }: Agent, { path, capture }: Channel, say: Say, report: Report): void {
	const channel = PathSet.of([path]);
	const overlaps = `overlaps ${quoted(pathText(path))}, the channel that this node is already shown`;
	for (const [index, read] of spec.reads?.entries() ?? []) {
		if (channel.overlap(read)) say("SHARED_MESSAGES_DUPLICATE_READ", ["reads", index], `This path ${overlaps}.`);
	}
	for (const { path, at } of templatedBy(spec)) {
		if (channel.overlap(path)) report.add("SHARED_MESSAGES_DUPLICATE_TEMPLATE", at, `This placeholder ${overlaps}.`);
	}
	const output = outputOf(id, spec);
	if (output && channel.overlap(output)) {
		const message = `The output goes to ${quoted(pathText(output))}, which overlaps the channel ${quoted(pathText(path))}.`;
		say("SHARED_OUTPUT_OVERLAP", spec.output ? ["output"] : ["context", "messagesPath"], message);
	}
	if (capture.of === "pointer" && !output) {
		const message = 'A "compact" capture points at the stored output. Store it, or use the capture "assistant-only".';
		say("SHARED_COMPACT_OUTPUT_REQUIRED", ["response", "storeOutput"], message);
	}
	const warn = (code: Code, message: string): void => say(code, ["context", "capture"], message);
	if (capture.of === "everything") {
		warn("SHARED_FULL_CAPTURE", 'A "full" capture puts every prompt and tool result into later prompts.');
	}
	if (capture.of !== "everything" && capture.of !== "reply") return;
	if (output) {
		const message = 'The reply is kept both in the channel and as the output. Use "compact", or "storeOutput": false.';
		warn("SHARED_OUTPUT_DUPLICATED", message);
	}
	if (spec.response?.storage === "artifact") {
		warn("ARTIFACT_SHARED_INLINE_CAPTURE", 'This copies the artifact\'s text into the state. Use "compact".');
	}
}
