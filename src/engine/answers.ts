import { faultIn, type Json } from "../plan/json.ts";
import type { Question } from "./events.ts";

const YES = ["true", "yes", "y", "ok", "approve", "approved", "confirmed", "是", "好", "确认"];
const NO = ["false", "no", "n", "reject", "rejected", "declined", "否", "不", "拒绝"];

export type Reading = { value: Json; comment?: string };

/** What a reply means for this question, or `undefined` when it does not fit. A choice may add `: a comment`. */
export function readAnswer(
	question: Pick<Question, "form" | "options" | "textOnly" | "open" | "exit">,
	reply: Json,
): Reading | undefined {
	if (question.textOnly && (typeof reply !== "string" || reply.trim() === "")) return undefined;
	if (question.form === "input") return faultIn(reply) ? undefined : { value: reply };
	if (reply === null && question.exit !== undefined) return { value: null };
	if (typeof reply === "object") return undefined;
	const text = String(reply);
	const [, head = "", comment] = /^([^:：]+)[:：]\s*(.*)$/s.exec(text.trim()) ?? [];
	const whole = choiceOf(question, text);
	const value = whole ?? choiceOf(question, head);
	if (value === undefined) return question.open && text.trim() !== "" ? { value: text.trim() } : undefined;
	return { value: value === question.exit ? null : value, comment: (whole === undefined && comment) || undefined };
}

function choiceOf({ form, options = [] }: Pick<Question, "form" | "options">, text: string): Json | undefined {
	const word = text.trim().toLowerCase();
	if (form === "confirm") return YES.includes(word) || (NO.includes(word) ? false : undefined);
	if (options.includes(text)) return text;
	const alike = options.filter((option) => option.trim().toLowerCase() === word);
	return alike.length === 1 ? alike[0] : undefined;
}
