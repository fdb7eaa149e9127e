import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LOG_FORMAT } from "../../src/engine/events.ts";
import { createLog, openLog } from "../../src/log/level-log.ts";
import { ROOT, workspace } from "../support/workspace.ts";

/**
 * Run folders as the release of each log format stored them, with no summary. They are never edited or made again.
 * Each waits on its last question, and `expected.json` has the route so far and the result after a "yes".
 */
const STORED = join(ROOT, "test/fixtures/stored");
const runs = readdirSync(STORED).flatMap((format) =>
	Object.entries(JSON.parse(readFileSync(join(STORED, format, "expected.json"), "utf8"))).map(([runId, expected]) => ({
		format,
		runId,
		...expected,
	})),
);

function restored({ format, runId }, env = {}) {
	const space = workspace(env);
	cpSync(join(STORED, format, runId), join(space.home, "runs", runId), { recursive: true });
	return space;
}

test("every log format has stored runs", () => {
	expect(readdirSync(STORED)).toEqual(Array.from({ length: LOG_FORMAT }, (_, index) => `format-${index + 1}`));
});

test.for(runs)("$graph in $format replays in another time zone, explains itself and goes on", async (run) => {
	const { cli, command } = restored(run, { TZ: "Pacific/Chatham" });
	expect(await cli("replay", run.runId, "--json")).toMatchObject({ code: 0, json: { identical: true } });
	const { data } = await command("explain", run.runId, "--json");
	expect([data.status, data.route.map(({ visit }) => visit)]).toEqual(["waiting", run.route]);
	expect((await command("resume", run.runId, "yes")).data).toMatchObject({ status: "completed", result: run.result });
});

test("a run in a later log format is refused plainly", async () => {
	const [run] = runs;
	const { command, home, write } = restored(run);
	const old = await openLog(join(home, "runs", run.runId), "process");
	const [[first]] = await Array.fromAsync(old.read());
	await old.close();
	write("../home/runs/later/notes", "");
	const later = await createLog(join(home, "runs", "later"), "process");
	await later.append({
		...first,
		events: [{ ...first.events[0], format: LOG_FORMAT + 1 }, { type: "not_yet_invented" }],
	});
	await later.close();
	for (const name of ["status", "explain", "replay", "resume", "stop"]) {
		expect(await command(name, "later")).toMatchObject({
			exitCode: 2,
			text: expect.stringMatching(/log format 2.*Upgrade/),
		});
	}
});
