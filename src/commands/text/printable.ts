/** Control characters other than tab and newline, and those that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text that a terminal only shows. What it would obey is spelled as JSON spells it, so JSON stays valid and equal. */
export function printable(text: string): string {
	return text
		.replaceAll("\r\n", "\n")
		.replace(UNSAFE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
