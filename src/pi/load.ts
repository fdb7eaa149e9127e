import * as agentCore from "@earendil-works/pi-agent-core";
import * as ai from "@earendil-works/pi-ai";
import * as codingAgent from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";
import * as typebox from "typebox";
import { load } from "../../bin/load.js";

/**
 * Loads the rest of the package with a loader of its own, which is handed the host's Pi. Pi's loader would send every
 * call to an imported function through a proxy, and evaluate a module again at each dynamic import.
 */
export function loadFrontEnd(): Promise<typeof import("./front-end.ts")> {
	const virtualModules = {
		"@earendil-works/pi-agent-core": agentCore,
		"@earendil-works/pi-ai": ai,
		"@earendil-works/pi-coding-agent": codingAgent,
		"@earendil-works/pi-tui": tui,
		typebox,
	};
	return load("../src/pi/front-end.ts", virtualModules);
}

export function loadReminder(): Promise<typeof import("../commands/reminder.ts")> {
	return load("../src/commands/reminder.ts");
}
