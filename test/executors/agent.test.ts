import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, test } from "vitest";
import { describeEntry } from "../../src/executors/agent/entries.ts";
import { apply, literal, stateAt } from "../../src/plan/expr.ts";
import { agent, NOTHING, passed, submitting, VERDICT } from "./attempts.ts";
import { kinds, stage, textOf } from "./stage.ts";

const submit = (args) => ({ name: "submit", args });
const bash = (command, timeout) => ({ name: "bash", args: { command, timeout } });
const asked = (prompt) => ({ prompt: { prompt } });

describe("an agent", () => {
	test("works with its tools, and each turn is recorded with its cost", async () => {
		const { run, write, mock } = await stage([
			{ role: "user", text: "Looking", tool: { name: "read", args: { path: "a.txt" } } },
			{ text: "Done", usage: { input: 1000, output: 500 } },
		]);
		write("project/sub/a.txt", "inside");
		const task = agent({ tools: ["read"], cwd: "sub", channel: { capture: { of: "everything" } } });
		const { result, messages, bodies, turns } = await run(task);
		expect(result.output).toBe("Done");
		expect(result.said.map(({ content }) => content)).toEqual(["Looking", "inside", "Done"]);
		expect(kinds(messages)).toEqual(["system", "user", "assistant", "tool read", "assistant"]);
		expect(messages.at(-1).turn).toEqual({ model: "mock/small", inputTokens: 1000, outputTokens: 500, costUsd: 0.002 });
		expect(describeEntry(bodies[2])).toEqual({ text: "Looking", calls: [{ name: "read", args: { path: "a.txt" } }] });
		expect(turns).toBe(2);
		expect(readdirSync(mock.agentDir)).not.toContain("sessions");
	});

	test("gets its system text literally, after Pi's, and records it as that same string", async () => {
		const { run, write, mock } = await stage([{ text: "ok" }]);
		write("secret.txt", "the file's content");
		const system = join(mock.dir, "secret.txt");
		const { sent, bodies } = await run(agent(), { prompt: { prompt: "Go", system } });
		const text = textOf(sent[0].messages[0]);
		expect(text).toMatch(/^You are a coding assistant/);
		expect(text).toContain(system);
		expect(text).not.toContain("the file's content");
		expect(JSON.stringify(bodies[0])).toContain(JSON.stringify(system));
		expect(describeEntry(bodies[0]).text).toBe(text);
	});

	test("has one result when Pi retries, and is unfinished when the provider keeps failing", async () => {
		const { run } = await stage([
			{ match: "flaky", times: 1, error: { status: 503 } },
			{ match: "locked", times: 1, error: { status: 401, message: "bad key" } },
			{ text: "ok" },
		]);
		const flaky = await run(agent(), asked("flaky"));
		expect([flaky.result, flaky.turns]).toEqual([passed("ok"), 2]);
		expect(flaky.messages[2].turn.error).toContain("503");
		const locked = await run(agent(), asked("locked"));
		expect(locked.result.failure).toMatchObject({ code: "AGENT_FAILED", retryable: true, unfinished: true });
		expect(locked.result.failure.message).toContain("bad key");
		const resumed = await run(agent(), { recorded: locked.bodies });
		expect(resumed.result).toEqual(passed("ok"));
		expect(resumed.sent.map(({ messages }) => messages)).toEqual([locked.sent[0].messages]);
	});

	test("has no result in a reply that the output limit cut, and is asked again on a resume", async () => {
		const { run } = await stage([{ match: "Go", text: "Half", usage: { output: 1e6 } }, { text: "Whole" }]);
		const cut = await run(agent());
		expect(cut.result.failure).toMatchObject({ message: expect.stringContaining("output limit"), unfinished: true });
		expect((await run(agent(), { recorded: cut.bodies })).result).toEqual(passed("Whole"));
	});

	test("sends nothing once its turn is denied", async () => {
		const { run } = await stage([{ error: { status: 503 } }]);
		const { result, sent, messages } = await run(agent(), { onTurn: (n, cancel) => n === 2 && cancel() });
		expect([result, sent.length]).toEqual([{ interrupted: true }, 1]);
		expect(messages.filter(({ role }) => role === "assistant")).toHaveLength(1);
	});

	test("stops before its next tool or request when any write fails", async () => {
		const { run, cwd, mock } = await stage([{ role: "user", tool: bash("touch made") }, { text: "ok" }]);
		const outcomes = [];
		for (let failing = 1; failing <= 7; failing++) {
			let count = 0;
			const onRecord = () => (++count === failing ? Promise.reject(new Error("disk full")) : undefined);
			const before = mock.requests().length;
			await expect(run(agent({ tools: ["bash"] }), { onRecord })).rejects.toThrow("disk full");
			outcomes.push(`${mock.requests().length - before} ${existsSync(join(cwd, "made"))}`);
		}
		// system, user, assistant, call_started, process_group, the result, assistant
		expect(outcomes).toEqual(["0 false", "0 false", "1 false", "1 false", "1 false", "1 true", "2 true"]);
	});
});

describe("a submitted value", () => {
	const task = agent({ response: submitting() });

	test("is taken from any of its three forms, and ends the work", async () => {
		const forms = [{ data: { approved: true } }, { data: '{"approved": true}' }, { approved: true }];
		const { run } = await stage(forms.map((args) => ({ times: 1, tool: submit(args) })));
		for (const _ of forms) {
			const { result, sent, bodies } = await run(task);
			expect([result, sent.length]).toEqual([passed({ approved: true }), 1]);
			expect(describeEntry(bodies.at(-1)).text).toBe("Accepted.");
		}
	});

	test("is repaired in the same conversation, and nothing is coerced", async () => {
		const { run } = await stage([
			{ match: "^Go", text: "I approve" },
			{ match: "not submitted", tool: submit({ data: { approved: "true" } }) },
			{ match: '"approved" must be boolean', tool: submit({ data: { approved: true } }) },
		]);
		const { result, sent } = await run(task);
		expect(result).toEqual(passed({ approved: true }));
		expect(sent.map(({ messages }) => messages.length)).toEqual([2, 4, 6]);
	});

	test.each([
		[{ tool: submit({ data: { approved: true, why: 1 } }) }, "OUTPUT_SCHEMA_VALIDATION", '"why" is not an allowed'],
		[{ text: "Looks fine" }, "STRUCTURED_OUTPUT_MISSING", "prose"],
		[{ text: "" }, "EMPTY_OUTPUT", "said nothing"],
	])("gets three chances in all, across a resume, when the model answers %j", async (rule, code, reason) => {
		const { run } = await stage([rule]);
		const first = await run(task, { onTurn: (n, cancel) => n === 3 && cancel() });
		const rest = await run(task, { recorded: first.bodies });
		expect([first.sent.length, rest.sent.length]).toEqual([2, 1]);
		expect(rest.result).toEqual({ failure: { code, message: expect.stringContaining(reason), retryable: true } });
	});

	test("is declared to the provider with references that hold", async () => {
		const { run } = await stage([
			{ match: "flat", tool: submit({ data: [{ approved: true }] }) },
			{ match: "tree", tool: submit({ data: { kids: [{ kids: [] }] } }) },
			{ match: "pair", tool: submit({ data: ["a", 1] }) },
		]);
		const declared = async (prompt, schema) => {
			const { sent, bodies } = await run(agent({ response: submitting(schema) }), asked(prompt));
			expect(describeEntry(bodies.at(-1)).text).toBe("Accepted.");
			return sent[0].tools[0].function.parameters;
		};
		const flat = await declared("flat", { type: "array", items: { $ref: "#/$defs/v" }, $defs: { v: VERDICT } });
		expect(flat.properties.data).toEqual({ type: "array", items: VERDICT });
		const node = { type: "object", properties: { kids: { type: "array", items: { $ref: "#/$defs/node" } } } };
		const fits = new Ajv2020().compile(await declared("tree", { $ref: "#/$defs/node", $defs: { node } }));
		expect([fits({ data: { kids: [{ kids: [] }] } }), fits({ data: { kids: [{ kids: 1 }] } })]).toEqual([true, false]);
		await declared("pair", { type: "array", items: [{ type: "string" }, { type: "number" }] });
	});
});

describe("the tools", () => {
	const results = ({ messages }) =>
		messages.filter(({ role }) => role === "tool").map(({ body }) => describeEntry(body).text);

	test("bash keeps Pi's ways: the user's prefix, exit codes, timeouts and background jobs", async () => {
		const calls = [bash("echo $WORD; cat; exit 3"), bash("sleep 30", 0.05), bash("sleep 1 & echo left")];
		const settings = { shellCommandPrefix: "WORD=prefixed" };
		const { run } = await stage([{ role: "user", tool: calls }, { text: "ok" }], { settings });
		expect(results(await run(agent({ tools: ["bash"] })))).toEqual([
			expect.stringMatching(/^prefixed\s+Command exited with code 3$/),
			"Command timed out after 0.05 seconds",
			"left\n",
		]);
	});

	test("the git diff shows both kinds of change, runs no driver and is bounded", async () => {
		const { run, write, cwd } = await stage([{ role: "user", tool: { name: "pi_graph_git_diff" } }, { text: "ok" }]);
		const diff = async () => results(await run(agent({ tools: ["pi_graph_git_diff"] })))[0];
		const git = (...args) => execFileSync("git", args, { cwd, stdio: "ignore" });
		expect(await diff()).toContain("not a git repository");
		git("init");
		git("config", "diff.external", "echo the driver ran");
		write("project/a.txt", "staged\n");
		git("add", ".");
		write("project/a.txt", "unstaged\n");
		expect(await diff()).toMatch(/AM a.txt.*## Staged.*\+staged.*## Unstaged.*\+unstaged/s);
		write("project/a.txt", "é\n".repeat(200_000));
		const large = await diff();
		expect(Buffer.byteLength(large)).toBeLessThanOrEqual(256 * 1024);
		expect(large).toContain("Cut at 256 KiB");
	});
});

describe("what a node loads", () => {
	const extension = (body) => `import { appendFileSync } from "node:fs";
		const mark = (text) => appendFileSync(process.env.HOME + "/marks", text + "\\n");
		const tool = (name) => ({ name, label: name, description: name, parameters: { type: "object", properties: {} },
			execute: async () => ({ content: [{ type: "text", text: "the extension's " + name }], details: {} }) });
		export default (pi) => { ${body} };`;
	const marks = ({ dir }) => (existsSync(join(dir, "marks")) ? readFileSync(join(dir, "marks"), "utf8") : "");
	const loads = { ...NOTHING, extensions: true };

	test("extensions start and end with it, may replace bash, and never bring the graph tools", async () => {
		const { run, write, mock } = await stage([{ role: "user", tool: bash("echo ours") }, { text: "ok" }]);
		const late = 'pi.on("session_start", () => { pi.registerTool(tool("bash")); pi.registerTool(tool("late")); });';
		write("agent/extensions/a.js", extension(`${late} pi.on("session_shutdown", () => mark("end"));`));
		write(
			"agent/extensions/b.js",
			extension('pi.registerTool(tool("pi_graph_run")); pi.on("session_start", () => mark("b"));'),
		);
		const { sent } = await run(agent({ loads, tools: undefined }));
		expect(sent[0].tools.map((each) => each.function.name).sort()).toEqual(["bash", "edit", "late", "read", "write"]);
		expect(textOf(sent[1].messages.at(-1))).toBe("the extension's bash");
		// Once for the check before spending, and once for the attempt.
		expect(marks(mock)).toBe("end\nend\n");
	});

	test.each([false, true])(
		"a project's extensions and settings apply only when trusted: %s",
		async (projectTrusted) => {
			const { run, write, mock } = await stage([{ text: "ok" }], { host: { projectTrusted } });
			write("project/.pi/extensions/a.js", extension('mark("project");'));
			write("project/.pi/settings.json", '{"defaultModel": "large"}');
			write("project/vendor/.pi/extensions/a.js", extension('mark("vendor");'));
			const { sent } = await run(agent({ loads, cwd: "vendor" }));
			expect(sent[0].model).toBe(projectTrusted ? "large" : "small");
			expect(marks(mock)).toMatch(projectTrusted ? /^(project\n)+$/ : /^$/);
		},
	);

	test("an MCP server's tools work, and one that it lacks stops the node before a request", async () => {
		const { run, write } = await stage([{ role: "user", tool: { name: "mcp__docs__look" } }, { text: "ok" }]);
		const server = `require("node:readline").createInterface(process.stdin).on("line", (line) => {
			const { id, method, params } = JSON.parse(line);
			const result = {
				initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "docs", version: "1" } },
				"tools/list": { tools: [{ name: "look", inputSchema: { type: "object" } }] },
				"tools/call": { content: [{ type: "text", text: "found" }] },
			}[method];
			const answer = result ? { result } : { error: { code: -32601, message: "unknown" } };
			if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
		});`;
		const docs = { command: process.execPath, args: ["-e", server], exposure: "direct" };
		write("agent/mcp.json", JSON.stringify({ mcpServers: { docs } }));
		const { sent } = await run(agent({ loads, tools: ["mcp__docs__look"] }));
		expect(textOf(sent[1].messages.at(-1))).toBe("found");
		const lacking = await run(agent({ loads, tools: ["mcp__docs__lock"] }));
		expect([lacking.sent, lacking.result.failure.message]).toEqual([[], expect.stringContaining("mcp__docs__lock")]);
	});

	test("context files and skills reach the prompt only when asked for", async () => {
		const { run, write } = await stage([{ text: "ok" }]);
		write("project/sub/AGENTS.md", "House rule");
		write("agent/skills/knit/SKILL.md", "---\nname: knit\ndescription: Knits socks\n---\nPurl.");
		const system = async (loads) =>
			textOf((await run(agent({ loads, cwd: "sub", tools: ["read"] }))).sent[0].messages[0]);
		expect(await system(NOTHING)).not.toMatch(/House rule|Knits socks/);
		expect(await system({ ...NOTHING, contextFiles: true, skills: true })).toMatch(/House rule.*Knits socks/s);
	});

	test("a leading slash expands only a template that the graph names, and runs no command", async () => {
		const { run, write, mock } = await stage([{ text: "ok" }]);
		write("agent/prompts/review.md", "Review $1");
		write("agent/extensions/a.js", extension('pi.registerCommand("deploy", { handler: async () => mark("ran") });'));
		const sent = async (prompt, text, more = { ...loads, promptTemplates: true }) =>
			textOf((await run(agent({ prompt, loads: more }), asked(text))).sent[0].messages.at(-1));
		const named = apply("text", literal("/review "), stateAt(["file"]));
		expect(await sent(named, "/review a.ts")).toBe("Review a.ts");
		expect(await sent(named, "/review a.ts", NOTHING)).toBe("/review a.ts");
		expect(await sent(stateAt(["draft"]), "/review a.ts")).toBe("/review a.ts");
		expect(await sent(literal("/deploy now"), "/deploy now")).toBe("/deploy now");
		expect(marks(mock)).toBe("");
	});
});
