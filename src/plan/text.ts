import type { Json } from "./json.ts";

/** Every size in a plan is in UTF-8 bytes. */
export function byteLength(text: string): number {
	return Buffer.byteLength(text);
}

/** The longest start of `text` that fits in `maxBytes`, never splitting a character. */
export function cutToBytes(text: string, maxBytes: number): string {
	if (byteLength(text) <= maxBytes) return text;
	return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(maxBytes)).read);
}

/** A value as a prompt shows it: nothing when missing, a string as it is, anything else as indented JSON. */
export function asText(value: Json | undefined): string {
	if (value === undefined) return "";
	return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

export function plural(count: number, noun: string): string {
	return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A command for a person to read, with quotes wherever an argument needs them to be seen as one. */
export function commandLine(argv: string[]): string {
	return argv.map((argument) => (/^[\w@%+=:,./-]+$/.test(argument) ? argument : JSON.stringify(argument))).join(" ");
}
