import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Refusal } from "../../src/plan/refusal.ts";
import { listen, request } from "../../src/runtime/socket.ts";
import { scratch, start } from "./scratch.ts";

async function serving(handle, home = scratch()) {
	const listener = await listen(home, handle);
	onTestFinished(() => listener.close());
	return listener;
}

const echo = async (values, reply) => {
	for (const value of values) await reply.send(value);
};
const ask = (address, message) => Array.fromAsync(request(address, message));
const GONE = { name: "Refusal", code: "OWNER_GONE" };

test("each value arrives whole and in order, whatever its size and characters", async () => {
	const { address } = await serving(echo);
	const values = [null, "a\nb\r\u2028\ud800", { type: "end" }, "😀é".repeat(1_000_000), 1];
	expect(await Promise.all([ask(address, values), ask(address, [])])).toEqual([values, []]);
});

test("what the handler throws is thrown in the client, after the values before it", async () => {
	const { address } = await serving(async (kind, reply) => {
		await reply.send(1);
		throw kind === "refuse" ? new Refusal("NO", "Not now.", ["status"], { seq: 3 }) : new TypeError("a bug");
	});
	const replies = request(address, "refuse");
	expect((await replies.next()).value).toBe(1);
	const refusal = { name: "Refusal", code: "NO", message: "Not now.", next: ["status"], details: { seq: 3 } };
	await expect(replies.next()).rejects.toMatchObject(refusal);
	await expect(ask(address, "crash")).rejects.toMatchObject({ name: "Error", message: "a bug" });
});

test("a request that is not JSON is answered with an error, and the listener goes on", async () => {
	const { address } = await serving(echo);
	const socket = connect(address).setEncoding("utf8");
	socket.write("{\n");
	expect((await socket.toArray()).join("")).toContain('"type":"error"');
	expect(await ask(address, [1])).toEqual([1]);
});

/** Sends without end. `stopped` gives the reply once it cannot. */
async function flooding() {
	const flood = { sent: 0, stopped: Promise.withResolvers() };
	const listener = await serving(async (_, reply) => {
		try {
			for (; ; flood.sent++) await reply.send("x".repeat(100_000));
		} finally {
			flood.stopped.resolve(reply);
		}
	});
	const replies = request(listener.address, null);
	await replies.next();
	return { flood, listener, replies };
}

test("a client that does not read holds the sender back, and its leaving aborts the reply", async () => {
	const { flood, replies } = await flooding();
	await sleep(50);
	expect(flood.sent).toBeLessThan(30);
	await replies.return();
	const { signal } = await flood.stopped.promise;
	await vi.waitUntil(() => signal.aborted);
});

test("a client that has stopped reading cannot hold up a close", async () => {
	const { listener, replies } = await flooding();
	await listener.close();
	await expect(Array.fromAsync(replies)).rejects.toMatchObject(GONE);
});

test("close finishes a reply in progress, drops idle clients and removes the socket", async () => {
	const gate = Promise.withResolvers();
	const { address, close } = await serving(async (_, reply) => {
		await reply.send("first");
		await reply.send(await gate.promise);
	});
	const [replies, idle] = [request(address, null), connect(address)];
	await Promise.all([replies.next(), once(idle, "data")]);
	const closed = close().then(() => "closed");
	await once(idle, "close");
	expect(await Promise.race([closed, sleep(10, "open")])).toBe("open");
	await expect(ask(address, null)).rejects.toMatchObject(GONE);
	gate.resolve("last");
	expect([await Array.fromAsync(replies), await closed, existsSync(address)]).toEqual([["last"], "closed", false]);
});

test.each(["home", "a very long home ".repeat(12)])("the socket is private, and lives under %j", async (name) => {
	const home = join(scratch(), name);
	mkdirSync(join(home, "sockets"), { recursive: true, mode: 0o755 });
	const { address, close } = await serving(echo, home);
	expect([dirname(dirname(address)), statSync(dirname(address)).mode & 0o777]).toEqual([home, 0o700]);
	expect([statSync(address).isSocket(), await ask(address, [1])]).toEqual([true, [1]]);
	await close();
	expect(readdirSync(dirname(address))).toEqual([]);
});

test("a killed owner is gone, in mid-reply and afterwards, and the next listener removes only its socket", async () => {
	const home = scratch();
	const living = await serving(echo, home);
	const owner = start("listener.ts", [home]);
	const [address] = await owner.printed(1);
	const replies = request(address, "hold");
	await replies.next();
	await owner.kill();
	await expect(replies.next()).rejects.toMatchObject(GONE);
	await expect(ask(address, null)).rejects.toMatchObject(GONE);
	expect(existsSync(address)).toBe(true);
	await serving(echo, home);
	expect([existsSync(address), await ask(living.address, [1])]).toEqual([false, [1]]);
});

test("a stopped owner is unresponsive and never acts on that request; clients do not keep it alive", async () => {
	const owner = start("listener.ts", [scratch()]);
	const [address] = await owner.printed(1);
	owner.child.kill("SIGSTOP");
	await sleep(20);
	vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
	onTestFinished(() => vi.useRealTimers());
	const refused = ask(address, "unheard");
	while (vi.getTimerCount() === 0) await sleep(1);
	vi.advanceTimersByTime(5000);
	await expect(refused).rejects.toMatchObject({ code: "OWNER_UNRESPONSIVE" });
	vi.useRealTimers();
	owner.child.kill("SIGCONT");
	await Promise.all([request(address, "hold").next(), once(connect(address), "data")]);
	owner.child.stdin.end();
	expect(await owner.ended).toEqual([address, "hold"]);
});
