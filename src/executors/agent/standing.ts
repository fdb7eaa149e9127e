import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { AssistantMessage, ToolCall } from "@earendil-works/pi-ai";
import type { Failure, Said } from "../../engine/events.ts";
import type { JsonObject } from "../../plan/json.ts";
import type { Response } from "../../plan/task.ts";
import { plural } from "../../plan/text.ts";
import { fitted, type Reading, readText, retryable } from "../response/reply.ts";
import { readResultFile } from "../response/result-file.ts";
import { type Check, checkFor } from "../response/schema.ts";
import { placeOfResult, readSubmission, type Submitted } from "../response/submission.ts";
import { callsOf, type Entry, isLost, messagesIn, repliesIn, textOf } from "./entries.ts";

/** Where an attempt's conversation stands. It follows from the recorded entries alone, so a resume changes no count. */
export type Standing =
	| { is: "unasked" }
	| { is: "working" }
	/** The agent stopped without submitting. It fails with `failure` unless `say` brings a value. */
	| { is: "idle"; failure: Failure; say: string }
	/** The provider cut it short. Going on takes another request, after `say` if there is one. */
	| { is: "cut"; failure: Failure; say?: string }
	| { is: "ended"; reading: Reading };

/** With `stopped`, Pi has nothing more to do: a tool can end the agent's work without a last reply. */
export type Judge = (entries: Entry[], stopped?: boolean) => Standing;

/** The turns in which an agent may submit a value that does not fit. */
const SUBMISSIONS = 3;

const CUT_OFF = "The reply was cut off by the model's output limit.";
const SHORTER = "Your last reply was cut off by the output limit. Give it again from the start, and more briefly.";

/** A result file is looked at only once the agent has stopped: until then it may be a draft. */
export async function judgeFor(response: Response, file?: string): Promise<Judge> {
	if (response.as === "json" && response.schema) return correcting(response, await checkFor(response.schema));
	if (response.as !== "schema") return (entries, stopped) => standingOfText(sincePrompt(entries), response, stopped);
	const check = await checkFor(response.schema);
	return (entries, stopped) => {
		const messages = sincePrompt(entries);
		const replies = repliesIn(messages);
		const submitted = replies.flatMap((reply) => submissionIn(reply, response, check) ?? []);
		const decisive = submitted.find((reading) => "value" in reading) ?? submitted[SUBMISSIONS - 1];
		if (decisive) return { is: "ended", reading: decisive };
		const standing = unfinished(messages, stopped);
		if (standing) return standing;
		const written = file === undefined ? undefined : readResultFile(file, check, response.maxBytes);
		if (written && "value" in written) return { is: "ended", reading: written };
		const reminded = messages.filter(({ role }) => role === "user").length - 1;
		const { failure } =
			written ?? submitted.findLast((each) => "failure" in each) ?? nothingSubmitted(replies, reminded, response);
		if (reminded >= response.reminders) return { is: "ended", reading: { failure } };
		const reason = written ? failure.message : "You have not submitted a valid result.";
		const or = file === undefined ? "" : `, or write it to ${file}`;
		return {
			is: "idle",
			failure,
			say: `${reason} Call the ${response.tool} tool now, with the result ${placeOfResult(response)}${or}.`,
		};
	};
}

/** A reply that does not fit is sent back in its own conversation, so that the work behind it is not done again. */
function correcting(response: Extract<Response, { as: "json" }>, check: Check): Judge {
	return (entries, stopped) => {
		const messages = sincePrompt(entries);
		const standing = standingOfText(messages, response, stopped);
		if (standing.is !== "ended") return standing;
		const reading = fitted(standing.reading, check);
		const corrected = messages.filter(({ role }) => role === "user").length - 1;
		if ("value" in reading || corrected >= (response.reminders ?? 0)) return { is: "ended", reading };
		const { failure } = reading;
		return { is: "idle", failure, say: `${failure.message} Reply again, with the corrected JSON and nothing else.` };
	};
}

export function standingOfText(messages: AgentMessage[], response: Response, stopped?: boolean): Standing {
	const text = (): string => textOf(repliesIn(messages).at(-1)?.content ?? "");
	return unfinished(messages, stopped) ?? { is: "ended", reading: readText(text(), response) };
}

/** How an attempt fails whose agent has stopped short of an end. */
export function withoutResult(standing: Standing): { failure: Failure } {
	if ("failure" in standing) return { failure: standing.failure };
	return retryable("AGENT_FAILED", "An extension took the prompt, and the model never got it.");
}

/** Before the prompt there can be results that close the calls of an earlier attempt on the thread. */
function sincePrompt(entries: Entry[]): AgentMessage[] {
	const messages = messagesIn(entries);
	const prompt = messages.findIndex(({ role }) => role === "user");
	return prompt < 0 ? [] : messages.slice(prompt);
}

function unfinished(messages: AgentMessage[], stopped = false): Standing | undefined {
	const last = messages.at(-1);
	if (!last) return { is: "unasked" };
	const cut = (message: string, say?: string): Standing => ({
		is: "cut",
		failure: { code: "AGENT_FAILED", message, retryable: true, unfinished: true },
		say,
	});
	if (last.role === "assistant") {
		const { provider, model, errorMessage, stopReason } = last;
		if (isLost(last)) return cut(`${provider}/${model} gave no reply: ${errorMessage ?? stopReason}`);
		if (callsOf(last).length === 0) return stopReason === "length" ? cut(CUT_OFF, SHORTER) : undefined;
	}
	return stopped ? undefined : { is: "working" };
}

/** The reply's first valid submission, else its last. */
function submissionIn(reply: AssistantMessage, response: Submitted, check: Check): Reading | undefined {
	const read = ({ arguments: args, argumentsError }: ToolCall): Reading => {
		if (reply.stopReason === "length") return retryable("AGENT_FAILED", CUT_OFF);
		if (argumentsError) return retryable("OUTPUT_SCHEMA_VALIDATION", "The submitted value is not valid JSON.");
		return readSubmission(args as JsonObject, response, check);
	};
	const readings = callsOf(reply).flatMap((call) => (call.name === response.tool ? [read(call)] : []));
	return readings.find((reading) => "value" in reading) ?? readings.at(-1);
}

function nothingSubmitted(replies: AssistantMessage[], reminded: number, { direct }: Submitted): { failure: Failure } {
	const despite = reminded > 0 ? `, despite ${plural(reminded, "reminder")}` : "";
	return replies.some(({ content }) => textOf(content).trim() !== "")
		? retryable("STRUCTURED_OUTPUT_MISSING", `The agent answered in prose and submitted no value${despite}.`)
		: retryable(
				direct ? "STRUCTURED_OUTPUT_MISSING" : "EMPTY_OUTPUT",
				`The agent said nothing and submitted no value${despite}.`,
			);
}

/** Whether the agent called any of `tools` in this attempt. */
export function hasCalled(entries: Entry[], tools: string[]): boolean {
	return repliesIn(sincePrompt(entries)).some((reply) => callsOf(reply).some(({ name }) => tools.includes(name)));
}

/** The attempt's assistant and tool text, without the tool's answers to its submissions. */
export function spokenIn(entries: Entry[], response: Response): Said[] {
	const submitTool = response.as === "schema" ? response.tool : undefined;
	return sincePrompt(entries)
		.flatMap((message): Said[] => {
			if (message.role === "toolResult" && message.toolName !== submitTool) {
				return [{ role: "tool", name: message.toolName, content: textOf(message.content) }];
			}
			return repliesIn([message]).map(({ content }) => ({ role: "assistant", content: textOf(content) }));
		})
		.filter(({ content }) => content.trim() !== "");
}
