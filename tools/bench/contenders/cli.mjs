import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { node, pathOf } from "../child.mjs";

/** The timed commands print text, as they do for a person. */
function graphlog({ dir, store, nodeFlags = [] }, ...args) {
	const env = { ...process.env, GRAPHLOG_HOME: store };
	return node([...nodeFlags, pathOf("../../bin/graphlog.js"), ...args], { cwd: dir, env });
}

/** Tallies the steps of the newest run, once the timed command is seen to have printed what it should. */
function stepsAfter(printed, wanted, { dir, store }) {
	return () => {
		assert.match(printed, wanted);
		const { status, steps } = JSON.parse(graphlog({ dir, store }, "status", "last", "--json"));
		assert.equal(status, "completed");
		return { count: steps };
	};
}

export function setLoop(job) {
	const again = { when: { path: "count", op: "lt", value: job.size }, to: "work" };
	const graph = {
		schemaVersion: 2,
		name: "bench",
		entry: "work",
		initialState: { count: 0 },
		reducers: { count: "sum" },
		nodes: { work: { type: "set", assign: [{ path: "count", value: 1 }] } },
		edges: [{ from: "work", cases: [again], default: "__end__" }],
		limits: { maxSteps: job.size },
		policy: { allowNonInteractive: true },
		result: { paths: ["count"] },
	};
	writeFileSync(join(job.dir, "bench.json"), JSON.stringify(graph));
	return stepsAfter(graphlog(job, "run", "bench.json"), new RegExp(`^count: ${job.size}$`, "m"), job);
}

export function status(job) {
	return stepsAfter(graphlog(job, "status", "last"), /completed/, job);
}

export function explain(job) {
	return stepsAfter(graphlog(job, "explain", "last"), new RegExp(`work#${job.size}\\b`), job);
}

export function replay(job) {
	return stepsAfter(graphlog(job, "replay", "last"), /replays identically/, job);
}

export function runs(job) {
	const printed = graphlog(job, "runs");
	return () => ({ count: printed.match(/\bcompleted\b/g)?.length });
}

function checked(job, file, text) {
	writeFileSync(join(job.dir, file), text);
	const printed = graphlog(job, "check", file);
	return () => ({ count: / is valid\b/.test(printed) ? job.size : 0 });
}

/** The ids of a chain of `size` nodes, each with the one after it. */
function chainOf(size, end) {
	return Array.from({ length: size }, (_, at) => [`node${at}`, at + 1 < size ? `node${at + 1}` : end]);
}

export function checkMarkdown(job) {
	const nodes = chainOf(job.size, "done").flatMap(([id, next]) => [
		`    ${id}:`,
		`      command: [echo, "{input.task}"]`,
		`      output: logs.${id}`,
		`      on: { pass: ${next}, fail: fail }`,
	]);
	const lines = ["---", `budget: ${job.size}`, "graph:", "  entry: node0", "  nodes:", ...nodes, "---"];
	return checked(job, "bench.md", lines.join("\n"));
}

export function checkJson(job) {
	const chain = chainOf(job.size, "__end__");
	const nodes = chain.map(([id]) => [id, { type: "agent", prompt: "Work on {{input.task}}", readOnly: true }]);
	const edges = chain.map(([from, to]) => ({ from, to }));
	const graph = { schemaVersion: 2, name: "bench", entry: "node0", nodes: Object.fromEntries(nodes), edges };
	return checked(job, "bench.json", JSON.stringify({ ...graph, limits: { maxSteps: job.size } }, null, 2));
}
