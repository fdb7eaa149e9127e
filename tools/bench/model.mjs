import { spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathOf } from "./child.mjs";
import { text } from "./payload.mjs";
import { TURNS_PER_SESSION } from "./workloads.mjs";

/** What both sides ask of the model. */
export const AGENT = { provider: "mock", model: "small", prompt: "Begin at note-0.", tools: ["read"] };

/** Serves the mock model until this process ends. Each note makes it read the next, and the last makes it answer. */
export async function startModel(home) {
	const agentDir = process.env.PI_CODING_AGENT_DIR;
	mkdirSync(agentDir);
	const rules = [];
	for (let turn = 1; turn < TURNS_PER_SESSION; turn++) {
		const path = join(home, `${turn}.txt`);
		writeFileSync(path, `note-${turn}\n${text()}`);
		rules.push({ match: `note-${turn - 1}`, tool: { name: "read", args: { path } } });
	}
	rules.push({ match: `note-${TURNS_PER_SESSION - 1}`, text: text() });
	const rulesFile = join(home, "rules.json");
	writeFileSync(rulesFile, JSON.stringify(rules));

	const args = [pathOf("../mock-model.mjs"), "--rules", rulesFile, "--models-json", join(agentDir, "models.json")];
	const server = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "ignore"] });
	process.on("exit", () => server.kill());
	const { value: url } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
	if (!url) throw new Error("The mock model did not start.");
	server.stdout.destroy();
	server.unref();
}
