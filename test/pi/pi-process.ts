import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { vi } from "vitest";
import { graphFile } from "../support/graphs.ts";
import { startMock } from "../support/mock-model.ts";
import { ROOT } from "../support/workspace.ts";

const PI = join(ROOT, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js");
/** Shared, or each test would compile the whole package afresh. */
const CACHE = join(ROOT, "node_modules/.cache");

export const until = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 10 });

/** A scratch project, a mock model and real `pi` processes with the extension. `graphs` become the user's, by name. */
export async function project({ onTestFinished }, graphs = {}, rules = []) {
	const mock = await startMock([...rules, { text: "chat" }]);
	const cwd = join(mock.dir, "my project");
	const children = [];
	mkdirSync(cwd);
	onTestFinished(async () => {
		for (const child of children) child.kill("SIGKILL");
		await mock.stop();
	});
	const write = (path, content) => {
		mkdirSync(dirname(path), { recursive: true });
		writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
	};
	for (const [name, graph] of Object.entries(graphs)) {
		write(join(mock.agentDir, "graphs", `${name}.json`), graphFile({ name, ...graph }));
	}

	const start = (program, args) => {
		const env = { ...mock.env, GRAPHLOG_HOME: join(mock.dir, "home"), XDG_CACHE_HOME: CACHE };
		const child = spawn(process.execPath, [program, ...args], { cwd, env });
		children.push(child);
		const output = { stdout: "", stderr: "" };
		for (const name in output) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
		return { child, output, done: once(child, "close").then(([code]) => ({ code, ...output })) };
	};
	const pi = (...args) => start(PI, ["-e", ROOT, ...args]);

	return {
		mock,
		cwd,
		write,
		/** Pi with no input. */
		headless(...args) {
			const started = pi(...args);
			started.child.stdin.end();
			return started;
		},
		cli: async (...args) => JSON.parse((await start(join(ROOT, "bin/graphlog.js"), [...args, "--json"]).done).stdout),
		rpc: (...args) => rpcClient(pi("--mode", "rpc", ...args)),
	};
}

function rpcClient({ child, output, done }) {
	const events = [];
	const replied = new Set();
	let calls = 0;
	createInterface(child.stdout).on("line", (line) => events.push(JSON.parse(line)));
	const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
	const call = async (type, fields = {}) => {
		const id = `call-${++calls}`;
		send({ id, type, ...fields });
		const response = await until(() => events.find((event) => event.id === id));
		if (!response.success) throw new Error(response.error);
		return response.data;
	};
	const outcomes = () => outcomesIn(events);
	return {
		events,
		output,
		call,
		outcomes,
		say: (message) => call("prompt", { message }),
		/** The nth outcome in the conversation, counted from 1, once it is there. */
		outcome: (n) => until(() => outcomes()[n - 1]),
		/** Sends a command that runs nothing, and gives its note. */
		async command(message) {
			await call("prompt", { message });
			return events.findLast(({ type }) => type === "entry_appended").entry.data;
		},
		/** Sends a message to the model, and gives the tool results of its turn. */
		async chat(message) {
			const from = events.length;
			await call("prompt", { message });
			await until(() => events.slice(from).some(({ type }) => type === "agent_settled"));
			return toolResultsIn(events.slice(from));
		},
		/** Waits for the next dialog and, if there is a `reply`, gives it. */
		async dialog(reply?) {
			const isNew = ({ id, method }) => ["select", "input", "confirm"].includes(method) && !replied.has(id);
			const request = await until(() => events.find(isNew));
			replied.add(request.id);
			if (reply) send({ type: "extension_ui_response", id: request.id, ...reply });
			return request;
		},
		quit() {
			child.stdin.end();
			return done;
		},
	};
}

export function outcomesIn(events) {
	const posted = events.filter(({ type, message }) => type === "message_end" && message.customType === "graph");
	return posted.map(({ message }) => message.details.data);
}

export function toolResultsIn(events) {
	const ended = events.filter(({ type }) => type === "tool_execution_end");
	return ended.map(({ isError, result }) => ({ isError, text: result.content[0].text, ...result.details }));
}
