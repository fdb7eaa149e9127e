import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

/** A zombie does not count: where nothing reaps orphans, it stays for ever. */
export function isRunning(pid) {
	if (process.platform !== "linux") return /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", `${pid}`]).stdout);
	return existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
}
