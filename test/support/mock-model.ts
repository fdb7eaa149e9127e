import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const SERVER = fileURLToPath(new URL("../../tools/mock-model.mjs", import.meta.url));

/** Of the caller's environment, a child keeps only these, so that no real credential reaches it. */
const INHERITED = ["PATH", "TMPDIR", "LANG", "SystemRoot"];

/**
 * Starts tools/mock-model.mjs, whose head describes `rules`, with a scratch Pi agent directory that knows the models
 * mock/small (the default) and mock/large. `settings` go into its settings.json; Pi's retries wait 1 ms.
 */
export async function startMock(rules: object[], settings: object = {}) {
	const dir = mkdtempSync(join(tmpdir(), "graphlog-mock-"));
	const [agentDir, rulesFile, log] = ["agent", "rules.json", "requests.jsonl"].map((name) => join(dir, name));
	mkdirSync(agentDir);
	writeFileSync(rulesFile, JSON.stringify(rules));
	writeFileSync(log, "");
	const defaults = { defaultProvider: "mock", defaultModel: "small", retry: { baseDelayMs: 1 } };
	writeFileSync(join(agentDir, "settings.json"), JSON.stringify({ ...defaults, ...settings }));

	const flags = ["--rules", rulesFile, "--log", log, "--models-json", join(agentDir, "models.json")];
	const server = spawn(process.execPath, [SERVER, ...flags], { stdio: ["ignore", "pipe", "inherit"] });
	const exited = once(server, "exit");
	const kill = () => server.kill();
	process.once("exit", kill);
	const { value: url } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
	if (!url) throw new Error("The mock model did not start.");

	/** Every request so far, as `{n, time, rule, body}`. */
	const requests = () =>
		readFileSync(log, "utf8")
			.split("\n")
			.slice(0, -1)
			.map((line) => JSON.parse(line));

	return {
		url: url as string,
		/** A scratch folder, removed by `stop`. It is also the `HOME` in `env`. */
		dir,
		agentDir,
		/** The whole environment for a child process. */
		env: {
			...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.includes(name))),
			HOME: dir,
			PI_OFFLINE: "1",
			PI_CODING_AGENT_DIR: agentDir,
		},
		requests,
		/** Resolves with the nth request, counted from 1, once it has arrived. */
		async request(n: number, timeoutMs = 30_000) {
			for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(5)) {
				const request = requests()[n - 1];
				if (request) return request;
			}
			throw new Error(`The mock model got ${requests().length} requests, and never number ${n}.`);
		},
		async stop() {
			process.off("exit", kill);
			kill();
			await exited;
			rmSync(dir, { recursive: true, force: true });
		},
	};
}

export type Mock = Awaited<ReturnType<typeof startMock>>;
