import { artifactOf } from "./artifact.ts";
import { outputOf, verdictOf } from "./blocks/output.ts";
import { capture } from "./channel.ts";
import type { Draft } from "./draft.ts";
import { evaluate } from "./evaluate.ts";
import type { Decision, Failure, Said } from "./events.ts";
import { enterVerdict } from "./ledger.ts";
import { render } from "./prompt.ts";
import { hasEnded, read, type Visit } from "./state.ts";
import { stage, writeFailure } from "./writes.ts";

/** Ends a visit well and stages its writes. `said` is what an agent's channel is to keep. */
export function succeed(draft: Draft, visit: Visit, said: Said[] = []): void {
	const { body, writes = [], artifact, verdict: rule, output: reshape } = visit.node;
	// A block's output is worked out here only if something reads it before `evolve` does.
	const isRead = visit.children && (writes.length > 0 || artifact || rule || reshape || body.kind === "fan");
	let ended = isRead ? { ...visit, output: outputOf(visit), verdict: verdictOf(visit) } : visit;
	const failure = writeFailure(ended, writes);
	if (failure) {
		fail(draft, visit, failure);
		return;
	}
	const judged = body.kind === "agent" && body.judges ? enterVerdict(draft, visit, body.judges) : undefined;
	const output = reshape ? evaluate(reshape, (ref) => read(ended, ref, "keep")) : judged;
	if (output !== undefined) ended = { ...ended, output };
	const verdict = rule ? render(rule, ended) : ended.verdict;
	if (artifact) {
		draft.emit(artifactOf(ended.output ?? null, artifact, visit.path, draft.state));
		ended = visit;
	}
	const staged = stage(ended, writes);
	if (body.kind === "agent" && body.channel) {
		staged.push(...capture(body.channel, visit, { said, prompt: () => render(body.prompt, visit), at: draft.at }));
	}
	const event: Decision = { type: "visit_succeeded", visit: visit.path };
	if (output !== undefined && !artifact) event.output = output;
	if (verdict !== visit.verdict) event.verdict = verdict;
	if (staged.length > 0) event.writes = staged;
	draft.emit(event);
	draft.wake(visit.parent);
}

/** A failed attempt is retried while attempts remain; after that the node's error policy decides. */
export function fail(draft: Draft, visit: Visit, failure: Failure): void {
	const { retry, onError } = visit.node;
	const attempts = (visit.attempt?.number ?? 1) - visit.forgiven;
	if (failure.retryable && retry && attempts < retry.attempts) {
		const backoff = retry.backoffMs && Math.round(retry.backoffMs * retry.multiplier ** (attempts - 1));
		const due = Math.min(draft.at + backoff, LAST_DATE);
		draft.emit({ type: "retry_scheduled", visit: visit.path, due, failure });
	} else if (onError && !failure.fatal) {
		// A block can fail with questions open. Once that is absorbed, no resume will come back to them.
		cancelWithin(draft, visit);
		const error = { message: failure.message, code: failure.code, retryable: failure.retryable ?? false, attempts };
		draft.emit({ type: "visit_failed", visit: visit.path, failure, absorbed: stage(visit, onError.writes, error) });
	} else {
		draft.emit({ type: "visit_failed", visit: visit.path, failure });
	}
	draft.wake(visit.parent);
}

/** Cancels every open visit inside a block. */
export function cancelWithin(draft: Draft, block: Visit, mercy?: "spare commands"): void {
	for (const child of block.children?.all ?? []) cancel(draft, child, mercy);
}

export function cancel(draft: Draft, visit: Visit, mercy?: "spare commands"): void {
	cancelWithin(draft, visit, mercy);
	if (hasEnded(visit)) return;
	const spared = mercy && visit.node.body.kind === "command" && visit.phase === "running" ? true : undefined;
	draft.emit({ type: "visit_cancelled", visit: visit.path, spared });
}

/** The latest time that a `Date` can hold. */
const LAST_DATE = 8.64e15;
