/**
 * A prompt template's arguments, as Pi reads them. A quote at the start of a word protects the blanks up to its mate,
 * and inside it a backslash protects that quote. One with no mate, like one inside a word, is an ordinary character.
 */
export function wordsOf(text: string): string[] {
	const word = /(["'])((?:\\\1|(?!\\\1|\1).)*)\1(\S*)|\S+/gs;
	return Array.from(text.matchAll(word), ([whole, quote, quoted = "", rest]) =>
		quote ? quoted.replaceAll(`\\${quote}`, quote) + rest : whole,
	);
}
