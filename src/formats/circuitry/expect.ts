import { type JsonObject, RESERVED_KEYS } from "../../plan/json.ts";
import { listed, quoted } from "../report.ts";
import { mapOf, misfit, refined, type Shape } from "../shape.ts";
import { keyOf, type Tree } from "../tree.ts";

const TYPES = new Map([
	["str", "string"],
	["int", "integer"],
	["float", "number"],
	["number", "number"],
	["bool", "boolean"],
	["list", "array"],
	["dict", "object"],
]);

/** A field can be called `type` too, so only `list` or `dict`, with nothing beside it but `items`, makes a descriptor. */
function isDescriptor({ members }: Tree): boolean {
	const type = members?.get("type")?.value;
	return (type === "list" || type === "dict") && members?.size === (members?.has("items") ? 2 : 1);
}

const named: Shape<JsonObject> = (tree, report) => {
	const word = String(tree.value);
	const type = TYPES.get(word);
	if (type) return { type };
	const meant = [...TYPES].find(([, type]) => type === word)?.[0];
	const hint = typeof tree.value === "string" ? report.suggest(meant ?? word, TYPES.keys()) : "";
	const wanted = listed([...TYPES.keys(), "{type: list, items: …}", "a map of fields"], "or");
	return misfit(tree, report, wanted, "EXPECT_SHAPE", hint);
};

const fields: Shape<JsonObject> = refined(
	mapOf((member, report) =>
		RESERVED_KEYS.has(member.key)
			? report.add("EXPECT_SHAPE", keyOf(member), `No output may have a field called ${quoted(member.key)}. Rename it.`)
			: anyShape(member, report),
	),
	(members) => ({ type: "object", properties: Object.fromEntries(members), required: [...members.keys()] }),
);

const anyShape: Shape<JsonObject> = (tree, report) => {
	if (!tree.members) return named(tree, report);
	if (!isDescriptor(tree)) return fields(tree, report);
	const [isList, items] = [tree.members.get("type")?.value === "list", tree.members.get("items")];
	const each = items && anyShape(items, report);
	return { type: isList ? "array" : "object", ...(each && { [isList ? "items" : "additionalProperties"]: each }) };
};

/** Reads `expect` as a JSON Schema in which every field is required and others are tolerated. */
export const expectShape: Shape<JsonObject> = (tree, report) =>
	tree.members ? anyShape(tree, report) : misfit(tree, report, "a map of fields, such as {ok: bool}", "EXPECT_SHAPE");
