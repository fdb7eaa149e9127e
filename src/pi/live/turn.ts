import type { ToolCallEvent, ToolCallEventResult } from "@earendil-works/pi-coding-agent";
import { GRAPH_TOOLS } from "../../agent-tools.ts";
import type { AgentAttempt, Judge } from "../../commands/speaking.ts";
import { READ_ONLY_TOOLS, TRANSITION_TOOL } from "../../plan/task.ts";
import type { Session } from "../seat.ts";
import type { Mirror } from "./mirror.ts";

/** One attempt's means, while it has the live conversation to itself. */
export type Floor = {
	session: Session;
	attempt: AgentAttempt;
	mirror: Mirror;
	judge: Judge;
	/** Told when Pi's work is aborted. Unless the run did that itself, it is suspended before this returns. */
	escaped(): void;
};

/** `displaced`: a person's message came into the turn, and what follows it is theirs. `unheard`: Pi never began. */
export type Ending = "settled" | "displaced" | "unheard";

/** Pi tells an extension nothing of a prompt that it refuses, or that another extension takes. */
const UNHEARD_MS = 10_000;

/**
 * Sets Pi going with `send`, and puts the log ahead of each request and tool until Pi settles. `release` gives the
 * session back as it was, and is awaited before Pi does anything for anyone else.
 */
export function takeTurn(floor: Floor, send: () => void, release: () => Promise<void>): Promise<Ending> {
	const { session, mirror, judge, escaped } = floor;
	const { pi, ctx } = session;
	const { transcript } = mirror;
	const { promise, resolve, reject } = Promise.withResolvers<Ending>();
	let [hasBegun, isInterjected] = [false, false];

	const hasEnded = (): boolean => judge(transcript.entries).is === "ended";
	const abort = (): void => ctx.abort();
	const admit = async (): Promise<void> => {
		mirror.catchUp();
		await transcript.requestTurn();
		if (transcript.signal.aborted) abort();
	};
	const end = async (ending: Ending): Promise<void> => {
		clearInterval(watch);
		for (const off of hooks) off();
		ctx.signal?.removeEventListener("abort", escaped);
		transcript.signal.removeEventListener("abort", abort);
		mirror.catchUp();
		await release().then(() => resolve(ending), reject);
	};

	const hooks = [
		pi.on("input", ({ source }) => {
			isInterjected ||= source !== "extension";
		}),
		pi.on("agent_start", () => {
			clearInterval(watch);
			ctx.signal?.addEventListener("abort", escaped);
		}),
		pi.on("message_start", async ({ message }) => {
			mirror.catchUp();
			if (message.role === "user" && hasBegun && (isInterjected || hasEnded())) await end("displaced");
		}),
		pi.on("context", async () => {
			hasBegun = true;
			if (ctx.signal?.aborted) escaped();
			await admit();
			transcript.request = transcript.signal.aborted ? "withheld" : "sent";
		}),
		pi.on("session_before_compact", async () => {
			mirror.catchUp();
			if (!hasEnded()) await admit();
			return { cancel: transcript.signal.aborted };
		}),
		pi.on("tool_call", (call) => guard(call, floor)),
		pi.on("turn_end", () => mirror.catchUp()),
		pi.on("agent_settled", ({ aborted }) => {
			if (aborted) escaped();
			return end("settled");
		}),
	];
	const deadline = Date.now() + UNHEARD_MS;
	const watch = setInterval(() => {
		if (ctx.isIdle() && (transcript.signal.aborted || Date.now() > deadline)) void end("unheard");
	}, 100);

	transcript.signal.addEventListener("abort", abort);
	mirror.skip();
	send();
	return promise;
}

async function guard(
	{ toolName: tool, toolCallId: call }: ToolCallEvent,
	{ attempt: { node, task }, mirror }: Floor,
): Promise<ToolCallEventResult | undefined> {
	const { transcript } = mirror;
	mirror.catchUp();
	if (GRAPH_TOOLS.includes(tool))
		return { block: true, reason: `The graph's node ${node} cannot use the graph tools.` };
	if (tool !== TRANSITION_TOOL && task.tools && !task.tools.includes(tool)) {
		const allowed = task.tools.length > 0 ? `only these tools: ${task.tools.join(", ")}` : "no tools";
		return { block: true, reason: `${tool} was not run. The graph's node ${node} may use ${allowed}.` };
	}
	const isRepeatable = tool === TRANSITION_TOOL || READ_ONLY_TOOLS.includes(tool);
	if (!isRepeatable && !transcript.signal.aborted) transcript.note({ type: "call_started", call, tool });
	await transcript.stored();
	return transcript.signal.aborted ? { block: true, reason: "This call was not run: the run was halted." } : undefined;
}
