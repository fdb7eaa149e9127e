import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { lastValueFrom, map, toArray } from "rxjs";
import { expect, test } from "vitest";
import * as graphlog from "../../src/index.ts";
import { call, counting, graphOf, planOf } from "../support/function-plans.ts";
import { ROOT, until, workspace } from "../support/workspace.ts";

const {
	events,
	goTo,
	literal,
	outputAt,
	pause,
	project,
	projections,
	replay,
	resume,
	run,
	start,
	stateAt,
	status,
	stop,
} = graphlog;
const chain = planOf([call("a"), call("b"), call("c")], {
	edges: [
		{ from: "a", to: ["b"] },
		{ from: "b", to: ["c"] },
	],
});
const question = {
	id: "q",
	body: { kind: "question", form: "confirm", prompt: literal("Go?") },
	writes: call("q").writes,
};

test("the example in the manual runs in plain Node, which sees every export", async () => {
	const { cwd, write, program } = workspace();
	mkdirSync(join(cwd, "node_modules"));
	symlinkSync(ROOT, join(cwd, "node_modules/pi-graphlog"));
	const [, example] = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/library.md"), "utf8"));
	const names = 'console.log(Object.entries(await import("pi-graphlog")).flatMap(([k, v]) => (v ? k : [])).join());';
	const { stdout, code } = await program(process.execPath, [write("example.mjs", example + names)]).done;
	expect([code, stdout]).toEqual([0, `completed 128\n${Object.keys(graphlog).sort().join()}\n`]);
});

test("a function cannot change the state, by its input or by what it returned", async () => {
	const { home } = workspace();
	const kept = { list: [1] };
	const plan = planOf([call("a"), call("b", { input: stateAt(["a"]) })], { edges: [{ from: "a", to: ["b"] }] });
	const b = (input) => [input.list.push(2), kept.list.push(3), new Date(0), undefined];
	const { result, runId } = await run(plan, { home, functions: { a: () => kept, b } });
	expect(result).toEqual({ input: {}, a: { list: [1] }, b: [2, 2, "1970-01-01T00:00:00.000Z", null] });
	expect((await project(events(runId, { home }), { status: projections.status })).status.result).toEqual(result);
});

test("a function that throws or runs over is retried, and a value that is not JSON is refused", async () => {
	const { home } = workspace();
	const a = async (_, { attempt, signal }) => {
		if (attempt === 1) throw new Error("Not yet.");
		if (attempt === 2) await once(signal, "abort");
		return 1n;
	};
	const retry = { attempts: 5, backoffMs: 5, multiplier: 1 };
	const { runId, failure } = await run(planOf([call("a", { retry, timeoutMs: 200 })]), { home, functions: { a } });
	const log = await lastValueFrom(events(runId, { home }).pipe(toArray()));
	const retried = log.filter(({ event }) => event.type === "retry_scheduled").map(({ event }) => event.failure.code);
	expect([...retried, failure.code]).toEqual(["EXECUTION_ERROR", "NODE_TIMEOUT", "OUTPUT_NOT_JSON"]);
});

test("a plan is refused whole before anything is stored", async () => {
	const { home } = workspace();
	const plan = planOf([call("first"), call("second")], { edges: [{ from: "first", to: ["secnod"] }] });
	const refused = run(plan, { home, functions: { first: () => 1 } });
	await expect(refused).rejects.toThrow(/no node "secnod". Did you mean "second"\?.*function "second" was not given/s);
	expect(() => statSync(home)).toThrow();
});

test("a graph can be a node of another, with a state of its own", async () => {
	const { home } = workspace();
	const inner = graphOf([call("a", { input: stateAt(["input"]) })], { result: stateAt(["a"]) });
	const nested = {
		id: "inner",
		body: inner,
		input: stateAt(["input", "n"]),
		writes: [{ path: ["got"], mode: "reduce", value: outputAt() }],
	};
	const a = (n, { visit }) => `${visit} had ${n}`;
	const { result } = await run(planOf([nested]), { home, input: { n: 7 }, functions: { a } });
	expect(result).toEqual({ input: { n: 7 }, got: "inner#1/a#1 had 7" });
});

test("an effect starts only after its event can be read", async () => {
	const { home } = workspace();
	const a = (_, { runId }) => lastValueFrom(events(runId, { home }).pipe(map(({ event }) => event.type)));
	expect((await run(planOf([call("a")]), { home, functions: { a } })).result.a).toBe("attempt_started");
});

test("a live run is followed to its end with no gap, and the projections agree with a later reading", async () => {
	const { home } = workspace();
	const { runId, done } = await start(counting(300), { home, functions: { count: (n) => n + 1 } });
	const live = await lastValueFrom(events(runId, { home, follow: true }).pipe(toArray()));
	expect(live).toEqual(await lastValueFrom(events(runId, { home }).pipe(toArray())));
	expect(live.map(({ seq }) => seq)).toEqual(live.map((_, index) => index + 1));
	const views = await project(events(runId, { home }), { status: projections.status, route: projections.route });
	expect(views.status).toEqual(await done);
	expect([views.route.legs.size, (await replay(runId, { home })).identical]).toEqual([300, true]);
});

test("goto while a node runs: it is cancelled, its late result routes nothing, and the target runs once", async () => {
	const { home, command } = workspace();
	const calls = [];
	const a = async (_, { signal }) => {
		calls.push("a");
		await once(signal, "abort");
		return calls.push("a ended");
	};
	const { runId, done } = await start(chain, {
		home,
		functions: { a, b: () => calls.push("b"), c: () => calls.push("c") },
	});
	await until(() => calls.length > 0);
	await command("goto", runId, "c");
	expect([(await done).result, calls]).toEqual([{ input: {}, c: 3 }, ["a", "a ended", "c"]]);
	expect((await command("explain", runId)).text).toMatch(/× a#1.*cancelled.*moved to c by the tester\n✓ c#1/s);
});

test("stop cancels, pause holds, and goto with no owner awaits resume", async () => {
	const { home } = workspace();
	const calls = [];
	const { promise: released, resolve: release } = Promise.withResolvers();
	const functions = {
		a: async (_, { signal }) => {
			if (calls.push("a") === 1) await once(signal, "abort").then(() => signal.throwIfAborted());
			await released;
		},
		b: () => calls.push("b"),
		c: () => calls.push("c"),
	};
	const { runId } = await start(chain, { home, functions });
	await until(() => calls.length === 1);
	expect((await stop(runId, { home })).status).toBe("stopped");
	const resumed = resume(runId, { home, functions });
	await until(() => calls.length === 2);
	await expect(resume(runId, { home, functions })).rejects.toThrow(`process ${process.pid}`);
	const paused = pause(runId, { home });
	await until(async () => (await status(runId, { home })).halting);
	release();
	expect([(await paused).status, (await resumed).status]).toEqual(["suspended", "suspended"]);
	expect((await goTo(runId, "c", { home })).status).toBe("suspended");
	expect([(await resume(runId, { home, functions })).status, calls]).toEqual(["completed", ["a", "a", "c"]]);
});

test("a dialog is taken down when its question is answered from elsewhere", async () => {
	const { home } = workspace();
	let dialog: AbortSignal;
	const ask = (_, signal) => new Promise(() => (dialog = signal));
	const { runId, done } = await start(planOf([question]), { home, ask });
	await until(() => dialog);
	await expect(resume(runId, { home, answer: { value: "perhaps" } })).rejects.toThrow(/stays open/);
	expect([dialog.aborted, (await status(runId, { home })).status]).toEqual([false, "waiting"]);
	await resume(runId, { home, answer: { value: "yes" } });
	expect([(await done).result.q, dialog.aborted]).toEqual([true, true]);
});

test("of two resumes at once, one owns the run", async () => {
	const { home } = workspace();
	let calls = 0;
	const options = { home, functions: { a: () => ++calls }, answer: { value: true } };
	const { runId } = await run(planOf([question, call("a")], { edges: [{ from: "q", to: ["a"] }] }), options);
	const settled = await Promise.allSettled([resume(runId, options), resume(runId, options)]);
	expect([settled.map((each) => each.status).sort(), calls]).toEqual([["fulfilled", "rejected"], 1]);
});

test("the summary is only a cache, and the store is private", async () => {
	const { home } = workspace();
	const outcome = await run(counting(2), { home, functions: { count: (n) => n + 1 } });
	const dir = join(home, "runs", outcome.runId);
	for (const spoil of [() => rmSync(join(dir, "summary.json")), () => writeFileSync(join(dir, "summary.json"), "{")]) {
		spoil();
		expect(await status(outcome.runId, { home })).toEqual(outcome);
	}
	expect([home, dir].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o700]);
});

test("a large result is stored only in the log, and status still gives it", async () => {
	const { home } = workspace();
	const { runId, result } = await run(planOf([call("a")]), { home, functions: { a: () => "long ".repeat(9000) } });
	expect(statSync(join(home, "runs", runId, "summary.json")).size).toBeLessThan(1000);
	expect([result.a.length, (await status(runId, { home })).result]).toEqual([45_000, result]);
});

test("a write that fails suspends the run, and resume repeats no acknowledged step", async () => {
	const { home, write, program, cwd } = workspace();
	const script = `
		import { appendFileSync } from "node:fs";
		import { run } from ${JSON.stringify(join(ROOT, "src/index.ts"))};
		process.on("SIGXFSZ", () => {});
		const count = (n) => (appendFileSync("calls", n + "\\n"), n + 1);
		console.log(JSON.stringify(await run(${JSON.stringify(counting(400))}, { functions: { count } })));`;
	const limited = ["-c", 'ulimit -f 40; exec "$0" "$1"', process.execPath, write("full.mjs", script)];
	const { json } = await program("sh", limited).done;
	expect(json).toMatchObject({ status: "suspended", failure: { code: "LOG_WRITE_FAILED" } });
	const before = readFileSync(join(cwd, "calls"), "utf8").trim().split("\n").map(Number);
	const after = [];
	const { result } = await resume(json.runId, { home, functions: { count: (n) => after.push(n) && n + 1 } });
	// Only the call whose result could not be stored is made again.
	expect([result.count, after[0]]).toEqual([400, before.at(-1)]);
});

test("an artifact is a private file of the run, and the state holds a reference to it", async () => {
	const { home } = workspace();
	const byPath = call("a", {
		id: "../a",
		artifact: { address: "path", mediaType: "application/json", previewBytes: 7 },
	});
	const byRun = call("b", { artifact: { address: "run", previewCharacters: 2 } });
	const functions = { a: () => ({ a: "é" }), b: () => "😀😀😀" };
	const { result, runId, artifacts } = await run(planOf([byPath, byRun], { entry: ["../a", "b"] }), {
		home,
		functions,
	});
	expect(result.a).toMatchObject({ kind: "artifact", uri: artifacts[0].file, bytes: 10, preview: '{"a":"' });
	expect(result.b).toMatchObject({
		uri: `graph-run://${runId}/artifacts/${result.b.sha256}`,
		mediaType: "text/plain",
		preview: "😀😀…",
	});
	expect(
		artifacts.map(({ file }) => [join(file, ".."), statSync(file).mode & 0o777, readFileSync(file, "utf8")]),
	).toEqual([
		[join(home, "runs", runId, "artifacts"), 0o600, '{"a":"é"}'],
		[join(home, "runs", runId, "artifacts"), 0o600, "😀😀😀"],
	]);
});
