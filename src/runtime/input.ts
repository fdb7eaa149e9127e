import { inputFaults } from "../plan/inputs.ts";
import { faultIn, isObject, type Json } from "../plan/json.ts";
import type { Plan } from "../plan/plan.ts";
import { Refusal } from "../plan/refusal.ts";

/** The run's input, from the JSON and the free text that its launch gives. */
export function inputOf(plan: Plan, given: Json | undefined, text: string | undefined): Json {
	const { name, inputSchema } = plan;
	if (!inputSchema || plan.inputs) {
		const fields = given ?? {};
		if (!isObject(fields)) throw new Refusal("BAD_INPUT", 'The input must be a JSON object, such as {"task": "…"}.');
		return text === undefined ? fields : { ...fields, [textKeyOf(plan)]: text };
	}
	const isText = inputSchema.type === "string";
	if (text === undefined) return given ?? (isText ? "" : {});
	if (!isText) {
		throw new Refusal(
			"BAD_INPUT",
			`${name} takes JSON, not text. Give --input a value that fits ${JSON.stringify(inputSchema)}.`,
		);
	}
	if (given !== undefined)
		throw new Refusal("BAD_INPUT", `${name} takes one input. Give the text or --input, not both.`);
	return text;
}

/** Refuses an input that cannot enter a run, or has a key that the plan does not take. */
export function checkInput(plan: Plan, input: Json): void {
	const fault = faultIn(input);
	if (fault) throw new Refusal("BAD_INPUT", `The input cannot be used: ${fault}.`);
	const faults = plan.inputs ? inputFaults(plan.inputs, input) : [];
	if (faults.length > 0) throw badInput(plan, faults);
}

/** The key of the input that free text goes under. */
function textKeyOf(plan: Plan): string {
	if (!plan.inputs) return "task";
	if (plan.textInput !== undefined) return plan.textInput;
	const way =
		plan.inputs.length > 0 ? ` Name it, as in --input '${JSON.stringify({ [plan.inputs[0] as string]: "…" })}'.` : "";
	throw badInput(plan, [`It is not clear which input the text is for.${way}`]);
}

function badInput({ name, inputs = [] }: Plan, faults: string[]): Refusal {
	const offer = inputs.length > 0 ? `The inputs of ${name} are: ${inputs.join(", ")}.` : `${name} takes no input.`;
	return new Refusal("BAD_INPUT", [...faults, offer].join("\n"));
}
