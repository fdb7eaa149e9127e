import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { matchesKey } from "@earendil-works/pi-tui";
import type { Floor } from "./turn.ts";

/** An entry that neither the person nor the model sees. Its data is the id of the run that began to speak there. */
const BEGINNING = "graphlog-began";

function beginningOf({ session, attempt }: Floor): string | undefined {
	return session.ctx.sessionManager
		.getBranch()
		.findLast((entry) => entry.type === "custom" && entry.customType === BEGINNING && entry.data === attempt.runId)?.id;
}

export function markBeginning(floor: Floor): void {
	if (!beginningOf(floor)) floor.session.pi.appendEntry(BEGINNING, floor.attempt.runId);
}

/** Takes the conversation back to where the run began, with a summary of what it leaves. Pi's `/tree` keeps the rest. */
export async function collapse(floor: Floor, navigate: ExtensionCommandContext["navigateTree"]): Promise<void> {
	const { session, attempt, mirror, escaped } = floor;
	const { pi, ctx } = session;
	const { transcript } = mirror;
	const beginning = beginningOf(floor);
	if (!beginning || transcript.entries.some(({ type }) => type === "summary")) return;
	await transcript.requestTurn();
	if (transcript.signal.aborted) return;

	const tools = pi.getActiveTools();
	const abort = (): void => ctx.abort();
	const hooks = [
		pi.on("session_before_tree", ({ signal }) => signal.addEventListener("abort", escaped)),
		pi.on("session_tree", ({ summaryEntry }) => summaryEntry && mirror.fold(summaryEntry)),
		// Pi itself takes no notice of Escape while an extension has it write a summary.
		ctx.ui.onTerminalInput((key) => void (matchesKey(key, "escape") && escaped())),
	];
	transcript.signal.addEventListener("abort", abort);
	try {
		await navigate(beginning, { summarize: true, label: `before ${attempt.visit}` });
	} finally {
		transcript.signal.removeEventListener("abort", abort);
		for (const off of hooks) off();
		// Pi has gone back to the tools of that time.
		pi.setActiveTools(tools);
	}
}
