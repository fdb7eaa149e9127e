import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { createLog, openLog } from "../../src/log/level-log.ts";
import { filesIn, finished, gather, message, noise, reopen, step, steps, store, withLog } from "./records.ts";
import { scratch, start } from "./scratch.ts";

/** LevelDB frames each write with seven bytes, of which the fifth and sixth give its length. */
function writesIn(dir) {
	const bytes = readFileSync(filesIn(dir, /\.log$/)[0]);
	let count = 0;
	for (let at = 0; at < bytes.length; at += 7 + bytes.readUInt16LE(at + 4)) count++;
	return count;
}

describe("appending and reading", () => {
	test("records of one tick share a write, and so do those that arrive while it is in flight", async () => {
		const dir = scratch();
		const log = await createLog(dir, "disk");
		const records = [1, 2, 3, 4, 5, 6].map((seq) => message(seq, { seq }));
		const first = records.slice(0, 3).map((record) => log.append(record));
		await new Promise(process.nextTick);
		await new Promise(process.nextTick);
		const second = records.slice(3).map((record) => log.append(record));
		await log.close();
		await Promise.all([...first, ...second]);
		expect(writesIn(dir)).toBe(2);
		expect(await reopen(dir, { bodies: true })).toEqual({ records });
	});

	test("a record is encoded before append returns", async () => {
		const log = await createLog(scratch(), "process");
		const output = { n: 1 };
		const stored = log.append(finished(1, output));
		output.n = 2;
		await stored;
		expect(await gather(log.read())).toEqual({ records: [finished(1, { n: 1 })] });
		await log.close();
	});

	test("a read gives what was stored when it was called, in batches, while appends go on", async () => {
		const dir = await store(scratch(), steps(400));
		await withLog(dir, async (log) => {
			const reading = log.read();
			const batches = [];
			await log.append(step(400));
			for await (const batch of reading) await log.append(step(400 + batches.push(batch)));
			expect(batches.length).toBeGreaterThan(1);
			expect(batches.flat()).toEqual(steps(400));
			expect(await gather(log.read())).toEqual({ records: steps(401 + batches.length) });
		});
	});

	test("large values are not gathered into one batch", async () => {
		const dir = await store(
			scratch(),
			[1, 2, 3].map((seq) => finished(seq, noise(seq, 1_100_000))),
		);
		const batches = await withLog(dir, (log) => Array.fromAsync(log.read()));
		expect(batches.map((batch) => batch.length)).toEqual([1, 1, 1]);
	});

	test("a read can start after any event, and asking for a body that never was leaves the log sound", async () => {
		const records = [...steps(3), message(19, "hello")];
		const dir = await store(scratch(), records);
		await withLog(dir, async (log) => {
			const seqsAfter = async (after) => (await Array.fromAsync(log.read({ after }))).flat().map(({ seq }) => seq);
			expect(await Promise.all([6, 8, 19, 99].map(seqsAfter))).toEqual([[7, 13, 19], [13, 19], [], []]);
			expect(await log.bodies([19, 19])).toEqual(["hello", "hello"]);
			await expect(log.bodies([19, 2])).rejects.toMatchObject({ code: "LOG_DAMAGED", details: { seq: 2 } });
		});
		expect(await reopen(dir, { bodies: true })).toEqual({ records });
	});

	test("closing ends a read in progress with an error that is not damage", async () => {
		const dir = await store(scratch(), steps(400));
		const log = await openLog(dir, "process");
		const reading = log.read()[Symbol.asyncIterator]();
		await reading.next();
		await Promise.all([log.close(), log.close()]);
		for (const batches of [reading, log.read()]) expect((await gather(batches)).error.message).toMatch(/been closed/);
		await expect(log.append(step(400))).rejects.toMatchObject({ code: "LOG_WRITE_FAILED" });
		expect(await reopen(dir)).toEqual({ records: steps(400) });
	});

	test.each([
		["out of sequence", finished(9, null), /event 9 does not follow event 6/],
		["not JSON", finished(7, 1n), /a bigint is not JSON/],
	])("a record that is %s fails, with all after it and none before it", async (_, bad, cause) => {
		const dir = scratch();
		const log = await createLog(dir, "process");
		const results = await Promise.allSettled([step(0), bad, step(1)].map((record) => log.append(record)));
		const failed = { reason: { code: "LOG_WRITE_FAILED", message: expect.stringMatching(cause) } };
		expect(results).toMatchObject([{ status: "fulfilled" }, failed, failed]);
		await expect(withLog(dir, (again) => again.append(step(0)))).rejects.toThrow(/1 does not follow event 6/);
		expect(await reopen(dir)).toEqual({ records: steps(1) });
	});
});

describe("opening", () => {
	test("a second open in this process is refused and keeps the lock, by any path and after a reload", async () => {
		const base = scratch();
		const [dir, link, moved] = ["run", "link", "moved"].map((name) => join(base, name));
		mkdirSync(dir);
		symlinkSync(dir, link);
		const log = await openLog(await store(dir, steps(1)), "process");
		vi.resetModules();
		const reloaded = await import("../../src/log/level-log.ts");
		expect(reloaded.openLog).not.toBe(openLog);
		for (const take of [openLog, createLog, reloaded.openLog]) {
			for (const path of [dir, link]) await expect(take(path, "disk")).rejects.toMatchObject({ code: "LOG_BUSY" });
		}
		renameSync(dir, moved);
		await expect(openLog(moved, "disk")).rejects.toMatchObject({ code: "LOG_BUSY" });
		expect(await start("writer.ts", ["open", moved, "disk"]).ended).toEqual(["LOG_BUSY"]);
		await log.close();
		expect(await reopen(moved)).toEqual({ records: steps(1) });
	});

	test("a log that is absent or recorded nothing is missing, and one that exists is not created again", async () => {
		const [bare, empty, used] = [scratch(), await store(scratch(), []), await store(scratch(), steps(1))];
		for (const dir of [join(bare, "absent"), bare, empty]) expect((await reopen(dir)).error.code).toBe("LOG_MISSING");
		expect(readdirSync(bare)).toEqual([]);
		await expect(createLog(used, "disk")).rejects.toMatchObject({ code: "LOG_WRITE_FAILED" });
		expect(await reopen(used)).toEqual({ records: steps(1) });
	});

	test("a later storage format is refused with its files untouched", async () => {
		const dir = await store(scratch(), steps(1));
		const line = "graphlog 2 000000000006";
		writeFileSync(join(dir, "head"), `${line} ${crc32(line).toString(16).padStart(8, "0")}\nmore\n`);
		const files = filesIn(dir);
		const { error } = await reopen(dir);
		expect(error).toMatchObject({ code: "LOG_NEWER", message: expect.stringMatching(/format 2.*Upgrade/) });
		expect(filesIn(dir)).toEqual(files);
	});
});

describe("in a process of its own", () => {
	test.each(["disk", "process"])("under %s, a kill frees the lock and loses nothing acknowledged", async (mode) => {
		const dir = scratch();
		const writer = start("writer.ts", ["append", dir, mode, "Infinity"]);
		await writer.printed(50);
		expect((await reopen(dir)).error.code).toBe("LOG_BUSY");
		expect(readdirSync(dir).sort()).toEqual(["db", "head"]);
		const acknowledged = (await writer.kill()).length;
		const { records, error } = await reopen(dir);
		expect([error, records.length - acknowledged]).toEqual([undefined, expect.toBeOneOf([0, 1])]);
		await withLog(dir, (log) => log.append(step(records.length)));
		expect(await reopen(dir)).toEqual({ records: steps(records.length + 1) });
	});

	test("a failed write closes the log, fails every later append, and loses nothing acknowledged", async () => {
		const dir = scratch();
		const limited = ["sh", "-c", 'ulimit -f 64; exec "$@"', "sh"];
		const lines = await start("writer.ts", ["append", dir, "disk", "1000"], limited).ended;
		const [failed, later, reopened] = lines.splice(-3);
		expect([failed, later]).toEqual(["LOG_WRITE_FAILED", "LOG_WRITE_FAILED"]);
		// Never busy. Opening writes a table, which may itself be over the limit.
		expect(reopened).toBeOneOf(["done", "LOG_WRITE_FAILED"]);
		expect(lines.length).toBeGreaterThan(10);
		await withLog(dir, (log) => log.append(step(lines.length)));
		expect(await reopen(dir)).toEqual({ records: steps(lines.length + 1) });
	});

	test("under disk, all that leads to a record is synced before it is acknowledged", async ({ skip }) => {
		skip(spawnSync("strace", ["true"]).status !== 0, "strace cannot run here");
		const base = scratch();
		const [dir, trace] = [join(base, "runs/one"), join(base, "trace")];
		mkdirSync(dir, { recursive: true });
		const traced = ["strace", "-fy", "--seccomp-bpf", "-e", "trace=fsync,fdatasync,write,rename", "-o", trace];
		await start("writer.ts", ["append", dir, "disk", "2"], traced).ended;
		const calls = readFileSync(trace, "utf8");
		const [first, second, closing] = calls
			.slice(calls.lastIndexOf("CURRENT"))
			.split(/write\(1<.*"\d\\n"/)
			.map((part) => Array.from(part.matchAll(/sync\(\d+<(.*?)>/g), ([, path]) => path));
		const [wal, head] = [filesIn(dir, /\.log$/)[0], join(dir, "head")];
		expect(first).toEqual(expect.arrayContaining([wal, head, join(dir, "db"), dir, join(base, "runs"), base]));
		expect([second, closing]).toEqual([[wal], [head]]);
	});
});
