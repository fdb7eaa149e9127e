import { literal } from "../../src/plan/expr.ts";

export const NOTHING = { extensions: false, skills: false, promptTemplates: false, contextFiles: false };

export const TEXT = { as: "text", maxBytes: 65536 };

export const VERDICT = {
	type: "object",
	properties: { approved: { type: "boolean" } },
	required: ["approved"],
	additionalProperties: false,
};

export function submitting(schema = VERDICT) {
	return { as: "schema", schema, tool: "submit", reminders: 2, maxBytes: 65536 };
}

export function agent(fields = {}) {
	return { kind: "agent", prompt: literal("Go"), tools: [], loads: NOTHING, response: TEXT, caps: {}, ...fields };
}

export function passed(output) {
	return { output, verdict: "pass" };
}

export function planOf(tasks) {
	const nodes = Object.entries(tasks).map(([id, body]) => ({ id, body }));
	const graph = { kind: "graph", pace: "lockstep", state: { initial: {}, reducers: {} }, result: literal(null) };
	const body = { ...graph, entry: [nodes[0].id], nodes, edges: [], routes: [], joins: [] };
	return { name: "test", root: { id: "test", body } };
}

/** An attempt whose log is the list `messages`. `onRecord` and `onTurn` may cancel it, or throw as a failed write. */
export function attemptOf(task, { onRecord, onTurn, ...fields } = {}) {
	const control = new AbortController();
	const cancel = () => control.abort();
	const attempt = {
		runId: "run",
		visit: "a#1",
		node: "a",
		attempt: 1,
		ordinal: 1,
		signal: control.signal,
		task,
		prompt: { prompt: "Go" },
		history: [],
		copies: [],
		recorded: [],
		messages: [],
		turns: 0,
		cancel,
		async record(message) {
			await onRecord?.(message, cancel);
			attempt.messages.push(structuredClone(message));
		},
		async requestTurn() {
			await onTurn?.(++attempt.turns, cancel);
			if (!onTurn) attempt.turns++;
		},
		...fields,
	};
	return attempt;
}
