import { quoted, type Report } from "../report.ts";
import { filled, misfit, needs, oneOf, refined, type Shape, someFields, someOf, text, type ValueOf } from "../shape.ts";
import { keyOf, partOf, subjectOf, type Tree } from "../tree.ts";
import { parseYaml } from "../yaml.ts";
import { expectShape } from "./expect.ts";

const TYPES = ["text", "agent", "tool"] as const;
export const INPUTS_RULE = "require-executable-inputs";
const RULES = ["no-self-loops", "no-unknown-edge-endpoints", "no-cycles", INPUTS_RULE];
const FORBIDDEN = ["nodes", "edges", "agents", "inputs"];

/** Text from the file, with its offset. */
export type Mention = { name: string; at: number };

/** An object in which an unknown key earns only a warning, and a key without a value counts as absent. */
function lenient<F extends Record<string, Shape<unknown>>>(fields: F): ReturnType<typeof someFields<F>> {
	const strict = someFields(fields);
	return (tree, report) => {
		const known = [...(tree.members ?? [])].filter(([key, member]) => {
			if (Object.hasOwn(fields, key)) return member.value !== null;
			const hint = report.suggest(key, Object.keys(fields));
			const message = `${subjectOf(tree)} takes no ${quoted(key)}, so it is ignored.${hint}`;
			return report.add("IGNORED_KEY", keyOf(member), message);
		});
		return strict({ ...tree, members: tree.members && new Map(known) }, report);
	};
}

const mention: Shape<Mention> = refined(filled, (name, { at }) => ({ name, at }));

/** An id such as `1` is a key like any other where it is defined, and a number where it is used. */
const inputId: Shape<Mention> = (tree, report) => {
	const { value, at, end } = tree;
	if (value === undefined || value === null) return misfit(tree, report, "the id of a resource");
	return { name: typeof value === "string" ? value : report.source.text.slice(at, end), at };
};

const textResource = lenient({ type: text, label: text, value: text });
const agentResource = lenient({
	type: text,
	label: text,
	inputs: someOf(inputId),
	identity: text,
	instructions: text,
	model: filled,
	tools: someOf(filled),
	skills: someOf(filled),
	expect: expectShape,
});

export type TextSpec = Omit<ValueOf<typeof textResource>, "type"> & { type: "text" };
export type AgentSpec = Omit<ValueOf<typeof agentResource>, "type"> & { type: "agent" };
/** One that cannot be read still holds its id, so that those who use it are not blamed. */
export type ResourceSpec = TextSpec | AgentSpec | { type: "unread"; tree: Tree };

function resourceOf(tree: Tree, report: Report): ResourceSpec {
	if (!tree.members) misfit(tree, report, 'an object with a "type"', "RESOURCE_TYPE");
	const isTyped = tree.members && needs(tree, report, "type", "RESOURCE_TYPE");
	const type = isTyped && oneOf(TYPES, "RESOURCE_TYPE")(partOf(tree, "type"), report);
	if (type === "text") return { ...textResource(tree, report), type, tree };
	if (type === "agent") return { ...agentResource(tree, report), type, tree };
	if (type === "tool") {
		const message = `${quoted(tree.key)} is a tool resource, which is not supported. List the tool in an agent's "tools".`;
		report.add("UNSUPPORTED_RESOURCE", partOf(tree, "type").at, message);
	}
	return { type: "unread", tree };
}

const resources: Shape<ResourceSpec[]> = (tree, report) =>
	tree.members
		? [...tree.members.values()].map((member) => resourceOf(member, report))
		: misfit(tree, report, "a map from ids to resources");

const ruleName: Shape<string> = refined(text, (name, { at }, report) => {
	if (RULES.includes(name)) return name;
	const hint = report.suggest(name, RULES);
	return report.add("UNKNOWN_RULE", at, `There is no rule ${quoted(name)}, so it is not checked.${hint}`);
});

const ruleWithOptions = lenient({ rule: ruleName, executableKinds: someOf(oneOf(TYPES)) });

const rule: Shape<{ rule?: string; executableKinds?: string[] }> = (tree, report) => {
	if (!tree.members) return { rule: ruleName(tree, report) };
	return needs(tree, report, "rule") ? ruleWithOptions(tree, report) : undefined;
};

const provider: Shape<string> = refined(text, (name, { at }, report) => {
	if (name === "pi") return name;
	const message = `The agents run in Pi, so the provider ${quoted(name)} is ignored. A model is chosen as "vendor/model".`;
	return report.add("RUNTIME_PROVIDER", at, message);
});

const fileShape = lenient({
	$schema: text,
	circuitry: () => true,
	title: text,
	description: text,
	runtime: lenient({ provider, model: filled }),
	links: someOf(mention),
	validation: lenient({ rules: someOf(rule) }),
	resources,
});

export type FileSpec = ValueOf<typeof fileShape>;

/** Reads one file by itself. A file of another version is not read further, since every key might then be a fault. */
export function readFile(report: Report): FileSpec | undefined {
	const tree = parseYaml(report, { code: "GRAPH_FILE" });
	if (!tree) return undefined;
	const version = tree.members?.get("circuitry");
	if (!version) return report.add("SCHEMA_VERSION", tree.at, 'A Circuitry file begins with circuitry: "0.2".');
	if (!/^0\.2(\.\d\d?)?$/.test(String(version.value))) {
		return misfit(
			version,
			report,
			'a version from "0.2" to "0.2.99"',
			"SCHEMA_VERSION",
			" Later ones are another format.",
		);
	}
	const members = new Map(tree.members);
	for (const key of FORBIDDEN.filter((key) => members.delete(key))) {
		const message = `A Circuitry file takes no ${quoted(key)}. Define everything under "resources"; an agent's "inputs" make the edges.`;
		report.add("FORBIDDEN_KEY", keyOf(tree, key), message);
	}
	return fileShape({ ...tree, members }, report);
}
