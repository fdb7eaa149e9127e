import { apply, END, literal, outputAt, stateAt } from "../../src/index.ts";

export function call(id, fields = {}) {
	return {
		id,
		body: { kind: "function", name: id },
		writes: [{ path: [id], mode: "reduce", value: outputAt() }],
		...fields,
	};
}

export function graphOf(nodes, fields = {}) {
	const state = { initial: {}, reducers: {} };
	const ways = { edges: [], routes: [], joins: [] };
	return {
		kind: "graph",
		pace: "lockstep",
		state,
		entry: [nodes[0].id],
		nodes,
		...ways,
		result: stateAt([]),
		...fields,
	};
}

export function planOf(nodes, fields = {}) {
	return { name: "example", root: { id: "example", body: graphOf(nodes, fields) } };
}

/** Calls `count` with the last count until that reaches `laps`. */
export function counting(laps) {
	const again = { when: apply("lt", stateAt(["count"]), literal(laps)), to: ["count"] };
	return planOf([call("count", { input: stateAt(["count"]) })], {
		state: { initial: { count: 0 }, reducers: {} },
		routes: [{ from: "count", cases: [again], otherwise: [END] }],
	});
}
