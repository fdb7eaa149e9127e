import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { evaluate } from "../../engine/evaluate.ts";
import type { AgentSetup, AttemptResult } from "../../engine/events.ts";
import { READ_ONLY_TOOLS } from "../../plan/task.ts";
import { asText } from "../../plan/text.ts";
import type { AgentAttempt } from "../attempt.ts";
import { directoryFault } from "../directory.ts";
import { resultOf, retryable } from "../response/reply.ts";
import { brief } from "./briefing.ts";
import { collapse } from "./collapse.ts";
import { delegation, mayDelegate } from "./delegation.ts";
import { messagesIn, repliesIn } from "./entries.ts";
import { installGates } from "./gates.ts";
import { closeCalls, openCalls } from "./open-calls.ts";
import { closeSession, openSession } from "./session.ts";
import { offersTransition, withDeeds } from "./session-task.ts";
import { hasCalled, type Judge, judgeFor, spokenIn, withoutResult } from "./standing.ts";
import { groupedBash } from "./tools/bash.ts";
import { submitTool } from "./tools/submit.ts";
import { transitionAmong } from "./tools/transition.ts";
import { RESUME, Transcript } from "./transcript.ts";
import type { Workspace } from "./workspace.ts";

/** Takes an attempt from wherever its recorded messages end to its result. A new attempt is one with none. */
export async function converse(attempt: AgentAttempt, workspace: Workspace): Promise<AttemptResult> {
	const { response, session, mustCallTool } = attempt.task;
	const cwd = workspace.cwdOf(attempt.task);
	const fault = directoryFault(cwd);
	if (fault) return retryable("EXECUTION_ERROR", `The agent cannot start. ${fault}`);
	const transcript = new Transcript(attempt, cwd);
	const { prompt, file } = await brief(attempt, transcript);
	const judge = await judgeFor(response, file);
	const hasResult = (): boolean => judge(transcript.entries).is === "ended" && openCalls(transcript).length === 0;
	let failed: AttemptResult | undefined;
	try {
		if (!hasResult() && !transcript.signal.aborted)
			failed = await inSession({ attempt, prompt, transcript, judge }, workspace);
	} finally {
		await transcript.close();
	}
	if (transcript.signal.aborted && !hasResult()) return { interrupted: true };
	const standing = judge(transcript.entries, true);
	if (standing.is !== "ended") return failed ?? withoutResult(standing);
	if (mustCallTool && !hasCalled(transcript.entries, (attempt.setup as AgentSetup).tools)) {
		return retryable("NO_TOOL_CALLED", "The agent must use one of its tools, and answered without calling any.");
	}
	const result = resultOf(standing.reading, attempt, () => spokenIn(transcript.entries, response));
	return session ? withDeeds(result, messagesIn(transcript.entries), attempt) : result;
}

type Conversation = { attempt: AgentAttempt; prompt: string; transcript: Transcript; judge: Judge };

/** Gives a failure only when the conversation itself does not show it. */
async function inSession(conversation: Conversation, workspace: Workspace): Promise<AttemptResult | undefined> {
	const { attempt, transcript, judge } = conversation;
	const { task, runId, targets = [] } = attempt;
	const { model, thinking, tools } = attempt.setup as AgentSetup;
	const own = [
		...(task.response.as === "schema" ? [await submitTool(task.response)] : []),
		...(task.session && offersTransition(targets) ? [transitionAmong(targets)] : []),
		...(mayDelegate(task) ? [delegation(attempt, transcript, (each) => converse(each, workspace))] : []),
	];
	const ownNames = own.map(({ name }) => name);
	const session = await openSession(workspace, task, {
		model: await workspace.models.get(model),
		thinking,
		tools: [...new Set([...tools, ...ownNames])],
		system: attempt.prompt.system,
		manager: transcript.manager,
		own,
		bash: groupedBash(workspace.cwdOf(task), workspace.settings, (group) => {
			transcript.note({ type: "process_group", runId, group });
			return transcript.stored();
		}),
	});
	const abort = (): void => void session.abort();
	transcript.signal.addEventListener("abort", abort);
	try {
		const summarize = installGates(session, transcript, {
			ended: () => judge(transcript.entries).is === "ended",
			required: task.tools && !task.dropsUnknown ? tools : [],
			repeatable: (tool) => READ_ONLY_TOOLS.includes(tool) || ownNames.includes(tool),
			inWorktree: attempt.copies.length > 0 || task.worktree !== undefined,
		});
		await session.bindExtensions({});
		await closeCalls(session, transcript);
		const collapses = attempt.prompt.collapse && judge(transcript.entries).is === "unasked";
		const failure = collapses ? await collapse(session, transcript, summarize) : undefined;
		if (!failure && !transcript.signal.aborted) await talk(session, conversation);
		return failure && { failure };
	} finally {
		transcript.signal.removeEventListener("abort", abort);
		await closeSession(session);
	}
}

async function talk(session: AgentSession, { attempt, prompt, transcript, judge }: Conversation): Promise<void> {
	const say = async (text: string, expandPromptTemplates = false): Promise<void> => {
		await session.prompt(text, { expandPromptTemplates, source: "extension" });
		await session.waitForIdle();
	};
	const standing = judge(transcript.entries);
	if (standing.is === "ended") return;
	if (standing.is === "unasked") await say(prompt, asksForExpansion(attempt, session));
	else if ("say" in standing && standing.say) await say(standing.say);
	else await goOn(session);
	// The judge counts the reminders that were recorded. This bound is for one that an extension swallows.
	const { response } = attempt.task;
	for (
		let left = response.as === "text" ? 0 : (response.reminders ?? 0);
		left > 0 && !transcript.signal.aborted;
		left--
	) {
		const next = judge(transcript.entries, true);
		if (next.is !== "idle") return;
		await say(next.say);
	}
}

async function goOn(session: AgentSession): Promise<void> {
	const { messages, tools } = session.agent.state;
	const message = repliesIn(messages).at(-1);
	// Between two turns Pi compacts if the tools' results have filled the context. A new run would skip that check.
	if (message && messages.at(-1)?.role === "toolResult") {
		const turn = { message, toolResults: [], newMessages: [], context: { messages, tools } };
		await session.agent.prepareNextTurnWithContext?.(turn);
	}
	await session.sendCustomMessage({ customType: RESUME, content: [], display: false }, { triggerTurn: true });
	await session.waitForIdle();
}

/** A leading `/name` is expanded only where the graph's own text spells it, and never runs an extension's command. */
function asksForExpansion({ task, prompt }: AgentAttempt, session: AgentSession): boolean {
	const nameIn = (text: string): string | undefined => /^\/(\S+)/.exec(text)?.[1];
	const name = nameIn(prompt.prompt);
	if (name === undefined || session.extensionRunner.getCommand(name)) return false;
	return name === nameIn(asText(evaluate(task.prompt, () => "\0")));
}
