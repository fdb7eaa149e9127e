import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { executeLine } from "../../src/commands/execute.ts";
import { graphFile } from "./graphs.ts";
import { startMock } from "./mock-model.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A scratch project with its own Pi agent folder and runs, for one test. `env` adds to the environment. */
export function workspace(env = {}) {
	const base = realpathSync(mkdtempSync(join(tmpdir(), "graphlog-")));
	const [cwd, home] = [join(base, "my project"), join(base, "home")];
	const ours = { PI_OFFLINE: "1", PI_CODING_AGENT_DIR: join(base, "agent"), ...env, GRAPHLOG_HOME: home };
	const children = [];
	mkdirSync(cwd);
	onTestFinished(() => {
		for (const child of children) child.kill("SIGKILL");
		vi.unstubAllEnvs();
		rmSync(base, { recursive: true, force: true, maxRetries: 3 });
	});

	const write = (name, content) => {
		const path = join(cwd, name);
		mkdirSync(dirname(path), { recursive: true });
		writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
		return name;
	};

	/** Starts any program here. `done` gives its exit code and output, with stdout parsed as `json` where it is JSON. */
	const program = (command, args, { stdin = "" } = {}) => {
		const child = spawn(command, args, { cwd, env: { PATH: process.env.PATH, HOME: base, ...ours } });
		children.push(child);
		const output = { stdout: "", stderr: "" };
		for (const name of ["stdout", "stderr"])
			child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
		child.stdin.on("error", () => {}).end(stdin);
		const done = new Promise((resolve) =>
			child.on("close", (code) => resolve({ code, ...output, json: parsed(output.stdout) })),
		);
		return { child, output, done };
	};
	const start = (...args) => program(process.execPath, [join(ROOT, "bin/graphlog.js"), ...args]);

	return {
		cwd,
		home,
		write,
		program,
		start,
		graph: (graph, name = "graph.json") => write(name, graphFile(graph)),
		/** The CLI, as a process. */
		cli: (...args) => start(...args).done,
		/** The same command table in this process, which is quicker. A last argument that is an object adds to the front end. */
		async command(...args) {
			for (const [name, value] of Object.entries(ours)) vi.stubEnv(name, value);
			const more = typeof args.at(-1) === "object" ? args.pop() : {};
			const [progress, printed] = [[], []];
			const front = {
				prefix: "graphlog",
				by: "the tester",
				driver: "person",
				cwd,
				columns: 100,
				progress: (text) => progress.push(text),
				print: async (text) => printed.push(text),
				signal: new AbortController().signal,
			};
			const executed = await executeLine(args, { ...front, ...more });
			return { ...executed, progress: progress.join("\n"), printed: printed.join("\n") };
		},
	};
}

function parsed(text) {
	try {
		return JSON.parse(text);
	} catch {
		return undefined;
	}
}

/** Waits for something that another process brings about. */
export function until(condition, interval = 25) {
	return vi.waitUntil(condition, { timeout: 30_000, interval });
}

/** A workspace whose Pi talks to the mock model. */
export async function mockedWorkspace(rules, settings?) {
	const mock = await startMock(rules, settings);
	onTestFinished(() => mock.stop());
	return { ...workspace(mock.env), mock };
}
