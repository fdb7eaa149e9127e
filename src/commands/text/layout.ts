/** One line of at most `width` characters. */
export function oneLine(text: string, width = 100): string {
	if (text.length <= width && !/^\s|\s$|\s\s|[^\S ]/.test(text)) return text;
	const chars = [
		...text
			.trim()
			.slice(0, width * 4)
			.replace(/\s+/g, " "),
	];
	return chars.length > width ? `${chars.slice(0, width - 1).join("")}…` : chars.join("");
}

export function indent(text: string, margin = "  "): string {
	return text.replace(/^(?=.)/gm, margin);
}

/** Rows with their columns lined up. A column that is empty in every row is left out. */
export function columns(rows: string[][]): string[] {
	const widths: number[] = [];
	for (const row of rows)
		for (let at = 0; at < row.length; at += 1) widths[at] = Math.max(widths[at] ?? 0, row[at]?.length ?? 0);
	const pad = (line: string, cell: string, at: number): string =>
		widths[at] ? line + cell.padEnd(widths[at] + 2) : line;
	return rows.map((row) => row.reduce(pad, "").trimEnd());
}

/** The parts that are there, on one line. */
export function facts(...parts: (string | false | undefined)[]): string {
	return parts.filter(Boolean).join(" · ");
}

/** "a, b and c", with a count in place of the later names of a long list. */
export function listed(names: string[], most = 5): string {
	const shown = names.length > most ? [...names.slice(0, most - 1), `${names.length - most + 1} more`] : names;
	return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : (shown[0] ?? "");
}
