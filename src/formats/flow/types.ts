import type { JsonObject } from "../../plan/json.ts";

/**
 * `text` is prose, which has no fields and enters no condition. `unknown` fits everywhere: it is the type of what has
 * been refused already, and of what a graph in another format gives.
 */
export type Type = { description?: string } & (
	| { kind: "text" | "number" | "boolean" | "unknown" }
	/** A `free` string is an answer that a person may have typed. */
	| { kind: "string"; free?: true }
	| { kind: "enum"; values: string[] }
	| { kind: "list"; item: Type }
	/** A `record` tells how a node ended. */
	| { kind: "object"; fields: Map<string, Field>; record?: true }
);
export type Field = { type: Type; optional: boolean };

export const TEXT: Type = { kind: "text" };
export const STRING: Type = { kind: "string" };
export const NUMBER: Type = { kind: "number" };
export const BOOLEAN: Type = { kind: "boolean" };
export const UNKNOWN: Type = { kind: "unknown" };

export function enumOf(...values: string[]): Type {
	return { kind: "enum", values };
}

export function listType(item: Type): Type {
	return { kind: "list", item };
}

/** A name that ends in `?` is optional. */
export function objectOf(fields: Record<string, Type>): Type & { kind: "object" } {
	const entries = Object.entries(fields).map(([name, type]): [string, Field] => [
		name.replace(/\?$/, ""),
		{ type, optional: name.endsWith("?") },
	]);
	return { kind: "object", fields: new Map(entries) };
}

export const QUESTION: Type = objectOf({
	"header?": STRING,
	question: STRING,
	options: listType(objectOf({ label: STRING, "description?": STRING })),
});

export function sameType(left: Type, right: Type): boolean {
	if (left === right || left.kind === "unknown" || right.kind === "unknown") return true;
	if (left.kind === "list" && right.kind === "list") return sameType(left.item, right.item);
	if (left.kind === "enum" && right.kind === "enum") {
		return (
			left.values.length === right.values.length && shared(left.values, right.values).length === left.values.length
		);
	}
	if (left.kind !== "object" || right.kind !== "object") return left.kind === right.kind;
	return (
		left.fields.size === right.fields.size &&
		[...left.fields].every(([name, { type, optional }]) => {
			const other = right.fields.get(name);
			return other?.optional === optional && sameType(type, other.type);
		})
	);
}

export function shared(left: string[], right: string[]): string[] {
	const others = new Set(right);
	return left.filter((value) => others.has(value));
}

/** What can be read of a value that is of either type; `undefined` when nothing can. */
export function commonType(left: Type, right: Type): Type | undefined {
	if (left.kind === "unknown" || right.kind === "unknown") return UNKNOWN;
	if (left.kind === "list" && right.kind === "list") {
		const item = commonType(left.item, right.item);
		return item && listType(item);
	}
	if (left.kind !== "object" || right.kind !== "object") {
		return left.kind !== "text" && sameType(left, right) ? { ...left, ...right } : undefined;
	}
	const fields = new Map<string, Field>();
	for (const [name, field] of left.fields) {
		const other = right.fields.get(name);
		const type = other && commonType(field.type, other.type);
		if (type) fields.set(name, { type, optional: field.optional || other.optional });
	}
	return fields.size > 0 ? { kind: "object", fields } : undefined;
}

/** In the notation of the file, with what lies deep left out. */
export function typeText(type: Type, depth = 3): string {
	if (type.kind === "enum") return type.values.join(" | ");
	if (type.kind === "list") return `[${typeText(type.item, depth)}]`;
	if (type.kind !== "object") return type.kind;
	if (depth === 0) return "{…}";
	const fields = [...type.fields].map(
		([name, field]) => `${name}${field.optional ? "?" : ""}: ${typeText(field.type, depth - 1)}`,
	);
	return `{${fields.join(", ")}}`;
}

export function schemaOf(type: Type): JsonObject {
	const described: JsonObject = type.description === undefined ? {} : { description: type.description };
	if (type.kind === "enum") return { type: "string", enum: type.values, ...described };
	if (type.kind === "list") return { type: "array", items: schemaOf(type.item), ...described };
	if (type.kind !== "object") return { type: type.kind, ...described };
	const fields = [...type.fields];
	return {
		type: "object",
		properties: Object.fromEntries(fields.map(([name, field]) => [name, schemaOf(field.type)])),
		required: fields.filter(([, { optional }]) => !optional).map(([name]) => name),
		additionalProperties: false,
		...described,
	};
}
