import { RESERVED_KEYS } from "../../plan/json.ts";
import { coded } from "../recode.ts";
import { quoted, type Report } from "../report.ts";
import { misfit, needs, object, oneOf, type Shape, text } from "../shape.ts";
import { keyOf, placeOf, type Tree } from "../tree.ts";
import { distinctStrings, NAME, NAME_RULE } from "./keys.ts";
import { BOOLEAN, type Field, listType, NUMBER, QUESTION, STRING, type Type } from "./types.ts";

const CODE = "schema-invalid";
const LONG = "json-schema";
const NAMED = new Map([
	["string", STRING],
	["number", NUMBER],
	["boolean", BOOLEAN],
	["Question", QUESTION],
]);
const WANTED = 'a type: string, number, boolean, Question, "a | b", [T] or {field: T}';

/** A type in the short notation, any part of which may be `{json-schema: …}`. */
export const notation: Shape<Type> = coded(CODE, short);

function short(tree: Tree, report: Report): Type | undefined {
	if (typeof tree.value === "string") return word(tree.value, tree, report);
	if (tree.items) {
		const [only, ...more] = tree.items;
		if (!only || more.length > 0)
			return report.add(CODE, tree.at, "A list names one type, that of its items: [string].");
		const item = short(only, report);
		return item && listType(item);
	}
	if (!tree.members) return misfit(tree, report, WANTED);
	const schema = tree.members.get(LONG);
	if (schema && tree.members.size > 1)
		return report.add(CODE, keyOf(schema), `"${LONG}" takes no other key beside it.`);
	if (schema) return long(schema, report);
	return fieldsOf(tree, report, (member) => {
		const name = member.key.replace(/\?$/, "");
		const type = short(member, report);
		if (NAME.test(name)) return type && [name, { type, optional: name !== member.key }];
		return report.add(CODE, keyOf(member), `${quoted(name)} is not a field's name: use ${NAME_RULE}.`);
	});
}

function word(written: string, tree: Tree, report: Report): Type | undefined {
	if (!written.includes("|")) {
		return NAMED.get(written.trim()) ?? misfit(tree, report, WANTED, CODE, report.suggest(written, NAMED.keys()));
	}
	const values = written.split("|").map((value) => value.trim());
	if (!values.includes("") && new Set(values).size === values.length) return { kind: "enum", values };
	return report.add(CODE, tree.at, `The values of ${quoted(written)} must all differ, and none may be blank.`);
}

function fieldsOf(tree: Tree, report: Report, read: (member: Tree) => [string, Field] | undefined): Type | undefined {
	if (!tree.members?.size) return misfit(tree, report, "an object with at least one field");
	const fields = new Map<string, Field>();
	for (const member of tree.members.values()) {
		const [name = "", field] = read(member) ?? [];
		if (RESERVED_KEYS.has(name)) report.add(CODE, keyOf(member), `The name ${quoted(name)} is reserved.`);
		else if (fields.has(name)) report.add(CODE, keyOf(member), `The field ${quoted(name)} is given twice.`);
		else if (field) fields.set(name, field);
	}
	return fields.size === tree.members.size ? { kind: "object", fields } : undefined;
}

const part: Shape<Tree> = (tree) => tree;
const keywords = object(
	{},
	{
		type: oneOf(["string", "number", "boolean", "array", "object"]),
		properties: part,
		required: distinctStrings,
		items: part,
		enum: distinctStrings,
		description: text,
	},
);
const OWNERS = { properties: "object", required: "object", items: "array", enum: "string" };

function long(tree: Tree, report: Report): Type | undefined {
	const schema = keywords(tree, report);
	if (!schema || !(schema.enum || needs(tree, report, "type"))) return undefined;
	const { type: kind = "string", description, required = [] } = schema;
	for (const [key, owner] of Object.entries(OWNERS)) {
		if (key in schema && kind !== owner)
			report.add(CODE, keyOf(tree, key), `"${key}" goes only with the type ${owner}.`);
	}
	let type: Type | undefined;
	if (kind === "array") {
		const item = needs(tree, report, "items") && schema.items && long(schema.items, report);
		type = item ? listType(item) : undefined;
	} else if (kind === "object") {
		type = needs(tree, report, "properties")
			? properties(schema.properties as Tree, required, tree, report)
			: undefined;
	} else if (schema.enum?.length === 0) report.add(CODE, placeOf(tree, "enum"), '"enum" needs at least one value.');
	else type = schema.enum ? { kind: "enum", values: schema.enum } : { kind };
	return type && { ...type, description };
}

function properties(tree: Tree, required: string[], schema: Tree, report: Report): Type | undefined {
	const names = [...(tree.members?.keys() ?? [])];
	for (const [index, name] of required.entries()) {
		if (tree.members?.has(name)) continue;
		const message = `${quoted(name)} is not among the properties.${report.suggest(name, names)}`;
		report.add(CODE, placeOf(schema, "required", index), message);
	}
	const needed = new Set(required);
	return fieldsOf(tree, report, (member) => {
		const type = long(member, report);
		return type && [member.key, { type, optional: !needed.has(member.key) }];
	});
}
