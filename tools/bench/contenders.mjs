import assert from "node:assert/strict";
import { WORKLOADS } from "./workloads.mjs";

const graphlog = "./contenders/graphlog.mjs";
const langgraph = "./peers/langgraph.mjs";

/**
 * A contender's module exports a function for each workload that it can do. The function takes `{size, dir, store}` and
 * the `settings`, opens its store, works, and closes it. It returns a function that tallies the result, off the clock.
 * `writer` is the contender that fills the store for it to read.
 */
export const CONTENDERS = {
	disk: { module: graphlog, settings: { durability: "disk" }, writer: "process" },
	process: { module: graphlog, settings: { durability: "process" }, writer: "process" },
	cli: { module: "./contenders/cli.mjs", writer: "process" },
	langgraph: { label: "LangGraph", module: langgraph, writer: "langgraph" },
	"langgraph-full": { label: "LangGraph FULL", module: langgraph, settings: { synced: true } },
	"langgraph-whole": { label: "LangGraph", module: "./contenders/langgraph-whole.mjs", writer: "langgraph" },
	"pi-durable": { label: "pi-durable", module: "./peers/pi-durable.mjs" },
	pi: { label: "bare Pi", module: "./contenders/pi.mjs" },
	sleeps: { label: "the critical path", module: "./contenders/node.mjs" },
	node: { label: "node -e 0", module: "./contenders/node.mjs" },
};

/** Imports a contender. The function that this gives does the workload, and gives in turn the check of its result. */
export async function enter(contender, workload) {
	const { module, settings } = CONTENDERS[contender];
	const work = (await import(module))[workload];
	if (!work) throw new Error(`${contender} does not do ${workload}.`);
	return async (job) => {
		const tally = await work({ ...job, ...settings });
		return async () => {
			const found = await tally();
			assert.deepEqual(found, WORKLOADS[workload].expected(job.size));
			return found;
		};
	};
}
