import { createHash } from "node:crypto";
import { isObject, isWithin, type Json, type JsonObject, parsePath, pathText } from "../plan/json.ts";
import type { Channel } from "../plan/task.ts";
import { asText, byteLength, cutToBytes } from "../plan/text.ts";
import type { Failure, Said, StagedWrite } from "./events.ts";
import type { Visit } from "./state.ts";
import type { Store } from "./store.ts";

type ChannelMessage = JsonObject & { role: string; content: string };

const HEADING = "Shared conversation so far:";
const SEPARATOR = "\n\n";

/** The channel's newest messages as text for a prompt, cut from the oldest end to fit. */
export function transcriptOf(channel: Channel, store: Store): string | Failure {
	const stored = store.peek(channel.path);
	if (stored === undefined) return "";
	const newest = Array.isArray(stored) ? stored.slice(-channel.maxMessages) : undefined;
	if (!newest?.every(isMessage)) {
		return {
			code: "SHARED_CONTEXT_INVALID",
			message: `${pathText(channel.path)} must be a list of messages, each with a role (user, assistant or tool) and text content.`,
			repeats: true,
		};
	}
	const kept: string[] = [];
	let room = channel.maxPromptBytes - byteLength(HEADING);
	for (const message of newest.reverse()) {
		const tag = `[${[message.role, message.nodeId, message.name].filter((part) => typeof part === "string").join(" · ")}]\n`;
		const text = textOf(message, channel, store);
		room -= byteLength(SEPARATOR + tag);
		if (room > 0) kept.unshift(tag + endOf(text, room));
		room -= byteLength(text);
		if (room <= 0) break;
	}
	return kept.length > 0 ? [HEADING, ...kept].join(SEPARATOR) : "";
}

function isMessage(value: Json): value is ChannelMessage {
	if (!isObject(value) || typeof value.content !== "string") return false;
	return value.role === "user" || value.role === "assistant" || value.role === "tool";
}

/** A message that points at the state shows the value, as long as that is still the one it pointed at. */
function textOf({ content, statePath, stateHash }: ChannelMessage, channel: Channel, store: Store): string {
	const path = typeof statePath === "string" ? parsePath(statePath) : undefined;
	if (!path) return content;
	const value = store.peek(path);
	if (value === undefined || (stateHash !== undefined && stateHash !== hashOf(value))) {
		return `${content}\n(Its output at ${statePath} is unavailable: it has since been changed or removed.)`;
	}
	if (channel.shown.some((shown) => isWithin(path, shown)))
		return `${content}\n(Its output at ${statePath} is given below.)`;
	return `${content}\n${asText(value)}`;
}

function endOf(text: string, maxBytes: number): string {
	if (byteLength(text) <= maxBytes) return text;
	// The cut may fall inside a character, which takes up to three more bytes; the ellipsis takes three.
	return maxBytes < 3 ? "" : `…${text.slice(cutToBytes(text, byteLength(text) - maxBytes + 6).length)}`;
}

function hashOf(value: Json): string {
	return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

/** The write that adds a successful visit's messages to its channel. */
export function capture(
	channel: Channel,
	visit: Visit,
	{ said, prompt, at }: { said: Said[]; prompt: () => string; at: number },
): StagedWrite[] {
	const message = ({ content, ...rest }: ChannelMessage): JsonObject => ({
		...rest,
		content: cutToBytes(content, channel.maxMessageBytes),
		nodeId: visit.node.id,
		createdAt: new Date(at).toISOString(),
	});
	const add = (messages: ChannelMessage[]): StagedWrite[] => [
		{ path: channel.path, how: "concat", value: messages.map(message) },
	];
	const spoken = said.map(
		({ role, content, name }): ChannelMessage => (name ? { role, content, name } : { role, content }),
	);
	switch (channel.capture.of) {
		case "nothing":
			return [];
		case "pointer": {
			const { label, path } = channel.capture;
			return add([
				{ role: "assistant", content: label, statePath: pathText(path), stateHash: hashOf(visit.output ?? null) },
			]);
		}
		case "reply":
			return add(spoken);
		case "everything":
			return add([{ role: "user", content: prompt() }, ...spoken]);
	}
}
