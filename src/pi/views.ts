import type { ExtensionAPI, Theme } from "@earendil-works/pi-coding-agent";
import { type Component, truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { ExitCode } from "../commands/command.ts";

/** The `customType` of this extension's messages and entries, and the key of its widget. */
export const GRAPH = "graph";
/** The `customType` of the message that has the model go on with an interrupted node. */
export const GO_ON = "graph-go-on";

/** A command's output in the conversation. It has an `exitCode` once the command has ended. */
export type Note = { command: string; text: string; exitCode?: ExitCode; data?: unknown };

const TONES = ["accent", "error", "error", "warning"] as const;
const MARGIN = " ";

export function registerViews(pi: ExtensionAPI): void {
	pi.registerEntryRenderer<Note>(GRAPH, ({ data }, _options, theme) => data && noteView(data, theme));
	for (const type of [GRAPH, GO_ON]) {
		pi.registerMessageRenderer<Note>(type, ({ details }, _options, theme) => details && noteView(details, theme));
	}
}

function noteView({ command, text, exitCode = 0 }: Note, theme: Theme): Component {
	return linesView((width) => [
		...(command ? [theme.fg(TONES[exitCode], theme.bold(truncateToWidth(command, width)))] : []),
		...(text ? wrap(text, width) : []),
	]);
}

/** One row for each line, however long, so that the editor beneath does not jump about. */
export function widgetView(lines: string[], theme: Theme): Component {
	const toned = (line: string): string => theme.fg(line.startsWith(" ") ? "muted" : "accent", line);
	return linesView((width) => lines.map((line) => truncateToWidth(toned(line), width)));
}

/** Pi draws every component on every frame, and quits on a line that is wider than the terminal. */
function linesView(linesAt: (width: number) => string[]): Component {
	let drawn: { width: number; lines: string[] } | undefined;
	return {
		render(width) {
			if (drawn?.width !== width) {
				const lines = linesAt(Math.max(2, width - 2 * MARGIN.length));
				drawn = { width, lines: lines.map((line) => MARGIN + line) };
			}
			return drawn.lines;
		},
		invalidate() {
			drawn = undefined;
		},
	};
}

/** Wraps long lines under their own indentation, or past the bullet of a plan's node, and leaves the others as they are. */
export function wrap(text: string, width: number): string[] {
	return text
		.replaceAll("\t", "   ")
		.split("\n")
		.flatMap((line) => {
			if (visibleWidth(line) <= width) return line;
			const lead = (/^\s*(?:○ )?/.exec(line) as RegExpExecArray)[0];
			const first = lead.slice(Math.max(0, lead.length - Math.floor(width / 3)));
			const parts = wrapTextWithAnsi(line.slice(lead.length), width - first.length);
			return parts.map((part, at) => (at === 0 ? first : " ".repeat(first.length)) + part);
		});
}
