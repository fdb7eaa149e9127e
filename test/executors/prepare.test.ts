import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ModelRegistry, ModelRuntime } from "@earendil-works/pi-coding-agent";
import { expect, test } from "vitest";
import { agent, passed, submitting } from "./attempts.ts";
import { stage } from "./stage.ts";

test("a model is the launch's, else the recorded one, else the file's, else Pi's default", async () => {
	const { prepare } = await stage([], { settings: { defaultThinkingLevel: "low" } });
	const tasks = {
		plain: agent({ tools: undefined }),
		named: agent({ model: "large:high", tools: ["grep", "pi_graph_run"] }),
		keen: agent({ model: "mock/large:high", thinking: "minimal" }),
	};
	const setups = await prepare(tasks);
	expect(setups).toEqual({
		plain: { model: "mock/small", thinking: "off", tools: ["read", "bash", "edit", "write"] },
		named: { model: "mock/large", thinking: "high", tools: ["grep"] },
		keen: { model: "mock/large", thinking: "minimal", tools: [] },
	});
	const recorded = { ...setups, plain: { model: "mock/large", thinking: "high", tools: ["ls"] }, named: setups.keen };
	expect(await prepare(tasks, { recorded })).toMatchObject({ plain: recorded.plain, named: { thinking: "minimal" } });
	expect((await prepare(tasks, { model: "mock/large" })).plain).toMatchObject({ model: "mock/large", thinking: "low" });
	expect((await prepare(tasks, { recorded, model: "small" })).plain).toMatchObject({ model: "mock/small" });
});

test("everything that is missing is refused at once, by node, before any request", async () => {
	const { prepare, write, mock, cwd } = await stage([]);
	const models = JSON.parse(readFileSync(join(mock.agentDir, "models.json"), "utf8"));
	models.providers.keyless = { ...models.providers.mock, apiKey: undefined, models: [{ id: "one" }] };
	write("agent/models.json", JSON.stringify(models));
	const refusal = await prepare({
		a: agent({ model: "mock/lrage", tools: ["raed", "web_search"] }),
		b: agent({ model: "keyless/one", cwd: "gone" }),
		c: agent({ model: "mock/lrage", response: submitting({ $ref: "#/$defs/none" }) }),
	}).catch((error) => error);
	expect(refusal.name).toBe("Refusal");
	expect(refusal.message.split("\n  ").slice(1)).toEqual([
		'a, c: Pi knows no model "mock/lrage". Did you mean "mock/large"?',
		'a: There is no tool "raed". Did you mean "read"?',
		'a: There is no tool "web_search". If an extension provides it, the node must load extensions.',
		expect.stringContaining("b: There is no credential for keyless/one."),
		`b: Its working directory ${join(cwd, "gone")} does not exist.`,
		expect.stringContaining("c: Its response schema is not valid"),
	]);
	expect(mock.requests()).toEqual([]);
});

test("settings that cannot be read are refused, not replaced by defaults", async () => {
	const { prepare, write } = await stage([]);
	write("agent/settings.json", "{");
	await expect(prepare({ a: agent() })).rejects.toThrow(/settings\.json cannot be read/);
});

test.each([
	["a node", {}, { model: "extra/one" }],
	["Pi's default", { defaultProvider: "extra", defaultModel: "one" }, {}],
])("an extension's provider is loaded only when %s wants it", async (_, settings, fields) => {
	const { prepare, run, write, mock } = await stage([{ model: "one", text: "from extra" }], { settings });
	const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	const model = { id: "one", name: "One", reasoning: false, input: ["text"], cost, contextWindow: 1e5, maxTokens: 1e3 };
	const provider = { baseUrl: mock.url, api: "openai-completions", apiKey: "key", models: [model] };
	write(
		"agent/extensions/extra.js",
		`import { writeFileSync } from "node:fs";
		export default (pi) => {
			writeFileSync(process.env.HOME + "/loaded", "");
			pi.registerProvider("extra", ${JSON.stringify(provider)});
		};`,
	);
	await prepare({ a: agent({ model: "mock/small" }) });
	expect(existsSync(join(mock.dir, "loaded"))).toBe(false);
	expect((await run(agent(fields))).result).toEqual(passed("from extra"));
});

test("inside Pi a node takes the session's model, even a virtual one, and those of its tools that it can have", async () => {
	const host = { projectTrusted: false, thinking: "high", tools: ["read", "pi_graph_run", "web_search"] };
	const { prepare, run } = await stage([{ model: "large", text: "routed" }], { host });
	const runtime = await ModelRuntime.create();
	const route = () => ({ model: runtime.getModel("mock", "large"), thinkingLevel: "low" });
	runtime.registerVirtualModel({
		provider: "router",
		id: "auto",
		name: "Auto",
		thinkingLevels: ["low", "high"],
		route,
	});
	Object.assign(host, { modelRegistry: new ModelRegistry(runtime), model: runtime.getModel("router", "auto") });
	const task = agent({ tools: undefined });
	expect(await prepare({ a: task })).toEqual({ a: { model: "router/auto", thinking: "high", tools: ["read"] } });
	const { result, messages } = await run(task);
	expect([result.output, messages.at(-1).turn.model]).toEqual(["routed", "mock/large"]);
});
