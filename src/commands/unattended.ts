import type { RunStarted } from "../engine/events.ts";
import { Refusal } from "../plan/refusal.ts";
import { addressOfVisit, nodesOf } from "../plan/walk.ts";
import type { Front } from "./command.ts";
import { listed } from "./text/layout.ts";

/** Under `--unattended` nobody is asked anything, even where there is a terminal to ask on. */
export function frontFor({ unattended }: { unattended?: boolean }, front: Front): Front {
	return unattended ? { ...front, ask: undefined, confirm: undefined } : front;
}

/** Refuses now what would otherwise fail hours in. */
export function checkUnattended({ plan, script = {} }: Pick<RunStarted, "plan" | "script">): void {
	const scripted = new Set(Object.keys(script).map(addressOfVisit));
	const questions = nodesOf(plan).flatMap(({ address, node: { body } }) => {
		const needsPerson = body.kind === "question" && body.fallback === undefined && body.exit === undefined;
		return needsPerson && !scripted.has(address) ? address : [];
	});
	if (questions.length === 0) return;
	const problem = `${plan.name} cannot run unattended: ${listed(questions, 20)} ${questions.length > 1 ? "have" : "has"} no default answer.`;
	const way = "Without --unattended, the run waits at a question until it is answered.";
	throw new Refusal("unattended-ask", `${problem} ${way}`, [], { questions });
}
