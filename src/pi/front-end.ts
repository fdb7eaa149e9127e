import type {
	AgentToolResult,
	ExtensionAPI,
	ExtensionCommandContext,
	ExtensionContext,
	InputEvent,
} from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import type { Front, Outcome } from "../commands/command.ts";
import { execute } from "../commands/execute.ts";
import { COMMANDS } from "../commands/table.ts";
import { Capture } from "./capture.ts";
import { flowsLine, runLine } from "./flows.ts";
import { Conversation } from "./live/conversation.ts";
import { show } from "./output.ts";
import { pigLine } from "./pig.ts";
import { Seat } from "./seat.ts";
import { type Desk, PERSON, perform } from "./slash.ts";
import { callTool, type ToolCall } from "./tools.ts";
import { Widget } from "./widget.ts";
import { splitLine, wordsOf } from "./words.ts";

/** All that the extension does once it is used. One lasts from then until Pi quits, through any number of sessions. */
export class FrontEnd {
	readonly #seat: Seat;
	readonly #capture: Capture;
	readonly #desk: Desk;

	constructor(pi: ExtensionAPI, ctx: ExtensionContext) {
		const seat = new Seat(pi, ctx);
		const widget = new Widget(seat);
		const capture = new Capture(widget, (runId) => outcomeOf(runId, seat));
		this.#seat = seat;
		this.#capture = capture;
		this.#desk = {
			seat,
			widget,
			conversation: new Conversation(seat),
			async ended({ data, refused }, ownedRun) {
				if (ownedRun && !refused) capture.watch(data as Outcome);
				else await capture.review();
			},
		};
	}

	graph(line: string, ctx: ExtensionCommandContext): Promise<void> {
		this.#desk.conversation.commandContext = ctx;
		return perform({ typed: `/graph ${line}`, words: wordsOf(splitLine(line)) }, this.#desk);
	}

	flows(line: string): Promise<void> {
		return perform(flowsLine(line), this.#desk);
	}

	run(line: string, ctx: ExtensionCommandContext): Promise<void> {
		this.#desk.conversation.commandContext = ctx;
		return perform(runLine(line), this.#desk);
	}

	async pig(line: string, ctx: ExtensionCommandContext): Promise<void> {
		this.#desk.conversation.commandContext = ctx;
		if (line.trim() !== "skip") return perform(pigLine(line), this.#desk);
		const ways = this.#capture.end().map((runId) => `\nAnswer: /graph resume ${runId} <answer>`);
		const text = ways.length > 0 ? `Your messages go to Pi again.${ways.join("")}` : "No run awaits a chat message.";
		show(this.#seat, { command: "/pig skip", text, exitCode: 0 });
	}

	async tool(call: ToolCall): Promise<AgentToolResult<unknown>> {
		const result = await callTool(call, this.#seat);
		await this.#capture.review();
		return result;
	}

	/** Whether the message was the answer to a run's question. Runs give way to any other that a person wrote. */
	async hear(input: InputEvent): Promise<boolean> {
		const line = await this.#capture.take(input);
		if (line) await perform(line, this.#desk);
		else if (input.source !== "extension" && !input.text.startsWith("/")) this.#desk.conversation.giveWay();
		return line !== undefined;
	}

	attach(pi: ExtensionAPI, ctx: ExtensionContext): void {
		this.#seat.attach(pi, ctx);
		this.#desk.widget.redraw();
	}

	detach(): Promise<void> {
		return this.#desk.conversation.close();
	}

	quit(): Promise<void> {
		return this.#seat.quit();
	}
}

async function outcomeOf(run: string, seat: Seat): Promise<Outcome | undefined> {
	const silent = { progress: () => {}, print: async () => {}, signal: seat.quitting };
	const front: Front = { ...(await seat.surroundings()), ...silent, by: PERSON, driver: "person" };
	const { data, refused } = await execute("status", { run }, front);
	return refused ? undefined : (data as Outcome);
}

/** The commands that begin with what has been typed. A whole name gets no list, so that Enter sends it. */
export function completions(typed: string): AutocompleteItem[] {
	if (COMMANDS.some(({ name }) => name === typed)) return [];
	return COMMANDS.filter(({ name }) => name.startsWith(typed)).map(({ name, summary }) => ({
		value: `${name} `,
		label: name,
		description: summary,
	}));
}
