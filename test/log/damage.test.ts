import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { Level } from "level";
import { describe, expect, test } from "vitest";
import { filesIn, finished, message, noise, reopen, STEP_EVENTS, step, steps, store, withLog } from "./records.ts";
import { scratch } from "./scratch.ts";

const [WAL, TABLE, MANIFEST, CURRENT] = [/^db.*\.log$/, /^db.*\.ldb$/, /^db.MANIFEST/, /^db.CURRENT/];

/** A second open moves the records from the `.log` file into a table. */
async function tabled(records) {
	const dir = await store(scratch(), records);
	await reopen(dir);
	return dir;
}

/** Flips a bit at an offset, or where some text is stored. */
function flip(file, place) {
	const bytes = readFileSync(file);
	const offset = typeof place === "string" ? bytes.indexOf(place) : place;
	expect(offset).toBeGreaterThanOrEqual(0);
	bytes[offset] ^= 1;
	writeFileSync(file, bytes);
}

function inside(n) {
	return step(n).events[0].output.slice(500, 520);
}

async function edit(dir, change) {
	const db = new Level(join(dir, "db"), { valueEncoding: "buffer" });
	await change(db);
	await db.close();
}

function key(range, seq) {
	return range + String(seq).padStart(12, "0");
}

function damagedAt(seq) {
	return { code: "LOG_DAMAGED", message: expect.stringContaining(`damaged at event ${seq}:`), details: { seq } };
}

/** Every open gives the steps before the damage and names it, and nothing can be appended. */
async function expectSoundUpTo(dir, count) {
	const error = damagedAt(1 + count * STEP_EVENTS);
	for (let open = 0; open < 2; open++) expect(await reopen(dir)).toMatchObject({ records: steps(count), error });
	await expect(withLog(dir, (log) => log.append(step(count)))).rejects.toMatchObject(error);
}

describe("damage is reported with its sequence number on every open", () => {
	test("a flipped bit in a .log file, which is kept as it was", async () => {
		const dir = await store(scratch(), steps(60));
		const [wal] = filesIn(dir, WAL);
		flip(wal, inside(3));
		const damaged = readFileSync(wal);
		// An open that reads nothing learns nothing, and must not cost the evidence.
		await withLog(dir, () => {});
		await expectSoundUpTo(dir, 3);
		expect(filesIn(dir, /^aside.*\.log$/).some((file) => readFileSync(file).equals(damaged))).toBe(true);
		const kept = filesIn(dir, /^aside/);
		await reopen(dir);
		expect(filesIn(dir, /^aside/)).toEqual(kept);
	});

	test("a cut .log file, and a lost one", async () => {
		const [cut, lost] = [await store(scratch(), steps(5)), await store(scratch(), steps(5))];
		const [wal] = filesIn(cut, WAL);
		truncateSync(wal, statSync(wal).size - 1);
		await expectSoundUpTo(cut, 4);
		rmSync(filesIn(lost, WAL)[0]);
		await expectSoundUpTo(lost, 0);
	});

	test("a flipped bit in a table", async () => {
		const dir = await tabled(steps(60));
		flip(filesIn(dir, TABLE)[0], inside(40));
		await expectSoundUpTo(dir, 40);
	});

	test("a table's block that LevelDB cannot read", async () => {
		const dir = await tabled(steps(60));
		const [table] = filesIn(dir, TABLE);
		const bytes = readFileSync(table);
		writeFileSync(table, bytes.fill(0xff, bytes.indexOf(inside(30)), bytes.indexOf(inside(59))));
		const { records } = await reopen(dir);
		// A block holds about fourteen of these, and is lost whole.
		expect(records.length).toBeGreaterThan(15);
		await expectSoundUpTo(dir, records.length);
	});

	test.each([
		["table", TABLE],
		["manifest", MANIFEST],
		["CURRENT file", CURRENT],
	])("a lost or cut %s", async (_, pattern) => {
		for (const spoil of [rmSync, (file) => truncateSync(file, statSync(file).size >> 1)]) {
			const dir = await tabled(steps(5));
			spoil(filesIn(dir, pattern)[0]);
			const tables = filesIn(dir, TABLE).map((file) => readFileSync(file));
			await expectSoundUpTo(dir, 0);
			expect(filesIn(dir, /\.ldb$/).map((file) => readFileSync(file))).toEqual(expect.arrayContaining(tables));
		}
	});

	test("a lost database", async () => {
		const dir = await store(scratch(), steps(2));
		rmSync(join(dir, "db"), { recursive: true });
		await expectSoundUpTo(dir, 0);
	});

	test("a lost or altered head marker, after all the records", async () => {
		for (const spoil of [rmSync, (file) => flip(file, "1 0")]) {
			const dir = await store(scratch(), steps(2));
			spoil(join(dir, "head"));
			await expectSoundUpTo(dir, 2);
		}
	});

	test("a record in the place of another, to a reader that starts there too", async () => {
		const dir = await store(scratch(), steps(4));
		await edit(dir, async (db) => db.put(key("r", 13), await db.get(key("r", 7))));
		expect(await reopen(dir, { after: 12 })).toMatchObject({ records: [], error: damagedAt(13) });
		await expectSoundUpTo(dir, 2);
	});
});

describe("a damaged transcript", () => {
	const records = [message(1, "first"), message(2, [noise(0, 5000)]), finished(3, "done")];
	const blobOf = async (db) => (await db.keys({ lt: "b" }).all())[0];

	test.each([
		["a missing body", (db) => db.del(key("b", 2))],
		["an altered body", async (db) => db.put(key("b", 2), (await db.get(key("b", 2))).fill(7, 9, 10))],
		["another event's body", async (db) => db.put(key("b", 2), await db.get(key("b", 1)))],
		["a missing large value", async (db) => db.del(await blobOf(db))],
		["an altered large value", async (db) => db.put(await blobOf(db), Buffer.from(noise(1, 5000)))],
	])("%s is not loaded by a plain read, and is found by whatever needs it", async (_, spoil) => {
		const spoiled = await store(scratch(), records);
		await edit(spoiled, spoil);
		const plain = await reopen(spoiled);
		expect([plain.records.length, plain.error]).toEqual([3, undefined]);
		const needs = [
			(log) => Array.fromAsync(log.read({ bodies: true })),
			(log) => log.bodies([1, 2]),
			(log) => log.append(finished(4, null)),
		];
		for (const need of needs) {
			const dir = scratch();
			cpSync(spoiled, dir, { recursive: true });
			await expect(withLog(dir, need)).rejects.toMatchObject(damagedAt(2));
			expect(await reopen(dir)).toMatchObject({ records: [{ seq: 1 }], error: damagedAt(2) });
		}
	});
});

test("a log ahead of its head marker is healthy, and the links go once it has been read", async () => {
	const dir = await store(scratch(), steps(2));
	const earlier = readFileSync(join(dir, "head"));
	await withLog(dir, (log) => log.append(step(2)));
	writeFileSync(join(dir, "head"), earlier);
	await withLog(dir, () => {});
	expect(filesIn(dir, /^aside.*\.log$/)).toHaveLength(1);
	expect(await reopen(dir)).toEqual({ records: steps(3) });
	expect(readdirSync(dir).sort()).toEqual(["db", "head"]);
	await withLog(dir, (log) => log.append(step(3)));
	expect(await reopen(dir)).toEqual({ records: steps(4) });
});

test("whichever byte is changed, the log is read whole or up to damage that it names", async () => {
	const records = Array.from({ length: 12 }, (_, n) => message(n + 1, [n, n % 4 ? "short" : noise(n, 2048)]));
	const sound = await tabled(records.slice(0, 8));
	await withLog(sound, (log) => Promise.all(records.slice(8).map((record) => log.append(record))));
	const places = fc.tuple(fc.constantFrom(WAL, TABLE, TABLE, MANIFEST, CURRENT, /^head/), fc.nat());
	let noticed = 0;
	for (const [pattern, place] of await fc.sample(places, { seed: 2, numRuns: 40, unbiased: true })) {
		const dir = scratch();
		cpSync(sound, dir, { recursive: true });
		const [file] = filesIn(dir, pattern);
		flip(file, place % statSync(file).size);
		const read = await reopen(dir, { bodies: true });
		expect(read.records).toEqual(records.slice(0, read.error ? read.records.length : undefined));
		if (read.error) expect(read.error).toMatchObject(damagedAt(read.records.length + 1));
		if (read.error) noticed++;
	}
	expect(noticed).toBeGreaterThan(30);
});
