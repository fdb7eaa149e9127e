import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { apply, END, events, literal, outputAt, project, projections, run, stateAt } from "../../../bin/library.js";
import { AGENT } from "../model.mjs";
import { charsIn, text } from "../payload.mjs";
import { STEPS_PER_RUN, unevenBranches } from "../workloads.mjs";

const functions = { text, sleep: (ms) => sleep(ms), join: (count) => count };
const TEXT = { kind: "function", name: "text" };
const COUNT = { path: ["count"], mode: "reduce", value: literal(1) };
const OVERWRITE = { path: ["text"], mode: "overwrite", value: outputAt() };
const APPEND = { path: ["list"], mode: "reduce", value: outputAt() };

function planOf(nodes, ways) {
	const body = {
		kind: "graph",
		pace: "lockstep",
		state: { initial: { count: 0 }, reducers: { count: "sum", list: "append" } },
		entry: [nodes[0].id],
		nodes,
		edges: [],
		routes: [],
		joins: [],
		result: stateAt([]),
		...ways,
	};
	return { name: "bench", root: { id: "bench", body } };
}

function loopOf(steps, body, write) {
	const again = { when: apply("lt", stateAt(["count"]), literal(steps)), to: ["work"] };
	const routes = [{ from: "work", cases: [again], otherwise: [END] }];
	return planOf([{ id: "work", body, writes: [write, COUNT] }], { routes });
}

function nodesOf(size, writes) {
	return Array.from({ length: size }, (_, index) => ({ id: `work${index}`, body: TEXT, writes }));
}

async function complete(plan, { dir, store, durability }) {
	const outcome = await run(plan, { functions, durability, home: store, cwd: dir });
	assert.equal(outcome.status, "completed", outcome.failure?.message);
	return outcome;
}

export async function loop(job) {
	const { steps, result } = await complete(loopOf(job.size, TEXT, OVERWRITE), job);
	return () => ({ count: steps, chars: result.text.length });
}

export async function append(job) {
	const { steps, result } = await complete(loopOf(job.size, TEXT, APPEND), job);
	return () => ({ count: steps, chars: charsIn(result.list) });
}

export async function fanOut(job) {
	const branches = nodesOf(job.size, [APPEND]);
	const entry = branches.map(({ id }) => id);
	const last = {
		id: "join",
		body: { kind: "function", name: "join" },
		input: apply("size", stateAt(["list"])),
		writes: [{ ...COUNT, value: outputAt() }],
	};
	const { result } = await complete(
		planOf([...branches, last], { entry, joins: [{ from: entry, to: ["join"] }] }),
		job,
	);
	return () => ({ count: result.count, chars: charsIn(result.list) });
}

export async function chain(job) {
	const nodes = nodesOf(job.size, [OVERWRITE, COUNT]);
	const edges = nodes.slice(1).map(({ id }, index) => ({ from: nodes[index].id, to: [id] }));
	const { result } = await complete(planOf(nodes, { edges }), job);
	return () => ({ count: result.count, chars: result.text.length });
}

export async function many(job) {
	const plan = loopOf(STEPS_PER_RUN, TEXT, OVERWRITE);
	const outcomes = await Promise.all(Array.from({ length: job.size }, () => complete(plan, job)));
	return () => ({
		count: outcomes.reduce((sum, { steps }) => sum + steps, 0),
		chars: charsIn(outcomes.map(({ result }) => result.text)),
	});
}

export async function history({ store }) {
	const [runId] = readdirSync(join(store, "runs")).filter((name) => !name.startsWith("."));
	const { state } = await project(events(runId, { home: store }), { state: projections.state });
	assert.equal(state.status, "completed");
	return () => ({ count: state.root.meter.steps, chars: state.root.output.text.length });
}

export async function agent(job) {
	const task = {
		kind: "agent",
		prompt: literal(AGENT.prompt),
		model: `${AGENT.provider}/${AGENT.model}`,
		tools: AGENT.tools,
		loads: { extensions: false, skills: false, promptTemplates: false, contextFiles: false },
		response: { as: "text", maxBytes: 65_536 },
		caps: {},
	};
	const { usage, result } = await complete(loopOf(job.size, task, OVERWRITE), job);
	return () => ({ count: usage.turns, chars: result.text.length });
}

export async function uneven(job) {
	const branches = unevenBranches(job.size).map((waits, branch) =>
		waits.map((ms, at) => ({
			id: `work${branch}-${at}`,
			body: { kind: "function", name: "sleep" },
			input: literal(ms),
			writes: [COUNT],
		})),
	);
	const last = { id: "join", body: { kind: "set" } };
	const edges = branches.flatMap((nodes) =>
		nodes.map(({ id }, at) => ({ from: id, to: [(nodes[at + 1] ?? last).id] })),
	);
	const ways = {
		pace: "eager",
		entry: branches.map(([first]) => first.id),
		edges,
		joins: [{ from: branches.map((nodes) => nodes.at(-1).id), to: [last.id] }],
	};
	const { result } = await complete(planOf([...branches.flat(), last], ways), job);
	return () => ({ count: result.count });
}

/** As a flow's `map` is compiled: a fan of sequences, giving records. */
export async function map(job) {
	const items = literal(Array.from({ length: job.size }, (_, index) => index));
	const body = { id: "", body: { kind: "sequence", nodes: [{ id: "work", body: TEXT }] } };
	const each = { id: "each", body: { kind: "fan", items, max: job.size, width: 8, records: true, body } };
	const root = { id: "bench", body: { kind: "sequence", closed: true, nodes: [each] } };
	const { result } = await complete({ name: "bench", root }, job);
	return () => ({ count: result.length, chars: charsIn(result.map(({ output }) => output)) });
}
