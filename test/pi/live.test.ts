import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "vitest";
import { outcomesIn, project, toolResultsIn, until } from "./pi-process.ts";

const USAGE = { input: 100, output: 10 };
const bash = (command) => ({ name: "bash", args: { command } });
const waitFor = (file) => `touch awaits-${file}; until [ -e ${file} ]; do sleep 0.02; done`;

/** Each template's text is its name in capitals, then its arguments. `graphs` hold the frontmatter of Markdown graphs. */
async function withTemplates(t, templates, graphs, rules) {
	const place = await project(
		t,
		{},
		rules.map((rule) => ({ usage: USAGE, ...rule })),
	);
	const { write, mock, cwd } = place;
	for (const name of templates) write(join(mock.agentDir, "prompts", `${name}.md`), `${name.toUpperCase()} $@`);
	for (const [name, { nodes, ...rest }] of Object.entries(graphs)) {
		const graph = { entry: Object.keys(nodes)[0], nodes };
		const frontmatter = JSON.stringify({ budget: 20, graph, result: { paths: ["out"] }, ...rest });
		write(join(mock.agentDir, "graphs", `${name}.md`), `---\n${frontmatter}\n---\n`);
	}
	return {
		...place,
		sent: (n) => JSON.stringify(mock.requests().at(n).body.messages),
		offered: () => mock.requests().map(({ body }) => JSON.stringify(body.tools ?? []).includes("graph_transition")),
		reached: (file) => until(() => existsSync(join(cwd, `awaits-${file}`))),
		open: (file) => write(join(cwd, file), ""),
		read: (file) => readFileSync(join(cwd, file), "utf8"),
	};
}

describe.concurrent("templates in the live conversation", () => {
	test("a loop collapses its laps, keeps to its tools and model, picks its way, and is paid for in the log", async (t) => {
		const nodes = {
			mend: { template: "mend", limit: 3, onLimit: "fail", next: "check" },
			check: { command: ["test", "-e", "mended"], on: { pass: "judge", fail: "mend" } },
			judge: {
				template: "judge",
				thinking: "high",
				tools: { allow: ["read"] },
				output: "out",
				on: { changed: "ship" },
				default: "fail",
			},
			ship: {
				human: "Ship?",
				kind: "choice",
				options: ["now", "later"].map((id) => ({ id, label: `Ship it ${id}` })),
				on: { now: "done", later: "fail" },
			},
		};
		const { rpc, cli, mock, cwd, sent, offered } = await withTemplates(
			t,
			["mend", "judge"],
			{ loop: { nodes, collapse: "on-back-edge" } },
			[
				{ system: "summariz", text: "One lap so far." },
				{ match: "^MEND", times: 1, text: "A first try." },
				{ match: "^MEND", tool: { name: "write", args: { path: "mended", content: "" } } },
				{ match: "^JUDGE", tool: [bash("touch forbidden"), { name: "graph_transition", args: { to: "ship" } }] },
				{ role: "tool", text: "Fine." },
			],
		);
		const pi = rpc();
		await pi.chat("Remember the walrus.");
		const { thinkingLevel } = await pi.call("get_state");
		await pi.say("/graph run loop --model mock/large");
		await pi.dialog({ value: "now: Ship it now" });
		const outcome = await pi.outcome(1);
		t.expect(outcome).toMatchObject({ status: "completed", result: { out: "Fine." } });
		t.expect(outcome.usage).toMatchObject({ turns: 6, inputTokens: 600, outputTokens: 60 });
		t.expect(sent(3)).toMatch(/walrus.*One lap so far.*MEND/);
		t.expect(sent(3)).not.toContain("A first try");
		t.expect(sent(6)).toContain("may use only these tools: read");
		t.expect(existsSync(join(cwd, "forbidden"))).toBe(false);

		await pi.chat("And now?");
		t.expect(
			mock
				.requests()
				.slice(-3)
				.map(({ body }) => body.reasoning_effort),
		).toEqual(["high", "high", undefined]);
		t.expect((await pi.call("get_state")).thinkingLevel).toBe(thinkingLevel);
		t.expect(mock.requests().map(({ body }) => body.model)).toEqual(["small", ...Array(6).fill("large"), "small"]);
		t.expect(offered().slice(-3)).toEqual([true, true, false]);
		t.expect(await pi.quit()).toMatchObject({ code: 0, stderr: "" });
		t.expect(pi.events.filter(({ type }) => type === "extension_error")).toEqual([]);
		const { events, divergence } = await cli("replay", "last");
		t.expect([events > 0, divergence]).toEqual([true, null]);
	});

	test("a person's message pauses the run once, and its reply is not the node's; a second run is refused", async (t) => {
		const nodes = {
			one: { template: "one", output: "out.one", next: "two" },
			two: { template: "two", output: "out.two", next: "done" },
		};
		const brief = { nodes: { say: { template: "say", args: "{input.task}", output: "out", next: "done" } } };
		const { rpc, mock, reached, open, read } = await withTemplates(t, ["one", "two", "say"], { g: { nodes }, brief }, [
			{ match: "^ONE", tool: bash(`echo ran >> count; ${waitFor("go")}`) },
			{ match: "^Go on.*ONE", text: "did one" },
			{ match: "^TWO", text: "did two" },
			{ match: "^SAY a", delayMs: 300, text: "said a" },
			{ match: "^SAY b", tool: bash(waitFor("again")) },
			{ role: "tool", text: "ok" },
		]);
		const pi = rpc();
		await pi.say("/graph run g");
		await reached("go");
		await pi.call("prompt", { message: "What are you doing?", streamingBehavior: "steer" });
		open("go");
		t.expect(await pi.outcome(1)).toMatchObject({ status: "suspended", usage: { turns: 1 } });
		await pi.say("/graph resume last");
		t.expect((await pi.outcome(2)).result.out).toEqual({ one: "did one", two: "did two" });
		t.expect([read("count"), mock.requests().length]).toEqual(["ran\n", 4]);

		await pi.say("/graph run brief b");
		await reached("again");
		t.expect(JSON.stringify(await pi.command("/graph run brief a"))).toMatch(/is live.*--worktree/);
		open("again");
		t.expect((await pi.outcome(3)).result.out).toBe("ok");

		await pi.say("/graph run brief a");
		await mock.request(7);
		await pi.call("prompt", { message: "And another thing", streamingBehavior: "followUp" });
		const { status, runId } = await pi.outcome(4);
		if (status === "suspended") await pi.say(`/graph resume ${runId}`);
		const ended = await pi.outcome(status === "suspended" ? 5 : 4);
		t.expect(ended).toMatchObject({ result: { out: "said a" }, usage: { turns: 1 } });
	});

	test("an abort or a new session suspends the run, which goes on elsewhere, and a start mentions it", async (t) => {
		const nodes = { work: { template: "work", retry: { attempts: 3 }, output: "out", next: "done" } };
		const { rpc, mock, sent, read } = await withTemplates(t, ["work"], { g: { nodes } }, [
			{ match: "^WORK", tool: bash("echo ran >> count") },
			{ times: 2, delayMs: 60_000 },
			{ text: "did it" },
		]);
		const first = rpc();
		await first.say("/graph run g");
		await mock.request(2);
		await first.call("abort");
		t.expect(await first.outcome(1)).toMatchObject({ status: "suspended", usage: { turns: 1 } });
		await first.say("/graph resume last");
		await mock.request(3);
		await first.call("new_session");
		const { status, runId } = await first.outcome(2);
		t.expect(status).toBe("suspended");
		await first.quit();

		const second = rpc();
		await until(() => second.events.some(({ message }) => `${message}`.endsWith(`/graph resume ${runId}`)));
		t.expect(mock.requests()).toHaveLength(3);
		await second.say("/graph resume last");
		t.expect(await second.outcome(1)).toMatchObject({ result: { out: "did it" }, usage: { turns: 2 } });
		t.expect(sent(3)).toMatch(/WORK.*echo ran/);
		t.expect([read("count"), mock.requests().length]).toEqual(["ran\n", 4]);
	});

	test("a cost limit holds a request back in JSON mode, and the shell goes on from the recorded turn", async (t) => {
		const nodes = { work: { template: "work", output: "out", next: "done" } };
		const { headless, cli, mock, sent, read } = await withTemplates(t, ["work"], { g: { nodes, maxCostUsd: 1e-6 } }, [
			{ match: "^WORK", tool: bash("echo ran >> count") },
			{ text: "did it" },
		]);
		const { stdout } = await headless("--mode", "json", "/graph run g").done;
		const events = stdout.trim().split("\n").map(JSON.parse);
		t.expect(outcomesIn(events)).toMatchObject([{ status: "failed", failure: { code: "RUN-COST-CEILING" } }]);
		t.expect([toolResultsIn(events).length, mock.requests().length]).toEqual([1, 1]);
		const resumed = await cli("resume", "last", "--limit", "maxCostUsd=1");
		t.expect(resumed).toMatchObject({ result: { out: "did it" }, usage: { turns: 2 } });
		t.expect(sent(1)).toMatch(/"role":"(system|developer)".*WORK/);
		t.expect([read("count"), mock.requests().length]).toEqual(["ran\n", 2]);
	});
});
