import type { Seat } from "./seat.ts";
import { GRAPH, widgetView } from "./views.ts";

const REDRAW_MS = 50;

/** The lines above the editor. Each owner has a section: a heading, then indented lines. */
export class Widget {
	readonly #seat: Seat;
	readonly #sections = new Map<object, string[]>();
	#timer: NodeJS.Timeout | undefined;

	constructor(seat: Seat) {
		this.#seat = seat;
	}

	set(owner: object, lines: string[]): void {
		this.#sections.set(owner, lines);
		this.redraw();
	}

	clear(owner: object): void {
		if (this.#sections.delete(owner)) this.redraw();
	}

	redraw(): void {
		if (!this.#seat.hasUI) return;
		this.#timer ??= setTimeout(() => {
			this.#timer = undefined;
			this.#seat.use(({ ctx: { ui, mode } }) => {
				const lines = [...this.#sections.values()].flat();
				if (lines.length === 0) ui.setWidget(GRAPH, undefined);
				else if (mode === "tui") ui.setWidget(GRAPH, (_tui, theme) => widgetView(lines, theme));
				else ui.setWidget(GRAPH, lines);
			});
		}, REDRAW_MS);
	}
}
