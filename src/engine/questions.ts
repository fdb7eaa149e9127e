import { faultIn } from "../plan/json.ts";
import { didYouMean } from "../plan/nearest.ts";
import { Refusal } from "../plan/refusal.ts";
import type { QuestionTask } from "../plan/task.ts";
import { commandLine } from "../plan/text.ts";
import { type Reading, readAnswer } from "./answers.ts";
import type { Draft } from "./draft.ts";
import { fail, succeed } from "./endings.ts";
import { paragraphs } from "./evaluate.ts";
import type { Answer, Failure, Question } from "./events.ts";
import { render } from "./prompt.ts";
import { placeOf, scriptedAnswer } from "./script.ts";
import { type RunState, type Visit, visitAt } from "./state.ts";

/** What a question that comes from a node's input looks like. */
type Card = { header?: string; question: string; options: { label: string; description?: string }[] };

export function ask(draft: Draft, visit: Visit, task: QuestionTask): void {
	const { form, textOnly, deferred, exit } = task;
	const card = task.fromInput ? (visit.input as Card) : undefined;
	const prompt = paragraphs([render(task.prompt, visit), card?.header ?? "", card?.question ?? ""]);
	const own = card ? card.options.map(({ label }) => label) : task.options;
	const options = own && exit !== undefined ? [...own, exit] : own;
	const labels = card?.options.some(({ description }) => description)
		? card.options.map(({ description = "" }) => description)
		: task.labels;
	const due = visit.node.timeoutMs === undefined ? undefined : draft.at + visit.node.timeoutMs;
	put(draft, visit, { form, prompt, options, labels, textOnly, deferred, open: task.fromInput, exit, due });
	answerIfUnattended(draft, visit);
}

/** A doubt about a command still waits, and a question that the script names is left to the script. */
export function answerIfUnattended(draft: Draft, visit: Visit): void {
	const { unattended, launch } = draft.state;
	const isScripted = scriptedAnswer(launch.script ?? {}, placeOf(visit)) !== undefined;
	if (!unattended || isScripted || visit.node.body.kind !== "question") return;
	fallBack(draft, visit, { code: "NOBODY_TO_ASK", message: "The run is unattended, and the question has no default." });
}

/** With nobody to answer, a question takes its default, or else its exit, or else fails. */
export function fallBack(draft: Draft, visit: Visit, failure: Failure): void {
	const { fallback, exit } = visit.node.body as QuestionTask;
	if (fallback === undefined && exit === undefined) fail(draft, visit, failure);
	else answer(draft, "its default", { visit, value: fallback ?? null, direct: true });
}

/** A command that started and never reported may have done any part of its work, so only a person can say what follows. */
export function askAboutDoubt(draft: Draft, visit: Visit): void {
	put(draft, visit, {
		form: "select",
		prompt: `This command was interrupted, and may have done all, part or none of its work:\n${commandLine(visit.attempt?.argv ?? [])}`,
		options: ["rerun", "pass", "fail"],
		labels: ["run it again", "go on as if it had passed", "go on as if it had failed"],
	});
	draft.wake(visit.parent);
}

function put(draft: Draft, { path, address }: Visit, asked: Omit<Question, "id" | "node">): void {
	draft.emit({ type: "question_asked", visit: path, question: { id: path, node: address, ...asked } });
}

/** The question that an answer is for: the one that it names by id or by node, or the only one. */
export function addressee(open: Question[], name: string | undefined, runId: string): Question {
	const named = open.filter(
		(question) =>
			name === undefined || question.id === name || question.node === name || question.node.endsWith(`/${name}`),
	);
	if (named.length === 1) return named[0] as Question;
	if (open.length === 0) throw new Refusal("NO_QUESTION", `Run ${runId} has no open question.`, [`status ${runId}`]);
	const ids = open.map((question) => question.id);
	const problem =
		name === undefined || named.length > 1
			? "Several questions are open, so an answer needs its id."
			: `The question "${name}" is not open.${didYouMean(name, ids)}`;
	throw new Refusal("WHICH_QUESTION", `${problem} Open: ${ids.join(", ")}.`, [
		`resume ${runId} --question <id> <answer>`,
	]);
}

export type Accepted = Reading & { visit: Visit; direct: boolean };

/** Refuses an answer that does not fit, which leaves the question open. */
export function accept(state: RunState, answer: Answer): Accepted {
	const { runId } = state.launch;
	const byId = answer.question === undefined ? undefined : state.questions.get(answer.question);
	const question = byId ?? addressee([...state.questions.values()], answer.question, runId);
	const reading = readAnswer(question, answer.value);
	if (!reading) {
		const problem = {
			input: faultIn(answer.value) ?? "it takes text that is not blank",
			confirm: 'it takes yes or no, as in "no: a comment for the next agent"',
			select: `it takes one of ${question.options?.map((option) => JSON.stringify(option)).join(", ")}`,
		}[question.form];
		throw new Refusal("BAD_ANSWER", `That does not answer ${question.id}: ${problem}. The question stays open.`, [
			`status ${runId}`,
		]);
	}
	const comment = answer.comment ?? reading.comment;
	return { value: reading.value, comment, visit: visitAt(state, question.id), direct: answer.direct ?? false };
}

export function answer(draft: Draft, by: string, { visit, value, comment, direct }: Accepted): void {
	const counted = (visit.node.body as QuestionTask).waitCounts && !direct ? true : undefined;
	draft.emit({ type: "question_answered", visit: visit.path, by, value, comment, counted });
	if (visit.phase === "interrupted") draft.wake(visit);
	else succeed(draft, visit);
}
