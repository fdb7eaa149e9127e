import { type Expr, literal } from "../../plan/expr.ts";
import { RESERVED_KEYS } from "../../plan/json.ts";
import type { Write } from "../../plan/plan.ts";
import { THINKING } from "../../plan/task.ts";
import { forEachShape } from "../additions.ts";
import { quoted } from "../report.ts";
import { responseSchema } from "../response-schema.ts";
import {
	atLeast,
	count,
	filled,
	flag,
	isFilled,
	json,
	listOf,
	misfit,
	needs,
	object,
	oneOf,
	oneOrMore,
	refined,
	type Shape,
	scalar,
	statePath,
	text,
	type ValueOf,
} from "../shape.ts";
import { keyOf, type Scalar } from "../tree.ts";
import { END_ID, type Vocabulary } from "./vocabulary.ts";

export type AgentSpec = ValueOf<ReturnType<typeof agentShape>>;
export type HumanSpec = ValueOf<ReturnType<typeof humanShape>>;
export type CallSpec = ValueOf<ReturnType<typeof callShape>>;
export type NodeSpec = AgentSpec | HumanSpec | CallSpec | ValueOf<ReturnType<typeof setShape>>;

/** The keys of `context` that only a shared one takes. */
export const SHARED_FIELDS = {
	messagesPath: statePath,
	capture: oneOf(["none", "compact", "assistant-only", "full"]),
	maxMessages: count,
	maxPromptBytes: count,
	maxMessageBytes: count,
	maxStoredMessages: count,
};

const threadKey = scalar<string>(
	"a name of 1 to 128 characters that is not reserved and has no control characters",
	(key: Scalar) =>
		typeof key === "string" && isFilled(key) && /^\P{Cc}{1,128}$/u.test(key) && !RESERVED_KEYS.has(key.trim()),
	"THREAD_KEY",
);

const context = object({}, { mode: oneOf(["isolated", "thread", "shared"]), threadKey, ...SHARED_FIELDS });

const response = object(
	{},
	{
		format: oneOf(["text", "json"]),
		schema: responseSchema,
		maxBytes: count,
		storeOutput: flag,
		storage: oneOf(["state", "artifact"]),
		mediaType: scalar<string>('a media type such as "text/markdown"', isFilled, "RESPONSE_MEDIA_TYPE"),
		previewBytes: count,
	},
);

const retry = object({}, { maxAttempts: count, backoffMs: atLeast(0), backoffMultiplier: atLeast(1) });

const limits = object(
	{},
	{ timeoutMs: count, maxTurns: count, maxCostUsd: atLeast(0), maxTokens: count, maxPromptBytes: count },
);

const nodeType = oneOf(["agent", "set", "human", "call"], "NODE_TYPE");

export function nodeShape(words: Vocabulary): Shape<NodeSpec> {
	const shapes = { agent: agentShape(words), set: setShape(words), human: humanShape(words), call: callShape(words) };
	return (tree, report) => {
		const id = tree.key;
		if (id === END_ID || RESERVED_KEYS.has(id) || !isFilled(id)) {
			report.add(
				"NODE_ID",
				keyOf(tree),
				`${quoted(id)} is ${isFilled(id) ? "reserved" : "blank"}, and cannot be a node's id.`,
			);
		}
		if (!tree.members) return misfit(tree, report, "a node, which is an object");
		const given = needs(tree, report, "type", "NODE_TYPE") ? tree.members.get("type") : undefined;
		const type = given && nodeType(given, report);
		if (!type) return undefined;
		const read = (): NodeSpec | undefined => shapes[type](tree, report);
		return tree.members.has("forEach") ? words.withItem(read) : read();
	};
}

function commonFields({ reading, list, targets }: Vocabulary) {
	const onError = refined(
		object({}, { strategy: oneOf(["fail", "continue", "route"]), to: targets, output: statePath }),
		(policy, tree, report) => {
			if ((policy.strategy === "route") === (policy.to !== undefined)) return policy;
			const message = policy.to ? '"to" needs the strategy "route".' : 'The strategy "route" needs a "to".';
			return report.add("ERROR_ROUTE", keyOf(tree, policy.to ? "to" : "strategy"), message);
		},
	);
	return {
		description: text,
		reads: listOf(reading),
		output: statePath,
		retry,
		onError,
		limits,
		idempotent: flag,
		forEach: forEachShape(list),
	};
}

function agentShape(words: Vocabulary) {
	return object(
		{ type: oneOf(["agent"]), prompt: words.prompt },
		{
			systemPrompt: words.template,
			purpose: oneOf(["reviewer"]),
			model: filled,
			thinking: oneOf(THINKING),
			tools: listOf(filled),
			loadExtensions: flag,
			loadSkills: flag,
			loadPromptTemplates: flag,
			includeContextFiles: flag,
			readOnly: flag,
			cwd: text,
			context,
			response,
			...commonFields(words),
		},
	);
}

function humanShape(words: Vocabulary) {
	return object(
		{ type: oneOf(["human"]), prompt: words.prompt },
		{ kind: oneOf(["input", "confirm", "select"]), options: listOf(text), pause: flag, ...commonFields(words) },
	);
}

/** A call has no attempts of its own to retry or to time: the callee's nodes and limits see to that. */
function callShape(words: Vocabulary) {
	const { description, output, onError, forEach } = commonFields(words);
	return object(
		{ type: oneOf(["call"]), graph: filled },
		{ input: words.reading, description, output, onError, forEach },
	);
}

function setShape(words: Vocabulary) {
	return object({ type: oneOf(["set"]), assign: oneOrMore(assignmentShape(words)) }, commonFields(words));
}

function assignmentShape({ template, reading }: Vocabulary): Shape<Write> {
	const fields = {
		mode: oneOf(["reduce", "overwrite", "unset"]),
		value: refined(json, literal),
		template: refined(template, ({ expr }) => expr),
		from: refined(reading, (path): Expr => ({ ref: { of: "state", path, required: true } })),
	};
	return refined(object({ path: statePath }, fields), ({ path, mode = "reduce", ...given }, tree, report) => {
		const [value, second] = [given.value, given.template, given.from].filter((source) => source !== undefined);
		if (mode === "unset" && !value) return { path, mode };
		if (mode !== "unset" && value && !second) return { path, mode, value };
		const rule = mode === "unset" ? "An unset takes none" : "An assignment takes exactly one";
		return report.add("SET_ASSIGNMENT_SOURCE", tree.at, `${rule} of "value", "template" and "from".`);
	});
}
