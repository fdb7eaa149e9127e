import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { type AgentAttempt, type AttemptResult, judgeFor, messagesIn, sessionResult } from "../../commands/speaking.ts";
import { messageOf } from "../../plan/refusal.ts";
import type { Session } from "../seat.ts";
import { GO_ON } from "../views.ts";
import { borrow } from "./borrow.ts";
import { collapse, markBeginning } from "./collapse.ts";
import type { Speaker } from "./conversation.ts";
import { Mirror } from "./mirror.ts";
import { type Floor, takeTurn } from "./turn.ts";

const IDLE_POLL_MS = 20;
const QUOTED_CHARS = 200;

/** Takes an attempt from wherever its recorded messages end to its result. `undefined` when it cannot go on here. */
export async function speak(
	attempt: AgentAttempt,
	session: Session,
	speaker: Speaker,
	commands: ExtensionCommandContext | undefined,
): Promise<AttemptResult | undefined> {
	const mirror = new Mirror(attempt, session);
	const { transcript } = mirror;
	const judge = await judgeFor(attempt.task.response);
	// Whoever aborts Pi's work wants it to stop, and not to be tried again.
	const escaped = (): void => void (transcript.signal.aborted || speaker.suspend());
	const floor: Floor = { session, attempt, mirror, judge, escaped };
	const isWanted = (): boolean => !transcript.signal.aborted && !speaker.givesWay;
	const mayGoOn = async (): Promise<boolean> => {
		while (isWanted() && !session.ctx.isIdle()) await sleep(IDLE_POLL_MS);
		if (isWanted()) return true;
		speaker.givesWay = false;
		return false;
	};

	try {
		while (judge(transcript.entries).is !== "ended") {
			if (!(await mayGoOn())) return { interrupted: true };
			const release = mirror.rejoin() && (await borrow(session, attempt));
			// Another session must start from all that is recorded, so the engine is left to hand the attempt out afresh.
			if (!release) return transcript.entries.length > attempt.recorded.length ? { interrupted: true } : undefined;
			try {
				if (judge(transcript.entries).is === "unasked") await prepare(floor, speaker, commands);
				// Pi may have been given something else to do in the meantime.
				if (!isWanted() || !session.ctx.isIdle()) continue;
				if ((await takeTurn(floor, () => send(floor), release)) !== "displaced") break;
			} finally {
				await release();
			}
		}
	} finally {
		await transcript.close();
	}
	const messages = messagesIn(transcript.entries);
	// Results that close an earlier attempt's calls can come before the prompt.
	const prompt = messages.findIndex(({ role }) => role === "user");
	return sessionResult(prompt < 0 ? [] : messages.slice(prompt), attempt);
}

async function prepare(floor: Floor, speaker: Speaker, commands: ExtensionCommandContext | undefined): Promise<void> {
	const { task, prompt } = floor.attempt;
	const keepLaps = (cause: string): void => speaker.tell(`The earlier laps were not summarised: ${cause}`);
	// A summary only saves tokens, so the node goes on without one.
	if (prompt.collapse && !commands) keepLaps("Pi allows that only after a /graph command in this session.");
	else if (prompt.collapse && commands) {
		speaker.progress("… summarising the earlier laps");
		await collapse(floor, commands.navigateTree).catch((error: unknown) => keepLaps(messageOf(error)));
		speaker.progress(`▸ ${floor.attempt.visit} goes on`);
		// Pi now sends any message that was typed meanwhile, and that goes first.
		await sleep(IDLE_POLL_MS);
	}
	if (task.session?.collapse) markBeginning(floor);
}

function send({ session: { pi }, attempt: { prompt, visit }, mirror, judge }: Floor): void {
	const standing = judge(mirror.transcript.entries);
	const say = standing.is === "unasked" ? prompt.prompt : "say" in standing && standing.say;
	if (say) {
		pi.sendUserMessage(say, { expandPromptTemplates: false });
		return;
	}
	// Other messages may have come since, so the model is told which task is meant.
	const start = prompt.prompt.slice(0, QUOTED_CHARS).toWellFormed();
	const content = `Go on with the task that was interrupted, without repeating what is done. It began:\n\n${start}`;
	const details = { command: `Going on with ${visit}`, text: "" };
	pi.sendMessage({ customType: GO_ON, content, display: true, details }, { triggerTurn: true });
}
