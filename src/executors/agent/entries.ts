import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { AssistantMessage, SystemMessage, ToolCall } from "@earendil-works/pi-ai";
import type { CompactionEntry, SessionEntry, SessionMessageEntry } from "@earendil-works/pi-coding-agent";
import type { Json } from "../../plan/json.ts";
import type { ProcessGroup } from "../process-group.ts";

/** The body of a recorded message. Old logs hold these, so a field keeps its meaning for ever. */
export type Entry = PiEntry | Note | Delegated | { type: "scripted"; text: string };

/** An entry of a delegate's conversation. `key` tells the assignment from the others of its caller's attempt. */
export type Delegated = { type: "delegated"; key: string; agent: string; entry: Entry };

/** An entry of Pi's session. Its id is kept, because a compaction or an edit of the context points at one. */
export type PiEntry =
	| Exclude<SessionEntry, CompactionEntry>
	| (Omit<SessionMessageEntry, "type" | "message"> & { type: "system"; system: PackedSystem })
	| (Omit<CompactionEntry, "systemMessage"> & { system?: PackedSystem });

/** What a resume needs to know, and the model never sees. */
export type Note =
	/** A call that may change something never starts before this is stored. */
	| { type: "call_started"; call: string; tool: string }
	| { type: "process_group"; runId: string; group: ProcessGroup }
	/** A `session` task speaks in the run's own conversation from here on, and never again in the live one. */
	| { type: "own_session" }
	/** The visit that began a thread which is held by an enclosing block. */
	| { type: "thread_opened"; visit: string }
	/** Stored before git is changed. The commit is known by its parent and its author's time, which no hook can alter. */
	| { type: "commit"; branch: string; parent?: string; seconds: number }
	| { type: "result_file"; path: string }
	/** One reply towards a compaction, under the hash of its request. */
	| { type: "summary"; request: string; message: AssistantMessage };

/**
 * The log stores equal large strings once. So the node's own system text is a piece by itself, equal to the one in
 * its prompt, and the tools' many small strings are made one.
 */
export type PackedSystem = Omit<SystemMessage, "sections" | "toolsAdded"> & {
	sections?: Record<string, string[] | null>;
	toolsAdded?: string;
};

export function packSystem({ sections, toolsAdded, ...rest }: SystemMessage, own = ""): PackedSystem {
	const split = (text: string): string[] => {
		const at = own === "" ? -1 : text.indexOf(own);
		return at < 0 ? [text] : [text.slice(0, at), own, text.slice(at + own.length)];
	};
	return { ...rest, sections: mapSections(sections, split), toolsAdded: toolsAdded && JSON.stringify(toolsAdded) };
}

export function unpackSystem({ sections, toolsAdded, ...rest }: PackedSystem): SystemMessage {
	return {
		...rest,
		sections: mapSections(sections, (pieces) => pieces.join("")),
		toolsAdded: toolsAdded && JSON.parse(toolsAdded),
	};
}

function mapSections<From, To>(
	sections: Record<string, From | null> | undefined,
	change: (section: From) => To,
): Record<string, To | null> | undefined {
	const changed = Object.entries(sections ?? {}).map(([name, each]) => [name, each === null ? null : change(each)]);
	return sections && Object.fromEntries(changed);
}

export function messagesIn(entries: Entry[]): AgentMessage[] {
	return entries.flatMap((entry) => (entry.type === "message" ? [entry.message] : []));
}

/** The conversations of the delegates, by key. */
export function delegatedIn(entries: Entry[]): Map<string, Entry[]> {
	const groups = Map.groupBy(
		entries.filter((entry) => entry.type === "delegated"),
		({ key }) => key,
	);
	return new Map([...groups].map(([key, group]) => [key, group.map(({ entry }) => entry)]));
}

type Content = Extract<AgentMessage, { content: unknown }>["content"];

export function textOf(content: Content): string {
	if (typeof content === "string") return content;
	return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

export function callsOf({ content }: AssistantMessage): ToolCall[] {
	return content.filter((part) => part.type === "toolCall");
}

/** Whether the provider gave no reply. Pi leaves such a message out of the model's context. */
export function isLost({ stopReason }: AssistantMessage): boolean {
	return stopReason === "error" || stopReason === "aborted";
}

export function repliesIn(messages: AgentMessage[]): AssistantMessage[] {
	return messages.filter((message) => message.role === "assistant").filter((message) => !isLost(message));
}

export type Description = { text: string; calls?: { name: string; args: Json }[] };

/** The readable form of a recorded body. */
export function describeEntry(body: Json): Description {
	const entry = body as unknown as Entry;
	switch (entry.type) {
		case "scripted":
			return { text: entry.text };
		case "delegated": {
			const inner = describeEntry(entry.entry as unknown as Json);
			return { ...inner, text: `[${entry.agent}] ${inner.text}`.trimEnd() };
		}
		case "message":
		case "summary":
			return describeMessage(entry.message);
		case "system":
			return { text: describeSystem(unpackSystem(entry.system)) };
		case "custom_message":
			return { text: textOf(entry.content) };
		case "compaction":
			return { text: `The older messages were replaced by a summary; the context had ${entry.tokensBefore} tokens.` };
		case "context_edit":
			return { text: `An earlier message was ${entry.replacement ? "changed in" : "left out of"} the context.` };
		case "call_started":
			return { text: `${entry.tool} started.` };
		case "process_group":
			return { text: `The command runs as process group ${entry.group.id}.` };
		case "own_session":
			return { text: "The node speaks in the run's own conversation." };
		case "thread_opened":
			return { text: "The node begins a conversation that later visits go on with." };
		case "commit":
			return { text: `The tree is to be committed on ${entry.branch}.` };
		case "result_file":
			return { text: `The result may be written to ${entry.path}.` };
		case "custom":
			return { text: `An extension kept data as "${entry.customType}".` };
		default:
			return { text: "" };
	}
}

function describeMessage(message: AgentMessage): Description {
	if (!("content" in message)) return { text: "" };
	const text = textOf(message.content);
	if (message.role !== "assistant") return { text };
	const calls = callsOf(message).map(({ name, arguments: args }) => ({ name, args: args as Json }));
	const said = [text, message.errorMessage].filter(Boolean).join("\n");
	return calls.length > 0 ? { text: said, calls } : { text: said };
}

function describeSystem({ content, sections, toolsAdded = [] }: SystemMessage): string {
	const tools = toolsAdded.length > 0 && `Tools: ${toolsAdded.map(({ name }) => name).join(", ")}`;
	return [textOf(content), ...Object.values(sections ?? {}), tools].filter(Boolean).join("\n\n");
}
