// Runs one attempt in the current directory, with its log on standard output, for a test to kill.
import { writeSync } from "node:fs";
import { piAgents } from "../../src/executors/agent/pi-agents.ts";
import { agent, attemptOf } from "./attempts.ts";

await piAgents({ projectTrusted: false }).execute(
	attemptOf(agent(), {
		cwd: process.cwd(),
		setup: { model: "mock/small", thinking: "off", tools: ["bash"] },
		onRecord: ({ body }) => writeSync(1, `${JSON.stringify(body)}\n`),
	}),
);
