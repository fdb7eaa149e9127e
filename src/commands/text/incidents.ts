import { stripVTControlCharacters } from "node:util";
import type { Outcome } from "../../../projections/outcome.ts";
import type { Exit, Kept, Landing, Logged } from "../../engine/events.ts";
import { asText, cutToBytes, plural } from "../../plan/text.ts";
import { oneLine } from "./layout.ts";
import { failureText, straysText } from "./outcome.ts";
import { duration } from "./units.ts";

/** The refs that still hold work. Only landing takes one away. */
export function heldRefs({ kept }: Outcome): Set<string> {
	return new Set(kept.flatMap(({ ref, landed }) => (landed ? [] : ref)));
}

/** Something that befell one visit. `held` is the run's `heldRefs`, for telling it after the fact. */
export function incidentText({ event, at }: Logged, previous?: Logged, held?: Set<string>): string {
	switch (event.type) {
		case "retry_scheduled": {
			const wait = event.due > at ? `after ${duration(event.due - at)}` : "at once";
			return `an attempt failed, and is retried ${wait}: ${oneLine(failureText(event.failure), 240)}`;
		}
		case "visit_failed":
			return `failed${event.absorbed ? ", which the graph allows" : ""}: ${oneLine(failureText(event.failure), 400)}`;
		case "question_asked":
			return `asked: ${oneLine(event.question.prompt, 80)}`;
		case "question_answered": {
			const wait = previous ? ` after ${duration(Math.max(0, at - previous.at))}` : "";
			const comment = event.comment ? `, adding "${oneLine(event.comment, 200)}"` : "";
			return `answered${wait} by ${event.by}: ${oneLine(asText(event.value), 80)}${comment}`;
		}
		case "message_recorded":
			if (event.turn?.error === undefined) return "its conversation was compacted";
			return `a request to ${event.turn.model} failed: ${oneLine(event.turn.error, 160)}`;
		case "attempt_finished":
			if (event.exit) return exitText(event.exit);
			if ("output" in event && event.branch) return commitText(event.output as Commit);
			if ("output" in event && /:land\d*$/.test(event.visit)) return landingsText(event.output as Landing[]);
			return event.kept ? changesText(event.kept, held) : "did not finish";
		case "owner_lost":
			return "was in flight when the run's owner died";
		case "attempt_cancelled":
			return "was interrupted";
		case "attempt_resumed":
			return "went on from where it was";
		case "ledger_updated":
			return [
				...event.closed.map((id) => `closed ${id}`),
				...event.raised.map(({ id, text }) => `raised ${id}: ${oneLine(text, 160)}`),
			].join("\n");
		case "visit_cancelled":
			return "its graph had ended, so it ran on and nothing came of its result";
		case "visit_reopened":
			return "was reopened";
		default:
			return event.type;
	}
}

function changesText(kept: Kept, held: Set<string> | undefined): string {
	const { files, ref } = kept;
	const strays = straysText(kept).map((text) => `it ${text}`);
	const changes = `its changes to ${plural(files, "file")} ${held && !held.has(ref) ? "have landed" : `are kept on ${ref}`}`;
	return (files === 0 && strays.length > 0 ? strays : [changes, ...strays]).join("\n");
}

type Commit = { committed: boolean; sha?: string; branch: string };

function commitText({ committed, sha = "", branch }: Commit): string {
	return committed ? `committed ${sha.slice(0, 10)} on ${branch}` : `had nothing to commit on ${branch}`;
}

function landingsText(landings: Landing[]): string {
	const refusals = landings.filter(({ landed }) => !landed);
	const lines = refusals.map(
		({ copy, ref, refused = "" }) => `${copy} did not land, and stays on ${ref}: ${oneLine(refused, 240)}`,
	);
	return [`${landings.length - refusals.length} of ${landings.length} landed`, ...lines].join("\n");
}

const OUTPUT_LINES = 10;

function exitText({ code, signal, stdout, stderr }: Exit): string {
	const tails = Object.entries({ stdout, stderr }).flatMap(([name, text]) => {
		const lines = text.trim() === "" ? [] : text.trimEnd().split(/\r?\n/);
		const shown = lines.slice(-OUTPUT_LINES).map((line) => `  │ ${cutToBytes(stripVTControlCharacters(line), 200)}`);
		return shown.length > 0 ? [`${lines.length > shown.length ? "the end of its " : ""}${name}:`, ...shown] : [];
	});
	return [signal ? `was ended by ${signal}` : `exited with ${code}`, ...tails].join("\n");
}
