import type { JsonObject } from "../plan/json.ts";
import { regexFault } from "./condition.ts";
import { quoted, type Report } from "./report.ts";
import { References } from "./schema-references.ts";
import { json, listOf, mapOf, misfit, oneOf, oneOrMore, refined, type Shape, scalar } from "./shape.ts";
import { keyOf, subjectOf, type Tree } from "./tree.ts";

// A schema is checked here and not by Ajv, which takes 100 ms to load and start, and gives one fault with no place.
// Whatever passes must compile there; a property test holds the two together.

const CODE = "RESPONSE_SCHEMA";

/** Checks a keyword's value. `schema` is the shape of any schema inside it. */
type Keyword = (tree: Tree, report: Report, schema: Shape<unknown>) => unknown;

const text = scalar<string>("a string", (value) => typeof value === "string", CODE);
const flag = scalar("true or false", (value) => typeof value === "boolean", CODE);
const number = scalar("a number", Number.isFinite, CODE);
const size = scalar("a whole number, 0 or more", (value) => Number.isInteger(value) && Number(value) >= 0, CODE);
const anything: Shape<true> = () => true;
const typeName = oneOf(["object", "array", "string", "number", "integer", "boolean", "null"], CODE);
const names = distinct(listOf(text, CODE));

function distinct(list: Shape<unknown>): Shape<unknown> {
	return refined(list, (_, { items = [], key }, report) => {
		const seen = new Set<string>();
		for (const item of items) {
			if (seen.size === seen.add(fingerprint(item)).size) report.add(CODE, item.at, `${quoted(key)} has this twice.`);
		}
		return true;
	});
}

function fingerprint({ members, items, value }: Tree): string {
	if (items) return `[${items.map(fingerprint)}]`;
	if (!members) return JSON.stringify(value);
	return `{${[...members].map(([key, member]) => JSON.stringify(key) + fingerprint(member)).sort()}}`;
}

function checkPattern(pattern: string, at: number, report: Report): true {
	const fault = regexFault(pattern, "u");
	if (fault) report.add(CODE, at, fault);
	return true;
}

function each(keywords: string, check: Keyword): [string, Keyword][] {
	return keywords.split(" ").map((keyword) => [keyword, check]);
}

const one: Keyword = (tree, report, schema) => schema(tree, report);
const several: Keyword = (tree, report, schema) => oneOrMore(schema, CODE)(tree, report);

function byName(check: Keyword): Keyword {
	return (tree, report, schema) => mapOf((member) => check(member, report, schema), CODE)(tree, report);
}

function listOr(list: Keyword, single: Keyword): Keyword {
	return (tree, report, schema) => (tree.items ? list : single)(tree, report, schema);
}

function matching(wanted: string, pattern: RegExp): Keyword {
	return scalar(wanted, (value) => typeof value === "string" && pattern.test(value), CODE);
}

const patterned: Keyword = (tree, report, schema) =>
	checkPattern(tree.key, keyOf(tree), report) && schema(tree, report);

/** Under a key that is no keyword, Ajv still takes an object that gives itself a name for a schema. */
const foreign: Keyword = (tree, report, schema) => {
	if (["$id", "$anchor", "$dynamicAnchor"].some((key) => tree.members?.has(key))) schema(tree, report);
	else for (const member of tree.members?.values() ?? []) foreign(member, report, schema);
};

/** The keywords that say what a value may be. */
export const CONSTRAINTS = new Map<string, Keyword>([
	["type", listOr(distinct(oneOrMore(typeName, CODE)), typeName)],
	["enum", distinct(oneOrMore(anything, CODE))],
	["const", anything],
	["required", names],
	["uniqueItems", flag],
	["multipleOf", scalar("a number above 0", (value) => Number.isFinite(value) && Number(value) > 0, CODE)],
	["pattern", refined(text, (pattern, { at }, report) => checkPattern(pattern, at, report))],
	["items", listOr(several, one)],
	["patternProperties", byName(patterned)],
	["dependencies", byName(listOr(names, one))],
	["dependentRequired", byName(names)],
	...each("format $ref", text),
	...each("minimum maximum exclusiveMinimum exclusiveMaximum", number),
	...each("minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties", size),
	...each("allOf anyOf oneOf prefixItems", several),
	...each("properties dependentSchemas", byName(one)),
	...each("not if then else contains propertyNames additionalProperties additionalItems", one),
	...each("unevaluatedProperties unevaluatedItems", one),
]);

const KEYWORDS = new Map<string, Keyword>([
	...CONSTRAINTS,
	["default", anything],
	["examples", listOf(anything, CODE)],
	["$id", matching("a URI", /^[^#\s]*(#[\w.-]*)?$/)],
	...each("$anchor $dynamicAnchor", matching("a name", /^[a-z_][\w.-]*$/i)),
	...each("title description $comment $schema contentMediaType contentEncoding", text),
	...each("readOnly writeOnly deprecated nullable", flag),
	...each("$defs definitions", byName(one)),
	...each("id $async", (tree, report) => report.add(CODE, keyOf(tree), `A schema cannot have ${quoted(tree.key)}.`)),
]);

export const responseSchema: Shape<JsonObject | boolean> = (root, report) => {
	const references = new References(root, report);
	const seen = new Set<Tree>();
	const visit = (tree: Tree, outer: string): true => {
		if (typeof tree.value === "boolean" || seen.size === seen.add(tree).size) return true;
		if (!tree.members) return misfit(tree, report, "a schema: an object, true or false", CODE) ?? true;
		const base = references.note(tree, outer);
		checkKeywords(tree, tree.members, report, (inner) => visit(inner, base));
		return true;
	};
	visit(root, "");
	references.follow(visit);
	return json(root, report) as JsonObject | boolean | undefined;
};

function checkKeywords(tree: Tree, members: Map<string, Tree>, report: Report, schema: Shape<unknown>): void {
	for (const [key, member] of members) {
		const check = KEYWORDS.get(key);
		(check ?? foreign)(member, report, schema);
		// Any other key is allowed and ignored, so only one that looks like a slip is worth a word.
		const hint = check || key.startsWith("x-") ? "" : report.suggest(key, KEYWORDS.keys());
		if (hint)
			report.add("UNKNOWN_SCHEMA_KEYWORD", keyOf(member), `${quoted(key)} is not a keyword, and is ignored.${hint}`);
	}
	if (![...members.keys()].some((key) => CONSTRAINTS.has(key))) {
		const advice = 'Give it a keyword such as "type", or write true to allow any value.';
		report.add(CODE, keyOf(tree), `${subjectOf(tree)} is a schema that checks nothing. ${advice}`);
	}
	const nullable = members.get("nullable");
	const type = members.get("type");
	const allowsNull = (type?.items ?? [type]).some((name) => name?.value === "null");
	if (nullable && (!type || (nullable.value === false && allowsNull))) {
		report.add(CODE, keyOf(nullable), '"nullable" needs a "type" beside it, and must agree with that.');
	}
}
