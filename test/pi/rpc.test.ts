import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "vitest";
import { agent, edge, human, set } from "../support/graphs.ts";
import { ROOT } from "../support/workspace.ts";
import { project, until } from "./pi-process.ts";

const chain = (nodes, more = {}) => {
	const ids = Object.keys(nodes);
	return { nodes, edges: ids.slice(1).map((id, at) => edge(ids[at], id)), result: { paths: ["outputs"] }, ...more };
};

/** A provider whose nth reply waits for the file `go-n`, a virtual model over it, and a way to reload from RPC. */
const OTHER_EXTENSION = `
import { appendFileSync, existsSync } from "node:fs";
import { fauxAssistantMessage, fauxProvider } from "@earendil-works/pi-ai";
export default function (pi) {
	const faux = fauxProvider({ provider: "other", models: [{ id: "real" }] });
	const reply = async (context) => {
		const step = /Step (\\d)/.exec(JSON.stringify(context.messages))[1];
		appendFileSync("asked", step);
		while (!existsSync("go-" + step)) await new Promise((wake) => setTimeout(wake, 10));
		return fauxAssistantMessage("did " + step);
	};
	faux.setResponses(Array(9).fill(reply));
	pi.registerProvider(faux.provider);
	const route = () => ({ model: faux.getModel(), thinkingLevel: "off" });
	pi.registerVirtualModel({ provider: "routed", id: "auto", name: "Auto", route });
	pi.registerCommand("again", { handler: (_args, ctx) => ctx.reload() });
}`;

describe.concurrent("RPC mode", () => {
	test("a run on another extension's models goes on through reload, new, fork and resume, and reports once", async (t) => {
		const models = ["other/real", "routed/auto", "other/real", "routed/auto", "other/real"];
		const nodes = Object.fromEntries(models.map((model, at) => [`n${at}`, agent({ prompt: `Step ${at}`, model })]));
		const { rpc, write, cwd, mock } = await project(t, { five: chain(nodes) });
		write(join(mock.agentDir, "extensions/other.ts"), OTHER_EXTENSION);
		write(join(cwd, "asked"), "");
		const asked = () => readFileSync(join(cwd, "asked"), "utf8");
		const pi = rpc();
		await pi.chat("Hello");
		const { sessionFile: sessionPath } = await pi.call("get_state");
		await pi.say("/graph run five");

		const moves = [
			() => pi.say("/again"),
			async () => pi.call("fork", { entryId: (await pi.call("get_fork_messages")).messages[0].entryId }),
			() => pi.call("new_session"),
			() => pi.call("switch_session", { sessionPath }),
			async () => t.expect((await pi.command("/graph status last")).data.status).toBe("running"),
		];
		for (const [step, move] of moves.entries()) {
			await until(() => asked().includes(step) || pi.outcomes().length > 0);
			await move();
			writeFileSync(join(cwd, `go-${step}`), "");
		}
		t.expect(await pi.outcome(1)).toMatchObject({ status: "completed", result: { outputs: { n4: "did 4" } } });
		const { messages } = await pi.call("get_messages");
		t.expect(messages.filter(({ customType }) => customType === "graph")).toHaveLength(1);
		t.expect(await pi.quit()).toMatchObject({ code: 0, stderr: "" });
		t.expect([asked(), pi.outcomes().length, mock.requests().length]).toEqual(["01234", 1, 1]);
	});

	test("a live run can be followed and stopped, and quitting Pi suspends it", async (t) => {
		const { rpc, cli, mock } = await project(t, { slow: chain({ work: agent() }) }, [{ delayMs: 60_000 }]);
		const pi = rpc();
		await pi.say("/graph run slow");
		await mock.request(1);
		await until(() => pi.events.some(({ widgetLines }) => widgetLines?.includes("  ▸ work#1")));
		await pi.say("/graph events last --follow");
		await pi.say("/graph stop last");
		t.expect((await pi.outcome(1)).status).toBe("stopped");
		await until(() => pi.events.some(({ message }) => /stop_requested/.test(message)));

		await pi.say("/graph resume last");
		await mock.request(2);
		await pi.quit();
		const { status, ownerLost } = await cli("status", "last");
		t.expect([status, ownerLost]).toEqual(["suspended", undefined]);
	});

	test("dialogs outlive a session, take a comment with a refusal, and leave a question open when dismissed", async (t) => {
		const prompt = `${"A long draft.\n".repeat(50)}Publish?`;
		const nodes = {
			ok: human("confirm", { prompt }),
			fix: agent(),
			pick: human("select", { options: ["red", "blue"] }),
			name: human("input"),
			sure: human("confirm"),
		};
		const { rpc, mock } = await project(t, { asks: chain(nodes) });
		const pi = rpc();
		await pi.say("/graph run asks");
		await pi.dialog();
		await pi.call("new_session");
		t.expect((await pi.dialog({ value: "No, with a comment" })).title).toContain(prompt);
		await pi.dialog({ value: "too long" });
		await pi.dialog({ value: "blue" });
		await pi.dialog({ value: "Ada" });
		await pi.dialog({ cancelled: true });
		t.expect(await pi.outcome(1)).toMatchObject({ status: "waiting", questions: [{ id: "sure#1" }] });
		t.expect(JSON.stringify(mock.requests()[0].body)).toContain("too long");

		await pi.say(" Yes ");
		const outputs = { ok: false, pick: "blue", name: "Ada", sure: true };
		t.expect(await pi.outcome(2)).toMatchObject({ status: "completed", result: { outputs } });
	});

	test("a chat message answers only a question that it fits, that is still open and that was not skipped", async (t) => {
		const [yesNo, text] = [human("confirm", { pause: true }), human("input", { pause: true })];
		const nodes = { a: yesNo, b: text, c: text, d: text };
		const { rpc, cli, mock } = await project(t, { asks: { ...chain(nodes), entry: ["a", "b", "c", "d"], edges: [] } });
		const pi = rpc();
		const open = async (n) => (await pi.outcome(n)).questions.map(({ node }) => node).join("");
		await pi.say("/graph run asks");
		t.expect(await open(1)).toBe("abcd");
		await pi.chat("What is this?");
		await pi.say("no: not yet");
		t.expect(await open(2)).toBe("bcd");
		await pi.chat("/no-such-command");
		await pi.say("42");
		t.expect(await open(3)).toBe("cd");
		await cli("resume", "last", "--question", "c", "from the shell");
		await pi.chat("too late");
		await pi.say("/graph resume last");
		t.expect(await open(4)).toBe("d");
		await pi.say("/pig skip");
		await pi.chat("just chatting");
		await pi.say('/pig resume last {"n": 1}');
		t.expect((await pi.outcome(5)).result.outputs).toEqual({ a: false, b: "42", c: "from the shell", d: { n: 1 } });
		t.expect(mock.requests()).toHaveLength(4);
		t.expect(JSON.stringify(mock.requests().at(-1).body)).not.toContain("Your messages go to Pi again");
	});

	test("the model runs, resumes and inspects graphs, and no node is offered its tools", async (t) => {
		const calls = {
			ask: ["run", { graph: "asks", task: "new", inputJson: '{"task": "old", "n": 1}' }],
			unfit: ["resume", { runId: "last", value: "perhaps" }],
			answer: ["resume", { runId: "last", valueJson: "true" }],
			look: ["inspect", { runId: "last", view: "path", path: "input" }],
			forget: ["run", { graph: "quick", checkpoint: false }],
			fail: ["run", { graph: "broken" }],
			missing: ["run", { graph: "quick", scope: "project" }],
			list: ["inspect", { limit: 1 }],
			slow: ["run", { graph: "slow" }],
		};
		const rules = Object.entries(calls).map(([word, [name, args]]) => ({
			match: `^${word}$`,
			role: "user",
			tool: { name: `pi_graph_${name}`, args },
		}));
		const graphs = {
			asks: chain(
				{ work: agent({ tools: undefined, loadExtensions: true }), ok: human("confirm") },
				{ policy: { allowNonInteractiveMutations: true } },
			),
			quick: chain({ a: set("a", 1) }),
			broken: chain({ work: agent({ prompt: "Break." }) }),
			slow: chain({ work: agent({ prompt: "Dawdle." }) }),
		};
		const nodeRules = [
			{ match: "Break\\.", role: "user", error: { status: 401 } },
			{ match: "Dawdle\\.", role: "user", delayMs: 60_000 },
		];
		const { rpc, cli, mock, write } = await project(t, graphs, [...rules, ...nodeRules]);
		// Installed, so that a node that loads extensions loads this one too.
		write(join(mock.agentDir, "settings.json"), { defaultProvider: "mock", defaultModel: "small", packages: [ROOT] });
		const pi = rpc();
		const call = async (word) => (await pi.chat(word))[0];
		const matching = (pattern) => t.expect.stringMatching(pattern);

		const asked = call("ask");
		await pi.dialog({ confirmed: true });
		t.expect(await asked).toMatchObject({ isError: false, status: "waiting", text: matching(/Well\?.*to the user/s) });
		const offered = mock.requests().map(({ body }) => body.tools.some((tool) => tool.function.name === "pi_graph_run"));
		t.expect(offered).toEqual([true, false, true]);
		t.expect(JSON.stringify(pi.events.findLast(({ type }) => type === "tool_execution_update"))).toContain("✓ work#1");
		t.expect((await call("unfit")).isError).toBe(true);
		t.expect(await call("answer")).toMatchObject({ isError: false, status: "completed" });
		t.expect(JSON.parse((await call("look")).text)).toEqual({ task: "new", n: 1 });
		t.expect(await call("forget")).toMatchObject({ isError: false, status: "completed" });
		t.expect(await call("fail")).toMatchObject({ isError: true, status: "failed" });
		t.expect((await call("missing")).isError).toBe(true);
		t.expect((await call("list")).text).toMatch(/^RUN.*\n.* broken .*$/);

		await pi.say("slow");
		await until(() => mock.requests().some(({ rule }) => rule === rules.length + 1));
		await pi.call("abort");
		const runs = (await cli("runs")).map(({ graph, status }) => `${graph} ${status}`);
		t.expect([runs, pi.outcomes()]).toEqual([["slow suspended", "broken failed", "asks completed"], []]);
	});
});
