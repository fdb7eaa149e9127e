import type { Entry, Scope } from "../catalogue/graphs.ts";
import type { Source } from "../formats/diagnostic.ts";
import type { Plan } from "../plan/plan.ts";
import { Refusal } from "../plan/refusal.ts";
import type { Front } from "./command.ts";
import { diagnosticLine, verdictText } from "./text/diagnostics.ts";

export type CatalogueArgs = { scope?: string; yes?: boolean };
/** With `source`, that text is the graph, and `graph` is not looked up. */
export type GraphArgs = CatalogueArgs & { graph: string; source?: Source };

export function scopeOf({ scope = "both" }: CatalogueArgs): Scope {
	if (scope === "user" || scope === "project" || scope === "both") return scope;
	throw new Refusal("USAGE", `The scope is user, project or both, not "${scope}".`);
}

/** Refuses an invalid graph whole, with every fault. */
export function planOf({ name, compiled: { plan, diagnostics } }: Entry, { cwd }: Front): Plan {
	if (plan) return plan;
	const lines = [...diagnostics.map((each) => diagnosticLine(each, cwd)), verdictText(name, diagnostics)];
	throw new Refusal("INVALID_GRAPH", lines.join("\n"), [], { diagnostics });
}
