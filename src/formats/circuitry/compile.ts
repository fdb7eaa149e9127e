import type { Lowered } from "../diagnostic.ts";
import type { Report } from "../report.ts";

export function compileCircuitry(report: Report): Lowered {
	report.add("GRAPH_FILE", 0, "This format is not read yet.");
	return {};
}
