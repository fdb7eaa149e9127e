import assert from "node:assert/strict";
import { join } from "node:path";
import { BACKGROUND_CONTEXT as context } from "@earendil-works/chord/context";
import { createModels } from "@earendil-works/pi-ai/models";
import { createRegistry, defineDoc, defineExtension, defineTask, Harness } from "@earendil-works/pi-durable";
import { openNodeSqliteStorage } from "@earendil-works/pi-durable/storage/sqlite/node";
import { charsIn, text } from "../payload.mjs";
import { STEPS_PER_RUN } from "../workloads.mjs";

/** Only changes are stored, and all of them are kept, as in the other contenders' logs. */
const State = defineDoc({
	kind: "bench.state",
	version: 1,
	scope: "conversation",
	history: "latest",
	fork: "initial",
	initial: () => ({ text: "", list: [] }),
	checkpointWhen: () => false,
});

const completed = (result) => ({ status: "terminal", outcome: { status: "completed", result } });

function taskOf(name, phases) {
	return defineTask({
		name: `bench.${name}`,
		version: 1,
		initial: () => ({ phase: "work", count: 0 }),
		phases,
		abort: (_, runtime, context) =>
			runtime.commit(() => ({ status: "terminal", outcome: { status: "aborted" } }), context),
	});
}

const Loop = taskOf("loop", {
	work({ input, state }, runtime, context) {
		const [output, count] = [text(), state.checkpoint.count + 1];
		return runtime.commit(async (tx) => {
			const doc = await tx.doc(State, runtime.conversationId);
			if (input.appends) doc.list.push(output);
			else doc.text = output;
			return count < input.steps ? { status: "running", checkpoint: { phase: "work", count } } : completed(count);
		}, context);
	},
});

const Branch = taskOf("branch", {
	work(_, runtime, context) {
		const output = text();
		return runtime.commit(() => completed(output), context);
	},
});

const FanOut = taskOf("fan-out", {
	work: ({ id, input }, runtime, context) =>
		runtime.commit(async (tx) => {
			const branches = [];
			const options = { ownership: { kind: "task", taskId: id } };
			for (let index = 0; index < input.branches; index++)
				branches.push(await tx.createTask(Branch, { index }, options));
			return { status: "waiting", checkpoint: { phase: "join", branches }, on: branches, policy: "allSettled" };
		}, context),
	async join({ state }, runtime, context) {
		const list = (await runtime.outcomes(state.checkpoint.branches, context)).map(({ result }) => result);
		await runtime.commit(() => completed({ count: list.length, chars: charsIn(list) }), context);
	},
});

/** Runs a task in each of so many new conversations at once, all in one database. */
async function complete(task, input, { store }, conversations = 1) {
	const registry = createRegistry();
	registry.install(defineExtension({ name: "bench", tasks: [Loop, Branch, FanOut] }));
	const storage = await openNodeSqliteStorage(join(store, "session.sqlite"));
	const harness = await Harness.open(storage, { models: createModels(), registry }, context);
	const runOne = async () => {
		const conversation = await harness.createConversation({ ownership: { kind: "ownerless" } }, context);
		const id = await conversation.commit(
			(tx) => tx.createTask(task, input, { ownership: { kind: "conversation" } }),
			context,
		);
		const { outcome } = (await harness.waitForTask(id, context)).state;
		assert.equal(outcome.status, "completed", outcome.error?.message);
		return { result: outcome.result, state: await harness.snapshot(State, conversation.id, context) };
	};
	const ends = await Promise.all(Array.from({ length: conversations }, runOne));
	await harness.close(context);
	return ends;
}

export async function loop(job) {
	const [{ result, state }] = await complete(Loop, { steps: job.size }, job);
	return () => ({ count: result, chars: state.text.length });
}

export async function append(job) {
	const [{ result, state }] = await complete(Loop, { steps: job.size, appends: true }, job);
	return () => ({ count: result, chars: charsIn(state.list) });
}

export async function fanOut(job) {
	const [{ result }] = await complete(FanOut, { branches: job.size }, job);
	return () => result;
}

export async function many(job) {
	const ends = await complete(Loop, { steps: STEPS_PER_RUN }, job, job.size);
	return () => ({
		count: ends.reduce((sum, { result }) => sum + result, 0),
		chars: charsIn(ends.map(({ state }) => state.text)),
	});
}
