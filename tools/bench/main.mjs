// Measures pi-graphlog beside its peers. The table goes to stdout and progress to stderr; a miss exits with 1.
import { parseArgs } from "node:util";
import { installPeers } from "./install.mjs";
import { measure } from "./measure.mjs";
import { judge, machine, table } from "./report.mjs";
import { rowsNamed } from "./rows.mjs";
import { scratchFolder } from "./scratch.mjs";

function request() {
	try {
		const options = { samples: { type: "string", default: "3" } };
		const { values, positionals } = parseArgs({ options, allowPositionals: true });
		if (!/^[1-9]\d*$/.test(values.samples)) throw new Error("--samples takes a whole number from 1.");
		return { rows: rowsNamed(positionals), samples: Number(values.samples) };
	} catch (error) {
		console.error(`${error.message}\nusage: npm run bench -- [--samples N] [row...]`);
		process.exit(2);
	}
}

const { rows, samples } = request();
const where = machine();
installPeers();
process.env.BENCH_SCRATCH = scratchFolder();
const probes = rows.flatMap(({ ours, peers }) => [ours, ...peers]);
const samplesOf = measure(probes, samples);
const verdicts = rows.map((row) => judge(row, samplesOf));
console.log(`${table(verdicts)}\n\nMedians of ${samples}. ${where}`);
process.exitCode = verdicts.every(({ isMet }) => isMet) ? 0 : 1;
