import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { pathOf } from "./child.mjs";

const changedAt = (file) => statSync(pathOf(file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Installs the peers on first use, and again when their lock has changed. */
export function installPeers() {
	if (changedAt("peers/node_modules/.package-lock.json") >= changedAt("peers/package-lock.json")) return;
	console.error("Installing the peers in tools/bench/peers.");
	execSync("npm ci --ignore-scripts --no-audit --no-fund", { cwd: pathOf("peers"), stdio: ["ignore", 2, 2] });
}
