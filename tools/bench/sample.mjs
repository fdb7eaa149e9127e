// Takes one sample, and prints {ms, peakBytes, storeBytes}. To profile it:
//   node --cpu-prof --cpu-prof-dir="$PWD/profiles" tools/bench/sample.mjs process loop 10000
// The contender "cli" hands Node's flags on to the command that it times, whose profile is the later of the two.
import { join } from "node:path";
import { doApart } from "./child.mjs";
import { CONTENDERS, enter } from "./contenders.mjs";
import { startModel } from "./model.mjs";
import { bytesIn, jobIn, moveIntoScratch } from "./scratch.mjs";
import { WORKLOADS } from "./workloads.mjs";

const [contender, workload, sizeText] = process.argv.slice(2);
if (!Object.hasOwn(CONTENDERS, contender) || !Object.hasOwn(WORKLOADS, workload) || !/^[1-9]\d*$/.test(sizeText)) {
	console.error(
		`usage: sample.mjs <${Object.keys(CONTENDERS).join("|")}> <${Object.keys(WORKLOADS).join("|")}> <size>`,
	);
	process.exit(2);
}

const home = moveIntoScratch();
const { reads, needsModel } = WORKLOADS[workload];
if (needsModel) await startModel(home);
const work = await enter(contender, workload);

async function measure(job) {
	if (reads) doApart(CONTENDERS[contender].writer, reads, job);
	const started = performance.now();
	const check = await work(job);
	const ms = performance.now() - started;
	const peakBytes = process.resourceUsage().maxRSS * 1024;
	const storeBytes = bytesIn(job.store);
	await check();
	return { ms, peakBytes, storeBytes };
}

// Contenders import some modules on first use. The smallest job, in a store of its own, keeps that off the clock.
await measure(jobIn(join(home, "warm-up"), 1));
const job = { ...jobIn(join(home, "measured"), Number(sizeText)), nodeFlags: process.execArgv };
console.log(JSON.stringify(await measure(job)));
