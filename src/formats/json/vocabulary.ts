import type { Path } from "../../plan/json.ts";
import { ITEM } from "../additions.ts";
import type { Together } from "../checks/conflicts.ts";
import type { Reading } from "../checks/unwritten.ts";
import type { Code } from "../codes.ts";
import { quoted } from "../report.ts";
import { filled, idOrIds, isFilled, refined, type Shape, scalar, statePath, text } from "../shape.ts";
import type { Tree } from "../tree.ts";
import { readTemplate, type Template } from "./template.ts";

export const END_ID = "__end__";

/** The shapes of one file's names. They know its nodes, and note what the checks of the whole graph will need. */
export type Vocabulary = {
	isOld: boolean;
	readings: Reading[];
	steps: Together[];
	/** A path that is read, not written. */
	reading: Shape<Path>;
	/** The path of a `forEach`'s list, which is in the state even if it starts with `item`. */
	list: Shape<Path>;
	/** While `read` runs, a path that starts with `item` is not one of the state's. */
	withItem<T>(read: () => T): T;
	prompt: Shape<Template>;
	template: Shape<Template>;
	targets: Shape<string[]>;
	source(code: Code): Shape<string>;
	sources: Shape<string[]>;
};

const id = scalar<string>("a node's id", isFilled);

export function vocabularyOf(root: Tree): Vocabulary {
	const nodes = root.members?.get("nodes")?.members;
	const readings: Reading[] = [];
	const steps: Together[] = [];
	let hasItem = false;

	const note = (reading: Reading): void => {
		if (!hasItem || reading.path[0] !== ITEM) readings.push(reading);
	};
	const noted = (take: (reading: Reading) => void): Shape<Path> =>
		refined(statePath, (path, { at }) => {
			take({ path, at });
			return path;
		});
	const node = (code: Code, others: string[] = []): Shape<string> =>
		refined(id, (name, { at }, report) => {
			if (!nodes || nodes.has(name) || others.includes(name)) return name;
			const isEnd = others.includes(END_ID) && /^[_$]*end_*$/i.test(name);
			const hint = isEnd ? ` A branch ends at "${END_ID}".` : report.suggest(name, nodes.keys());
			report.add(code, at, `There is no node ${quoted(name)}.${hint}`);
			return name;
		});
	const templated = (shape: Shape<string>): Shape<Template> =>
		refined(shape, (source, tree, report) => {
			const template = readTemplate(source, tree, report);
			for (const reading of template.readings) note(reading);
			return template;
		});

	return {
		isOld: isOld(root),
		readings,
		steps,
		reading: noted(note),
		list: noted((reading) => readings.push(reading)),
		withItem(read) {
			hasItem = true;
			const value = read();
			hasItem = false;
			return value;
		},
		prompt: templated(filled),
		template: templated(text),
		targets: refined(idOrIds(node("UNKNOWN_TARGET", [END_ID])), (names, { at }) => {
			if (names.length > 1) steps.push({ ids: names, at });
			return names;
		}),
		source: node,
		sources: idOrIds(node("EDGE_SOURCE")),
	};
}

/** Both dialects say `schemaVersion: 2`. Only `routes` or a `maxTokens` limit gives the old one away. */
function isOld(root: Tree): boolean {
	const limited = [root, ...(root.members?.get("nodes")?.members?.values() ?? [])];
	return (
		root.members?.has("routes") || limited.some(({ members }) => members?.get("limits")?.members?.has("maxTokens"))
	);
}
