import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { outcomeOf } from "../../projections/outcome.ts";
import { decide } from "../engine/decide.ts";
import { type Fact, LOG_FORMAT, type LogRecord, type RunStarted } from "../engine/events.ts";
import type { Durability } from "../log/event-log.ts";
import { createLog } from "../log/level-log.ts";
import { messageOf, Refusal } from "../plan/refusal.ts";
import { checkInput } from "./input.ts";
import { Owner, type Tenure } from "./owner.ts";
import { placeOf, type RunPlace, runsDir } from "./runs.ts";
import { serve } from "./serve.ts";
import { summaryOf, writeSummary } from "./summary.ts";
import { lockTree } from "./tree-lock.ts";

/** What the process that takes a run brings to it. */
export type Host = Pick<Tenure, "by" | "executors" | "ask" | "onRecord"> & { durability?: Durability };

export type Launch = Omit<RunStarted, "type" | "format" | "runId" | "by" | "dir">;

/** Resolves once the run's first record is stored. Until then it has had no effect. */
export async function startRun(home: string, launch: Launch, host: Host): Promise<Owner> {
	checkInput(launch.plan, launch.input);
	const place = placeOf(home, newRunId());
	const fact: Fact = {
		type: "run_started",
		format: LOG_FORMAT,
		runId: place.runId,
		dir: place.dir,
		by: host.by,
		...launch,
	};
	const { state, record } = decide(undefined, fact, Date.now());
	try {
		mkdirSync(runsDir(home), { recursive: true, mode: 0o700 });
		mkdirSync(place.dir, { mode: 0o700 });
	} catch (error) {
		throw new Refusal("STORE_UNWRITABLE", `Runs cannot be stored under ${home}: ${messageOf(error)}`);
	}
	try {
		return await own(
			place,
			{ ...host, dir: place.dir, state },
			() => createLog(place.dir, host.durability ?? "disk"),
			record,
		);
	} catch (error) {
		rmSync(place.dir, { recursive: true, force: true });
		throw error;
	}
}

/** Begins with a letter, so that no shell tool or parser takes it for a number. */
function newRunId(): string {
	const hex = randomUUID().replaceAll("-", "");
	return "abcdef"[Number.parseInt(hex.slice(-2), 16) % 6] + hex.slice(0, 9);
}

/** Locks the tree if the run writes to it, announces this process as its owner, then stores `record`, already applied to the state. */
export async function own(
	place: RunPlace,
	tenure: Omit<Tenure, "log">,
	open: () => Promise<Tenure["log"]>,
	record: LogRecord,
): Promise<Owner> {
	const { state, by } = tenure;
	const release = await lockTree(place.home, state.launch);
	const onLeave: Tenure["onLeave"] = async ({ status }) => {
		await release?.();
		if (status === "completed" && existsSync(join(place.dir, "worktrees")))
			await (await import("../executors/git/worktree.ts")).closeWorktrees(place);
	};
	let stored: Promise<void> | undefined;
	const owner = await serve(place, async (address) => {
		writeSummary(place.dir, summaryOf(state.launch, outcomeOf(state), { pid: process.pid, by, address }));
		const taken = new Owner({ ...tenure, onLeave, log: await open() });
		stored = taken.commit(record);
		return taken;
	}).catch(async (error: unknown) => {
		await release?.();
		throw error;
	});
	await stored;
	return owner;
}
