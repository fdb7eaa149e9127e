import type { Plan } from "../../plan/plan.ts";
import { nodesOf } from "../../plan/walk.ts";
import type { Lowered } from "../diagnostic.ts";
import { Recoding } from "../recode.ts";
import { stemOf } from "../recognise.ts";
import { quoted, type Report } from "../report.ts";
import { filled } from "../shape.ts";
import type { Surroundings } from "../surroundings.ts";
import { frontmatterOf, parseYaml } from "../yaml.ts";
import { Addresses } from "./addresses.ts";
import { calleeOf } from "./call.ts";
import { castOf } from "./cast.ts";
import { SPELLINGS } from "./codes.ts";
import type { Context } from "./context.ts";
import {
	duration,
	KeyReport,
	type Owner,
	readKeys,
	refuseKey,
	requireKeys,
	unknownKeyText,
	type Values,
} from "./keys.ts";
import { lowerNodes } from "./lower.ts";
import { notation } from "./notation.ts";
import { Outline } from "./outline.ts";
import { lastOf } from "./outputs.ts";
import { readSections } from "./sections.ts";
import type { Signature } from "./signature.ts";
import { schemaOf, UNKNOWN } from "./types.ts";

const HEAD = { name: filled, description: filled, input: notation, model: filled, timeout: duration };
const REQUIRED = ["name", "description", "input", "nodes"];
const KEYS = [...REQUIRED, "model", "timeout"];

type Head = Values<typeof HEAD>;

/** The plan can be run only if the report has no error. */
export function compileFlow(shared: Report, surroundings: Surroundings): Lowered {
	const report = new Recoding(shared, (code) => SPELLINGS[code] ?? code);
	const flow = parseFlow(report);
	if (!flow) return {};
	const head = readHead(flow, report);
	const { input = UNKNOWN } = head;
	const outline = new Outline(flow, report);
	const callees = new Map(outline.all.map((spec) => [spec, calleeOf(spec, surroundings, report)]));
	const context: Context = {
		report,
		surroundings,
		callees,
		addresses: new Addresses(outline, input, (call) => callees.get(call)?.signature?.output ?? UNKNOWN),
		sections: readSections(flow.bodyAt, outline, report),
		cast: castOf(outline.all, surroundings, report),
		sharers: new Map(),
		inheritors: { model: [], timeout: [] },
		lacks: [],
	};
	const nodes = lowerNodes(outline.root, context);
	const description = head.description?.trim().replace(/\s+/g, " ");
	const lacks =
		context.lacks.length > 0 ? { code: "check-script-missing", message: context.lacks.join("\n") } : undefined;
	const plan: Plan = {
		name: stemOf(report.source.path),
		description,
		root: { id: "", body: { kind: "sequence", nodes, closed: true } },
		limits: [{ name: "maxCostUsd", of: "costUsd", code: "MAX_COST" }],
		policy: { headless: true, headlessMutations: true, confirmProjectFile: false, confirmMutations: false, lacks },
		inputSchema: schemaOf(input),
	};
	const inheritors = handDown(head, plan, context.inheritors);
	return { plan, description, signature: { input, output: lastOf(outline.root, context.addresses), inheritors } };
}

function parseFlow(report: Report): (Owner & { bodyAt: number }) | undefined {
	const { text } = report.source;
	const frontmatter = frontmatterOf(text);
	const tree = frontmatter && parseYaml(report, { code: "yaml-syntax", ...frontmatter });
	if (report.has(["yaml-syntax"])) return undefined;
	if (frontmatter && tree?.members) return { address: "", tree, bodyAt: text.length - frontmatter.body.length };
	return report.add("not-a-flow", 0, `A flow opens with ${REQUIRED.join(", ")} as YAML between two lines of "---".`);
}

function readHead(flow: Owner, report: Report): Head {
	for (const key of flow.tree.members?.keys() ?? []) {
		if (!KEYS.includes(key)) refuseKey(flow, key, "unknown-key", unknownKeyText("A flow", key, KEYS, report), report);
	}
	requireKeys(flow, REQUIRED, "A flow", report);
	const head = readKeys(flow, HEAD, KEYS, report);
	const { path } = report.source;
	const [stem, named] = [stemOf(path), new KeyReport(report, flow, "name")];
	if (stem === "resume") named.here("reserved-name", '"/run resume" continues a run, so no flow can have this name.');
	else if (head.name !== undefined && head.name !== stem) {
		named.here("name-mismatch", `The name must be the file's, ${quoted(stem)}, not ${quoted(head.name)}.`);
	}
	return head;
}

/** Gives the flow's defaults to the agents that take them, in callees too. What it does not set is left to its callers. */
function handDown({ model, timeout }: Head, plan: Plan, inheritors: Signature["inheritors"]): Signature["inheritors"] {
	const [modelled, timed] = [new Set(inheritors.model), new Set(inheritors.timeout)];
	for (const { address, node } of nodesOf(plan)) {
		if (node.body.kind !== "agent") continue;
		if (model !== undefined && modelled.has(address)) node.body.model = model;
		if (timeout !== undefined && timed.has(address)) node.timeoutMs = timeout;
	}
	return {
		model: model === undefined ? inheritors.model : [],
		timeout: timeout === undefined ? inheritors.timeout : [],
	};
}
