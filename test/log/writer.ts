import { writeSync } from "node:fs";
import { createLog, openLog } from "../../src/log/level-log.ts";
import { step } from "./records.ts";

const [job, dir, durability, count] = process.argv.slice(2);
const say = (text) => writeSync(1, `${text}\n`);
const outcome = (promise) =>
	promise.then(
		() => "done",
		(error) => error.code,
	);

if (job === "open") say(await outcome(openLog(dir, durability)));
else {
	const log = await createLog(dir, durability);
	for (let n = 0; n < Number(count); n++) {
		const result = await outcome(log.append(step(n)));
		say(result === "done" ? n + 1 : result);
		if (result === "done") continue;
		say(await outcome(log.append(step(n + 1))));
		say(await outcome(openLog(dir, durability).then((again) => again.close())));
		break;
	}
	await log.close();
}
