import { setTimeout as sleep } from "node:timers/promises";
import { node } from "../child.mjs";
import { unevenBranches } from "../workloads.mjs";

export function idle({ size }) {
	const printed = Array.from({ length: size }, () => node(["-e", "0"]));
	return () => ({ count: printed.length });
}

/** The critical path: one branch's waits, with no engine. */
export async function uneven({ size }) {
	const branches = unevenBranches(size);
	for (const ms of branches[0]) await sleep(ms);
	return () => ({ count: branches.flat().length });
}
