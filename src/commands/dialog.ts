/** What a front end needs in order to put a question to a person. */
export { type Reading, readAnswer } from "../engine/answers.ts";
export { dueText, questionText } from "./text/outcome.ts";
export { printable } from "./text/printable.ts";
