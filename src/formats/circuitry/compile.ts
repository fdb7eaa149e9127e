import { isError, type Lowered } from "../diagnostic.ts";
import { graphName } from "../recognise.ts";
import type { Report } from "../report.ts";
import type { Surroundings } from "../surroundings.ts";
import { keyOf } from "../tree.ts";
import { checkCycles, checkEndpoints, checkRequiredInputs, IF_FRAGMENT } from "./check.ts";
import { readFile } from "./file-shape.ts";
import { Linker } from "./links.ts";
import { descriptionOf, lowerPlan } from "./lower.ts";
import { withNames } from "./names.ts";

export function compileCircuitry(report: Report, surroundings: Surroundings): Lowered {
	const file = readFile(report);
	if (!file) return {};
	const linker = new Linker(report.source, surroundings);
	linker.gather(file, report);
	const resources = withNames(linker.resources);
	checkCycles(resources);
	checkRequiredInputs(resources, file);
	// With a file unread, these would blame the rest for what is only missing.
	if (linker.isWhole) {
		const mayBeFragment = !file.runtime && !file.validation;
		checkEndpoints(resources, mayBeFragment ? IF_FRAGMENT : "");
		if ([...resources.values()].every(({ type }) => type === "text")) {
			const message = `No resource is an agent, so there is nothing to run.${IF_FRAGMENT}`;
			report.add("NO_AGENT", keyOf(file.tree, "resources"), message);
		}
	}
	const diagnostics = linker.reports.flatMap((linked) => linked.diagnostics());
	const isSound = ![...report.diagnostics(), ...diagnostics].some(isError);
	const plan = isSound ? lowerPlan(graphName(report.source) ?? "graph", file, resources) : undefined;
	return { plan, description: descriptionOf(file), diagnostics };
}
