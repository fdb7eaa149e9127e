// Does one workload in a given folder, with no warm-up and no clock: once.mjs <contender> <workload> <size> <dir>
import { enter } from "./contenders.mjs";
import { jobIn } from "./scratch.mjs";

const [contender, workload, size, dir] = process.argv.slice(2);
const work = await enter(contender, workload);
const check = await work(jobIn(dir, Number(size)));
console.log(JSON.stringify(await check()));
