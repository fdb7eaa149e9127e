import { deepStrictEqual } from "node:assert";
import { createHash } from "node:crypto";
import * as fc from "fast-check";
import { Level } from "level";
import { expect, test } from "vitest";
import { WORDS } from "../../src/log/words.ts";
import { bytesIn, finished, gather, message, noise, reopen, step, steps, store, withLog } from "./records.ts";
import { scratch } from "./scratch.ts";

/** Each value as an output and as a body, through a close and an open. */
async function expectExact(values) {
	const records = values.flatMap((value, n) => [finished(2 * n + 1, value), message(2 * n + 2, value)]);
	deepStrictEqual(await reopen(await store(scratch(), records), { bodies: true }), { records });
}

test("any JSON is read back as it was appended", async () => {
	const pieces = ["\ud800", "\udfff", "\ufeff", "\ufffd", "\0", "ÿ", "😀", "a", "x".repeat(70), "y".repeat(2047)];
	const text = fc.oneof(
		fc.constantFrom("__proto__", "constructor", "toJSON", "body", "0", "", ...WORDS.slice(0, 4)),
		fc.string({ unit: fc.constantFrom(...pieces), maxLength: 4 }),
		fc.string({ unit: "binary" }),
	);
	const number = fc.oneof(fc.integer({ min: -8, max: 140 }), fc.constant(-0), fc.maxSafeInteger(), fc.double());
	const { json } = fc.letrec((tie) => ({
		json: fc.oneof({ maxDepth: 4 }, text, number, fc.constantFrom(null, true, false), tie("list"), tie("object")),
		list: fc.array(tie("json"), { maxLength: 6 }),
		object: fc.array(fc.tuple(text, tie("json")), { maxLength: 6 }).map(Object.fromEntries),
	}));
	await expectExact(await fc.sample(json, { seed: 2, numRuns: 600 }));
});

test("so is what msgpackr alters or refuses, and what looks like the codec's own marks", async () => {
	const large = noise(0, 3000);
	await expectExact([
		JSON.parse('{"__proto__": {"polluted": true}, "__proto_": 1}'),
		Object.fromEntries(Array.from({ length: 70_000 }, (_, n) => [`k${n}`, n])),
		{ "\ud800": "\udc00", [`${large}\ud800`]: [`${large}\ud800`, `${large}\ud801`, `${large}\ufffd`] },
		[`\ufeff${"a".repeat(100)}`, `\ufeff${large}`, -0],
		[large, -6, createHash("sha256").update(large).digest("base64url"), -1, -2, [-3], 0],
		JSON.parse(`${"[".repeat(500)}${"]".repeat(500)}`),
	]);
	expect({}.polluted).toBeUndefined();
});

test("an event of an unknown type keeps its fields and its body, and undefined members are dropped", async () => {
	const events = [{ type: "later", novel: { body: 1 }, gone: undefined, body: null }];
	const dir = await store(scratch(), [{ seq: 1, at: 5, events }]);
	const bare = { type: "later", novel: { body: 1 } };
	expect((await reopen(dir)).records).toStrictEqual([{ seq: 1, at: 5, events: [bare] }]);
	expect((await reopen(dir, { bodies: true })).records[0].events).toStrictEqual([{ ...bare, body: null }]);
});

test("storage format 1 stays as it is", async () => {
	const dir = await store(scratch(), [step(0), message(7, [noise(0, 2048), "\ud800", -0, 0.5, ...WORDS])]);
	const db = new Level(`${dir}/db`, { valueEncoding: "hex" });
	const stored = JSON.stringify([WORDS, await db.iterator().all()]);
	await db.close();
	expect(createHash("sha256").update(stored).digest("hex").slice(0, 16)).toMatchInlineSnapshot(`"0d8f1293e07d044d"`);
});

test("a step costs its payload and under 250 bytes", async () => {
	expect(bytesIn(await store(scratch(), steps(1000))) / 1000 - 1024).toBeLessThan(250);
});

test("a large string is stored once, in bodies and records, and across a reopen", async () => {
	const [system, reply] = [noise("system", 100_000), noise("reply", 20_000)];
	const records = Array.from({ length: 100 }, (_, n) => message(n + 1, { system, text: n === 0 ? reply : "hi" }));
	const dir = await store(scratch(), records);
	expect(bytesIn(dir)).toBeLessThan(120_000 + 100 * 200);
	const before = bytesIn(dir);
	const later = [finished(101, { reply }), message(102, { system })];
	await withLog(dir, async (log) => {
		await Promise.all(later.map((record) => log.append(record)));
		expect(await gather(log.read({ after: 100, bodies: true }))).toEqual({ records: later });
	});
	expect(bytesIn(dir)).toBeLessThan(before + 5000);
});
