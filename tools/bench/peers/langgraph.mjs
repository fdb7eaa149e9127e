import assert from "node:assert/strict";
import { join } from "node:path";
import { Annotation, Command, DeltaChannel, END, Send, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { charsIn, text } from "../payload.mjs";
import { STEPS_PER_RUN } from "../workloads.mjs";

/** What SQLite reports for its `synchronous` setting. */
const [NORMAL, FULL] = [1, 2];

const Overwriting = Annotation.Root({ count: Annotation(), text: Annotation() });
const Appending = Annotation.Root({
	count: Annotation(),
	list: new DeltaChannel((list, writes) => list.concat(writes), { initialValueFactory: () => [] }),
});

const overwrite = ({ count }) => ({ count: count + 1, text: text() });

/** Routing by `Command` is quicker than a conditional edge. */
function loopOf(steps, state, work) {
	const step = (values) => {
		const update = work(values);
		return new Command({ update, goto: update.count < steps ? "work" : END });
	};
	return new StateGraph(state).addNode("work", step, { ends: ["work", END] }).addEdge(START, "work");
}

/** `synced` makes each step survive a power cut before the next begins. Without it, every setting is the default. */
async function withGraph(builder, { store, size, synced }, use) {
	const checkpointer = SqliteSaver.fromConnString(join(store, "checkpoints.sqlite"));
	if (synced) checkpointer.db.pragma("synchronous = FULL");
	const settings = { recursionLimit: size + STEPS_PER_RUN + 1, ...(synced && { durability: "sync" }) };
	const thread = (index = 0) => ({ ...settings, configurable: { thread_id: `run${index}` } });
	const result = await use(builder.compile({ checkpointer }), thread);
	assert.equal(checkpointer.db.pragma("synchronous", { simple: true }), synced ? FULL : NORMAL);
	checkpointer.db.close();
	return result;
}

function complete(builder, job) {
	return withGraph(builder, job, (graph, thread) => graph.invoke({ count: 0 }, thread()));
}

export async function loop(job) {
	const state = await complete(loopOf(job.size, Overwriting, overwrite), job);
	return () => ({ count: state.count, chars: state.text.length });
}

export async function setLoop(job) {
	const work = ({ count }) => ({ count: count + 1 });
	const { count } = await complete(loopOf(job.size, Annotation.Root({ count: Annotation() }), work), job);
	return () => ({ count });
}

export async function append(job) {
	const work = ({ count }) => ({ count: count + 1, list: text() });
	const { count, list } = await complete(loopOf(job.size, Appending, work), job);
	return () => ({ count, chars: charsIn(list) });
}

export async function fanOut(job) {
	const builder = new StateGraph(Appending)
		.addNode("work", () => ({ list: text() }))
		.addNode("join", ({ list }) => ({ count: list.length }))
		.addConditionalEdges(START, () => Array.from({ length: job.size }, (_, index) => new Send("work", { index })))
		.addEdge("work", "join")
		.addEdge("join", END);
	const { count, list } = await complete(builder, job);
	return () => ({ count, chars: charsIn(list) });
}

export async function many(job) {
	const states = await withGraph(loopOf(STEPS_PER_RUN, Overwriting, overwrite), job, (graph, thread) =>
		Promise.all(Array.from({ length: job.size }, (_, index) => graph.invoke({ count: 0 }, thread(index)))),
	);
	return () => ({
		count: states.reduce((sum, { count }) => sum + count, 0),
		chars: charsIn(states.map((state) => state.text)),
	});
}

export function history(job) {
	return withGraph(loopOf(job.size, Overwriting, overwrite), job, async (graph, thread) => {
		let count = 0;
		let newest;
		for await (const { values } of graph.getStateHistory(thread())) {
			newest ??= values;
			if (values.count > 0) count++;
		}
		return () => ({ count, chars: newest.text.length });
	});
}
