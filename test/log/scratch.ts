import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export function scratch() {
	const dir = realpathSync(mkdtempSync(join(tmpdir(), "graphlog-")));
	onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
	return dir;
}

/** Runs a program of this folder, after `wrapper` if there is one. `lines` grows as it prints. */
export function start(name, args, wrapper = []) {
	const [command, ...rest] = [...wrapper, process.execPath, fileURLToPath(new URL(name, import.meta.url)), ...args];
	const child = spawn(command, rest, { stdio: ["pipe", "pipe", "inherit"] });
	onTestFinished(() => void child.kill("SIGKILL"));
	let output = "";
	child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
	const lines = () => output.split("\n").slice(0, -1);
	const ended = once(child, "close").then(lines);
	return {
		child,
		ended,
		async printed(count) {
			while (lines().length < count) await once(child.stdout, "data");
			return lines();
		},
		kill: () => child.kill("SIGKILL") && ended,
	};
}
