// What a front end needs in order to put a question to a person.

import { readAnswer } from "../engine/answers.ts";
import type { Question } from "../engine/events.ts";

export { type Reading, readAnswer } from "../engine/answers.ts";
export { dueText, questionText } from "./text/outcome.ts";
export { printable } from "./text/printable.ts";

/** A first blank reply is taken for a slip of the Enter key. */
export function blankHint(question: Question): string {
	return readAnswer(question, "") ? "Press Enter again to leave it blank." : "The answer cannot be blank.";
}
