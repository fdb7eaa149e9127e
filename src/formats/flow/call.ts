import type { Plan } from "../../plan/plan.ts";
import { addressOf } from "../../plan/walk.ts";
import { calledBody, calledInput } from "../additions.ts";
import { quoted, type Report, whyBroken } from "../report.ts";
import type { Surroundings } from "../surroundings.ts";
import { REFUSED, type Site, type Work } from "./context.ts";
import { KeyReport } from "./keys.ts";
import type { Spec } from "./outline.ts";
import type { Signature } from "./signature.ts";
import { sameType, typeText } from "./types.ts";

/** A graph in another format has no `signature`. */
export type Callee = { plan: Plan; signature?: Signature };

export function calleeOf(spec: Spec, surroundings: Surroundings, outer: Report): Callee | undefined {
	const name = spec.values.flow;
	if (name === undefined) return undefined;
	const report = new KeyReport(outer, spec, "flow");
	const lookup = surroundings.graph(name);
	if (lookup.cycle) return report.here("call-cycle", `A flow cannot call itself: ${lookup.cycle}.`);
	if ("fault" in lookup) return report.here("broken-flow", lookup.fault);
	if ("known" in lookup)
		return report.here("unknown-flow", `There is no flow ${quoted(name)}.${report.suggest(name, lookup.known)}`);
	const { plan, signature, diagnostics } = lookup.found;
	if (!plan) return report.here("broken-flow", `${quoted(name)} is broken: ${whyBroken(diagnostics)}`);
	const lack = plan.policy?.lacks;
	if (lack) report.here("check-script-missing", lack.message);
	return { plan, signature };
}

export function callWork(site: Site): Work {
	const { spec, context } = site;
	const given = spec.values.input === undefined ? undefined : site.source("input", "a value", () => true);
	const callee = context.callees.get(spec);
	if (!callee || !given) return REFUSED;
	const { plan, signature } = callee;
	if (signature && signature.input.kind !== "string" && !sameType(signature.input, given.type)) {
		const message = `${quoted(plan.name)} takes ${typeText(signature.input)}, and this is ${typeText(given.type)}.`;
		site.key("input").here("flow-input-mismatch", message);
	}
	for (const setting of ["model", "timeout"] as const) {
		for (const address of signature?.inheritors[setting] ?? [])
			context.inheritors[setting].push(addressOf(spec.address, address));
	}
	// A copy, since this flow's defaults are about to be written into it.
	return { body: structuredClone(calledBody(plan)), input: calledInput(plan, given.expr) };
}
