import { isObject, type JsonObject, valueAt } from "../../plan/json.ts";
import type { Limit, Plan, SequenceBlock } from "../../plan/plan.ts";
import { callee } from "../additions.ts";
import { nowhere, type Reader } from "../compile-with.ts";
import { Report } from "../report.ts";
import { type Draft, jsonOf, type Step, sequenceOf } from "./draft.ts";
import { prepared } from "./lambdas.ts";
import { type Functions, inside, type Lowering, placeOfName } from "./lowering.ts";
import { mistake } from "./mistakes.ts";
import type { GraphOptions, Schema } from "./options.ts";

/** What `graph(…)` and the steps after it give. */
export type Graph<Input = unknown, Output = unknown> = {
	/** For the type checker alone: it has no value. */
	readonly "~types": { input: Input; output: Output };
};

export type Built = { name: string; options: GraphOptions<Schema>; draft: Draft };

/** A graph is known by this key and not by its class, since the modules that it imports may have their own copy of the package. */
export const BUILT: unique symbol = Symbol.for("pi-graphlog.built");

const TASK_INPUT = { type: "object", properties: { task: { type: "string" } }, required: ["task"] };

export function builtOf(value: unknown): Built | undefined {
	return (value as { [BUILT]?: Built } | undefined)?.[BUILT];
}

export function readerOf(built: Built): Reader {
	return (report, surroundings) => {
		const plan = planOf(built, { address: "", defaults: {}, functions: {}, report, surroundings });
		return { plan, description: plan.description };
	};
}

/** Needs nothing that the graph names, which may be gone by the time that a run is resumed. */
export function functionsOf(built: Built): Functions {
	const [functions, report] = [{}, new Report({ path: "", text: "" })];
	planOf(built, { address: "", defaults: {}, functions, report, surroundings: nowhere() });
	return functions;
}

export function callStep(draft: Draft, id: string, graph: unknown, given: unknown): Step {
	const built = builtOf(graph);
	if (typeof graph !== "string" && (!built || built.draft.within.length > 0)) {
		throw mistake(id, "It calls a graph that graph(…) began, or the name of one.");
	}
	if (given === undefined) throw mistake(id, "It needs the input of the graph that it calls.");
	const input = prepared(draft, `${id}-input`, given);
	return {
		lower(lowering) {
			const { report, surroundings } = lowering;
			const name = graph as string;
			const body = built
				? { ...rootOf(built, inside(lowering, id)), limits: limitsOf(built) }
				: callee(name, placeOfName(name, lowering), undefined, report, surroundings, "CALL_GRAPH")?.body;
			return [...input.lower(lowering), { id, body: body ?? { kind: "set" }, input: input.value }];
		},
	};
}

function planOf(built: Built, lowering: Lowering): Plan {
	const { name, options, draft } = built;
	if (draft.steps.length === 0) lowering.report.add("EMPTY_GRAPH", 0, `${name} has no steps.`);
	const root = { id: name, body: rootOf(built, lowering) };
	const inputSchema = jsonOf<JsonObject>(options.input ?? TASK_INPUT);
	return {
		name,
		description: options.description,
		root,
		limits: limitsOf(built),
		inputSchema,
		...inputsOf(inputSchema),
	};
}

/** Free text goes to the one input that is text, or else to the one such that is required. */
function inputsOf({ properties, required, additionalProperties }: JsonObject): Pick<Plan, "inputs" | "textInput"> {
	if (!isObject(properties) || additionalProperties) return {};
	const inputs = Object.keys(properties);
	const texts = inputs.filter((key) => valueAt(properties, [key, "type"]) === "string");
	const [textInput, rival] =
		texts.length > 1 ? texts.filter((key) => Array.isArray(required) && required.includes(key)) : texts;
	return { inputs, textInput: rival === undefined ? textInput : undefined };
}

/** A callee has its caller's model and timeout where it sets none. */
function rootOf({ options, draft }: Built, lowering: Lowering): SequenceBlock {
	const { model = lowering.defaults.model, timeoutMs = lowering.defaults.timeoutMs } = options;
	return { ...sequenceOf(draft, { ...lowering, defaults: { model, timeoutMs } }), closed: true };
}

function limitsOf({ options }: Built): Limit[] {
	return [{ name: "maxCostUsd", of: "costUsd", max: options.maxCostUsd, code: "MAX_COST" }];
}
