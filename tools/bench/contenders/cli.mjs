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
