import type { Outcome } from "../../../projections/outcome.ts";
import type { Failure, Kept, Question } from "../../engine/events.ts";
import { equal, isObject, type Json } from "../../plan/json.ts";
import { asText, byteLength, cutToBytes, plural } from "../../plan/text.ts";
import { facts, indent, listed, oneLine } from "./layout.ts";
import { clock, duration, spending } from "./units.ts";

const HALTING = { suspended: "pausing", stopped: "stopping", failed: "failing" };
const DISPLAY_BYTES = 16_384;

export function statusLine(outcome: Outcome): string {
	const { graph, runId, status, halting, absorbed, scripted, dryRun } = outcome;
	return facts(
		`${graph} ${runId}`,
		halting ? `${status}, ${HALTING[halting]}` : status,
		whereabouts(outcome),
		absorbed.length > 0 && `${plural(absorbed.length, "failure")} absorbed`,
		outcome.resumeAt !== undefined && `retries at ${clock(outcome.resumeAt)}`,
		duration(outcome.activeMs + (status === "running" ? Math.max(0, Date.now() - outcome.lastActivityAt) : 0)),
		spending(outcome.usage),
		dryRun ? "dry run" : scripted && "scripted",
		outcome.ownerLost && `its owner is gone; last activity ${clock(outcome.lastActivityAt)}`,
	);
}

/** Where the run is, or what it awaits, in a few words. */
export function whereabouts({ status, progress, steps, questions, failure }: Outcome): string {
	if (failure) return failure.visit ? `${failure.code} at ${failure.visit}` : failure.code;
	const asks =
		questions.length > 0 &&
		`awaits an answer to ${listed(
			questions.map(({ id }) => id),
			3,
		)}`;
	if (status === "completed" || !progress) return plural(steps, "step");
	const { first, ended, total, failed } = progress;
	if (total === 1) return asks || `step ${steps + 1}: ${first}`;
	return facts(`step ${steps + 1}: ${ended}/${total}${failed > 0 ? `, ${failed} failed` : ""}`, asks);
}

/** All that a person needs when a run comes to rest: how it stands, what it gave or asks, and what to do next. */
export function outcomeText(outcome: Outcome, prefix: string): string {
	const { failure, absorbed, artifacts, kept, questions } = outcome;
	const sections = [
		resultText(outcome, prefix),
		...questions.map(questionText),
		few(absorbed.map(({ visit, code, message }) => `Absorbed: ${visit} failed with ${code}: ${oneLine(message, 160)}`)),
		few(
			kept.flatMap(({ visit, refused }) =>
				refused ? `Conflict: ${visit} did not land: ${oneLine(refused, 240)}` : [],
			),
		),
		few(artifacts.map(({ visit, file }) => `Artifact of ${visit}: ${file}`)),
		few(
			kept
				.filter(({ landed, files, moved, ignored }) => !landed && (files > 0 || !(moved || ignored)))
				.toSorted((a, b) => Number(!a.base) - Number(!b.base))
				.map(keptText),
		),
		few(kept.flatMap((work) => straysText(work).map((text) => `Kept: ${work.base ? "the run" : work.visit} ${text}`))),
		failure ? failureText(failure) : "",
		[statusLine(outcome), ...nextSteps(outcome, prefix)].join("\n"),
	];
	return sections.filter(Boolean).join("\n\n");
}

/** What an agent did in a worktree besides changing files, each without its subject. */
export function straysText({ moved, ignored }: Kept): string[] {
	return [
		moved && `moved HEAD in its worktree, so all the commits that it had are on ${moved}`,
		ignored && `made files that git ignores (${oneLine(ignored.paths.join(", "), 120)}), set aside in ${ignored.dir}`,
	].filter((line) => line !== undefined);
}

function keptText({ visit, ref, files, base }: Outcome["kept"][number]): string {
	const kept = `Kept: ${base ? "the run" : visit} changed ${plural(files, "file")} in its worktree, now on ${ref}`;
	if (!base || files === 0) return kept;
	return `${kept}\nApply, at the top of the repository: git diff-tree -p --binary ${base.slice(0, 12)} ${ref} | git apply`;
}

function few(lines: string[]): string {
	return (lines.length > 10 ? [...lines.slice(0, 9), `… and ${lines.length - 9} more`] : lines).join("\n");
}

export function failureText({ code, message, visit }: Failure): string {
	return `${code}${visit ? ` at ${visit}` : ""}: ${message}`;
}

export function questionText(question: Question): string {
	const { id, form, prompt, options, labels, open } = question;
	const choices =
		form === "confirm"
			? ["yes", "no"]
			: options?.map((option, at) => (labels?.[at] && labels[at] !== option ? `${option} (${labels[at]})` : option));
	const answers = choices && `Answers: ${choices.join(" | ")}${open ? ", or your own words" : ""}`;
	return [`${id} asks:`, indent(prompt.trim()), answers, dueText(question)].filter(Boolean).join("\n");
}

export function dueText({ due }: Question): string | undefined {
	return due === undefined ? undefined : `It waits for an answer until ${clock(due)}.`;
}

export function nextSteps(outcome: Outcome, prefix: string): string[] {
	const { runId, status, failure, questions } = outcome;
	const why = `Why:    ${prefix} explain ${runId}`;
	const which = questions.length > 1 ? " --question <id>" : "";
	if (questions.length > 0) return [`Answer: ${prefix} resume ${runId}${which} <answer>`];
	if (status === "running") return [];
	if (status === "completed") return [why, `State:  ${prefix} inspect ${runId} [path]`];
	if (failure?.repeats) return [why, `Move:   ${prefix} goto ${runId} <node>`];
	const resume = `Resume: ${prefix} resume ${runId}${failure?.limit ? ` --limit ${failure.limit}=<more>` : ""}${failure?.code === "NODE_TIMEOUT" ? " [--timeout <longer>]" : ""}`;
	return status === "failed" ? [why, resume] : [resume];
}

function resultText({ result, runId, resultDisplayBytes = DISPLAY_BYTES }: Outcome, prefix: string): string {
	if (result === undefined || equal(result, {})) return "";
	const text = valueText(result);
	const shown = cutToBytes(text, resultDisplayBytes);
	if (shown === text) return text;
	return `${shown}\n… ${byteLength(text) - byteLength(shown)} more bytes: ${prefix} status ${runId} --json`;
}

/** An outline for reading, in which an agent's prose stays prose. */
export function valueText(value: Json): string {
	if (Array.isArray(value) && value.length > 0) {
		return value.map((item) => `- ${indent(valueText(item)).trimStart()}`).join("\n");
	}
	if (!isObject(value) || Object.keys(value).length === 0) return value === "" ? '""' : asText(value).trimEnd();
	const lines = Object.entries(value).map(([key, child]) => {
		const text = valueText(child);
		const isNested = typeof child === "object" && child !== null && Object.keys(child).length > 0;
		return isNested || text.includes("\n") ? `${key}:\n${indent(text)}` : `${key}: ${text}`;
	});
	return lines.join("\n");
}
