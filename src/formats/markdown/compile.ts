import type { Json } from "../../plan/json.ts";
import type { Lowered } from "../diagnostic.ts";
import { Recoding } from "../recode.ts";
import { stemOf } from "../recognise.ts";
import { Report } from "../report.ts";
import { json } from "../shape.ts";
import type { Surroundings } from "../surroundings.ts";
import type { Tree } from "../tree.ts";
import { frontmatterOf, parseYaml } from "../yaml.ts";
import { checkNode } from "./check-node.ts";
import { checkState } from "./check-state.ts";
import { checkWays } from "./check-ways.ts";
import { SPELLINGS } from "./codes.ts";
import { fileShape } from "./file-shape.ts";
import { lowerGraph, lowerPlan } from "./lower.ts";

/** The plan can be run only if the report has no error. */
export function compileMarkdown(shared: Report, surroundings: Surroundings): Lowered {
	const report = new Recoding(shared, (code) => SPELLINGS[code] ?? code);
	const tree = parseFrontmatter(report);
	const file = tree && fileShape(tree, report);
	if (!file?.graph) return { description: file?.description };

	const specs = [...(file.graph.nodes?.values() ?? [])];
	for (const spec of specs) checkNode(spec, report);
	const graph = lowerGraph(file, specs, { report, surroundings, collapses: file.collapse === "on-back-edge" });
	checkWays({ file, specs, graph }, report);
	checkState({ file, specs, graph }, report);

	const plan = lowerPlan(stemOf(report.source.path), file, graph);
	return { plan, description: file.description, expanded: expandedOf(file.tree, file.graph.tree, report) };
}

/** The frontmatter with `graph` in long form, when it was written in shorthand. */
function expandedOf(frontmatter: Tree, long: Tree, { source }: Report): Json | undefined {
	if (frontmatter.members?.get("graph") === long) return undefined;
	// What is wrong with any part that matters has been reported by now.
	return json({ ...frontmatter, members: new Map(frontmatter.members).set("graph", long) }, new Report(source));
}

function parseFrontmatter(report: Report): Tree | undefined {
	const frontmatter = frontmatterOf(report.source.text);
	if (frontmatter) return parseYaml(report, { code: "E-SOURCE-SYNTAX", ...frontmatter });
	return report.add("E-SOURCE-SYNTAX", 0, 'A graph opens with YAML between two lines of "---", and one is missing.');
}
