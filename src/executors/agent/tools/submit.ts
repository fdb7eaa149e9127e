import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { isObject, type Json, type JsonObject, member } from "../../../plan/json.ts";
import { checkFor, pointerPath, type Schema } from "../../response/schema.ts";
import { placeOfResult, readSubmission, type Submitted, wrapperOf } from "../../response/submission.ts";

/** The tool only answers the model. The node's value is read from the recorded call, live and on a resume alike. */
export async function submitTool(response: Submitted): Promise<ToolDefinition> {
	const { tool, schema } = response;
	const wrapper = wrapperOf(response);
	const check = await checkFor(schema);
	return {
		name: tool,
		label: "submit",
		description: `Submit your final result ${placeOfResult(response)}. A valid result ends your work, so call this last.`,
		promptSnippet: "Submit your final result",
		parameters: parametersFor(schema, wrapper),
		// This runs ahead of Pi's own check, which would coerce values and knows none of the other candidates.
		prepareArguments(args) {
			const reading = readSubmission(args as JsonObject, response, check);
			if ("failure" in reading) throw new Error(`${reading.failure.message} Correct it and call ${tool} again.`);
			return wrapper === undefined ? args : { [wrapper]: reading.value };
		},
		execute: async () => ({ content: [{ type: "text", text: "Accepted." }], details: {}, terminate: true }),
	};
}

/** Providers refuse these at the top of a tool's parameters. A call is still checked against the whole schema. */
const NOT_AT_THE_TOP = ["anyOf", "oneOf", "allOf", "not", "if", "then", "else", "enum", "const"];

function parametersFor(schema: Schema, wrapper: string | undefined): JsonObject {
	if (wrapper === undefined) {
		const keywords = Object.entries(embedded(schema, "#") as JsonObject);
		return Object.fromEntries(keywords.filter(([keyword]) => !NOT_AT_THE_TOP.includes(keyword)));
	}
	return {
		type: "object",
		properties: { [wrapper]: embedded(schema, `#/properties/${wrapper}`) },
		required: [wrapper],
	};
}

const DEFINITIONS = ["$defs", "definitions"];
/** Keywords whose members are schemas under free names, and keywords that hold data rather than schemas. */
const BY_NAME = ["properties", "patternProperties", "dependentSchemas", "dependencies", ...DEFINITIONS];
const DATA = ["const", "enum", "default", "examples"];
/** Definitions that use one another can grow exponentially when they are written out. */
const MAX_INLINED = 200;

/**
 * The schema as it stands at `place` in the parameters. Pi sends some providers only the parameters' `properties`, so definitions cannot
 * go to the root, and not every provider follows references. They are written out, or where that cannot be done, they
 * point into `place`.
 */
function embedded(schema: Schema, place: string): Json {
	if (typeof schema === "boolean") return {};
	const { $schema, $id, ...root } = schema;
	let budget = MAX_INLINED;
	let referring = false;
	const rewrite = (node: Json, within: string[]): Json => {
		if (Array.isArray(node)) return node.map((item) => rewrite(item, within));
		if (!isObject(node)) return node;
		const result = mapValues(node, (value, key) => {
			if (DATA.includes(key)) return value;
			const named = BY_NAME.includes(key) && isObject(value);
			return named ? mapValues(value, (each) => rewrite(each, within)) : rewrite(value, within);
		});
		// OpenAI refuses an array that does not describe its items.
		if (result.type === "array") result.items ??= {};
		const { $ref: given, ...siblings } = result;
		if (typeof given !== "string") return result;
		const ref = typeof $id === "string" && given.startsWith($id) ? given.slice($id.length) || "#" : given;
		const isPointer = /^#(\/|$)/.test(ref);
		const target = isPointer && !within.includes(ref) && budget-- > 0 ? pointedAt(root, ref) : undefined;
		if (target === undefined) {
			referring = true;
			return isPointer ? { ...siblings, $ref: place + ref.slice(1) } : result;
		}
		const inlined = rewrite(target, [...within, ref]);
		const disjoint = isObject(inlined) && Object.keys(siblings).every((key) => !(key in inlined));
		return disjoint ? { ...inlined, ...siblings } : { ...siblings, allOf: [inlined, ...[siblings.allOf ?? []].flat()] };
	};
	const bare = Object.fromEntries(Object.entries(root).filter(([key]) => !DEFINITIONS.includes(key)));
	const whole = rewrite(bare, ["#"]);
	if (!referring) return whole;
	budget = 0;
	return rewrite(root, []);
}

function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
	return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

function pointedAt(root: Json, pointer: string): Json | undefined {
	let node: Json | undefined = root;
	for (const key of pointerPath(decodeURIComponent(pointer))) node = isObject(node) ? member(node, key) : undefined;
	return node;
}
