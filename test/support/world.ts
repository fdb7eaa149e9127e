import { createHash } from "node:crypto";
import { expect } from "vitest";

/** The world answers the same attempt in the same way, whenever it is asked. */
export function luck(...parts) {
	return createHash("sha256").update(parts.join()).digest().readUInt32BE();
}

/**
 * All that could happen next, each under a name that no crash changes. An agent takes two turns, and goes on from those
 * that it finds recorded. A command notes its start, and is then in doubt if it is cut short.
 */
function happenings(run, world) {
	const next = [];
	if (run.state.yielded) next.push(["", () => run.tell({ type: "run_continued" })]);
	for (const { id, form } of run.state.questions.values()) {
		// A doubt is settled as the command itself would have ended.
		next.push([id, () => run.answer(form === "select" ? "pass" : `answer ${id}`, id)]);
	}
	for (const { visit, work, timer } of run.effects) {
		if (timer) next.push([visit, () => run.fire(visit)]);
		if (!work) continue;
		const act = () => {
			if (work.kind === "command" && work.recorded.length > 0) run.finish(visit, "", { verdict: "pass" });
			else if (work.kind === "command") run.about(visit, { type: "message_recorded", role: "note", body: "started" });
			else if (work.kind === "git")
				run.finish(
					visit,
					work.input.map((copy) => ({ copy, landed: luck(world, copy) % 3 > 0 })),
				);
			else if (work.recorded?.length < 2) run.pay(visit, 0.25);
			else if (luck(world, visit, work.attempt) % 4 === 0) run.fail(visit);
			else run.finish(visit, `${visit} after ${work.history?.length ?? 0}`);
		};
		next.push([visit, act]);
	}
	for (const { path } of run.state.inFlight)
		if (!run.working.includes(path)) next.push([path, () => run.interrupt(path)]);
	// A crash ends what was cancelled at once, so the whole run does not linger over that either.
	const ending = next.filter(([name]) => run.state.visits.get(name)?.phase === "cancelled");
	return ending.length > 0 && !run.lingers ? ending : next;
}

/** `rank` orders the happenings by name. */
export function playOut(run, world, rank, meddle?) {
	while (run.state.status === "running" || run.state.status === "waiting") {
		const next = happenings(run, world).sort(([left], [right]) => rank(left, run) - rank(right, run));
		expect(next.length, "a run that has not ended has something to wait for").toBeGreaterThan(0);
		next[0][1]();
		meddle?.();
	}
	return run;
}

export const shuffled = (seed) => (name, run) => luck(seed, name, run.state.seq);
