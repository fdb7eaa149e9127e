import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** The path of a file, from the benchmark's folder. */
export function pathOf(file) {
	return fileURLToPath(new URL(file, import.meta.url));
}

/** Runs Node to its end and gives its stdout. Any exit code but 0 throws. */
export function node(args, options) {
	const settings = { encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY, stdio: ["ignore", "pipe", "pipe"] };
	const { error, status, signal, stdout, stderr } = spawnSync(process.execPath, args, { ...settings, ...options });
	if (error) throw error;
	if (status === 0) return stdout;
	const said = `${stdout.slice(-2000)}${stderr.slice(-4000)}`;
	throw new Error(`node ${args.join(" ")} ended with ${signal ?? status}:\n${said}`);
}

/** Does a workload in a process of its own, which checks the result. */
export function doApart(contender, workload, { size, dir }) {
	return JSON.parse(node([pathOf("once.mjs"), contender, workload, size, dir]));
}
