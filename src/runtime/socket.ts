import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { isRefusal, messageOf, Refusal } from "../plan/refusal.ts";

export type Reply = {
	/** Resolves once the system has taken the value, and rejects if the client has left. */
	send(value: unknown): Promise<void>;
	/** Aborts when the client leaves. */
	signal: AbortSignal;
};
export type Handler = (request: unknown, reply: Reply) => Promise<void>;
export type Listener = { address: string; close(): Promise<void> };

/** What a listener writes, one to a line: `ready`, any number of values, then one of the other three. */
type Line =
	| { type: "ready" }
	| { type: "value"; value: unknown }
	| { type: "end" }
	| { type: "refusal"; code: string; message: string; next: string[]; details?: object }
	| { type: "error"; message: string };

const READY_MS = 5000;
/** A closing listener drops a client that has taken none of its reply for this long. */
const STALL_MS = 1000;
/** The least that any system allows: macOS has 104 bytes and Linux 108, with the closing zero. */
const MAX_PATH_BYTES = 103;

/** Serves one request to a connection. `close` waits for the replies in progress. */
export async function listen(home: string, handle: Handler): Promise<Listener> {
	const dir = resolve(home, "sockets");
	mkdirSync(dir, { recursive: true, mode: 0o700 });
	chmodSync(dir, 0o700);
	await sweep(dir);
	const address = join(dir, `${process.pid}-${Math.random().toString(36).slice(2, 10)}.sock`);
	const clients = new Map<Socket, { asked: boolean }>();
	const server = createServer((socket) => {
		const client = { asked: false };
		clients.set(socket, client);
		socket.unref().on("close", () => clients.delete(socket));
		greet(socket, (request, reply) => {
			client.asked = true;
			return handle(request, reply);
		});
	});
	await byShortPath(address, (path) => once(server.listen(path), "listening"));
	// A connection that cannot be accepted is that client's trouble, and no reason to end the process.
	server.unref().on("error", () => {});
	const close = async (): Promise<void> => {
		rmSync(address, { force: true });
		const closed = new Promise((done) => server.close(done));
		for (const [socket, { asked }] of clients) {
			if (!asked) socket.destroy();
			socket.ref().setTimeout(STALL_MS);
			socket.on("timeout", () => socket.writableLength > 0 && socket.destroy());
		}
		await closed;
	};
	let closing: Promise<void> | undefined;
	return { address, close: () => (closing ??= close()) };
}

function greet(socket: Socket, handle: Handler): void {
	const left = new AbortController();
	const write = (line: Line): Promise<void> =>
		new Promise((done, fail) => socket.write(`${JSON.stringify(line)}\n`, (error) => (error ? fail(error) : done())));
	const answer = async (text: string): Promise<Line> => {
		try {
			await handle(JSON.parse(text), { send: (value) => write({ type: "value", value }), signal: left.signal });
			return { type: "end" };
		} catch (error) {
			if (!isRefusal(error)) return { type: "error", message: messageOf(error) };
			return { type: "refusal", code: error.code, message: error.message, next: error.next, details: error.details };
		}
	};
	const split = lineSplitter();
	const take = (chunk: string): void => {
		const [text] = split(chunk);
		if (text === undefined) return;
		// The socket goes on flowing, which is how the client's leaving is seen.
		socket.off("data", take);
		const hangUp = (): void => void socket.destroy();
		answer(text).then(write).then(hangUp, hangUp);
	};
	socket.setEncoding("utf8").on("data", take);
	socket.on("error", () => {}).on("close", () => left.abort());
	write({ type: "ready" }).catch(() => {});
}

/** Yields each value that the handler sends. Leaving the loop early hangs up. */
export async function* request(address: string, message: unknown): AsyncGenerator<unknown> {
	const question = `${JSON.stringify(message)}\n`;
	const socket = await dial(address).catch((error: unknown) => {
		throw lost(error);
	});
	let ready = false;
	// If it was this process that stalled, the greeting is already waiting, and is read before the immediate runs.
	const timer = setTimeout(() => setImmediate(() => ready || socket.destroy(unresponsive())), READY_MS);
	try {
		for await (const line of linesOf(socket)) {
			if (line.type === "value") yield line.value;
			else if (line.type === "end") return;
			else if (line.type === "refusal") throw new Refusal(line.code, line.message, line.next, line.details);
			else if (line.type === "error") throw new Error(line.message);
			else {
				// Sent only now, so that a stopped process does not wake to act on a request that was reported as failed.
				socket.write(question);
				ready = true;
				clearTimeout(timer);
			}
		}
		throw lost("the connection was closed");
	} finally {
		clearTimeout(timer);
		socket.destroy();
	}
}

async function* linesOf(socket: Socket): AsyncGenerator<Line> {
	const split = lineSplitter();
	try {
		for await (const chunk of socket.setEncoding("utf8")) for (const text of split(chunk)) yield JSON.parse(text);
	} catch (error) {
		throw lost(error);
	}
}

/** Not `node:readline`, which also splits at U+2028, has no backpressure, and takes a cut line for a whole one. */
function lineSplitter(): (chunk: string) => string[] {
	let rest = "";
	return (chunk) => {
		const lines = chunk.split("\n");
		lines[0] = rest + lines[0];
		rest = lines.pop() as string;
		return lines;
	};
}

function lost(cause: unknown): Refusal {
	if (isRefusal(cause)) return cause;
	// The queue of connections is full, so the process is there and accepts none.
	if (codeOf(cause) === "EAGAIN") return unresponsive();
	return new Refusal("OWNER_GONE", `The owner is gone: ${messageOf(cause)}.`);
}

function unresponsive(): Refusal {
	return new Refusal("OWNER_UNRESPONSIVE", "The owner does not answer. It may be stopped or stuck.");
}

function dial(address: string): Promise<Socket> {
	return byShortPath(address, async (path) => {
		const socket = connect(path).on("error", () => {});
		await once(socket, "connect");
		return socket;
	});
}

/** Only binding and connecting limit a path's length, so a long one is reached through a link that lasts as long. */
async function byShortPath<T>(address: string, use: (path: string) => Promise<T>): Promise<T> {
	const fits = (...parts: string[]): boolean => Buffer.byteLength(join(...parts)) <= MAX_PATH_BYTES;
	if (fits(address)) return use(address);
	const name = basename(address);
	const scratch = mkdtempSync(join(fits(tmpdir(), "graphlog-XXXXXX/s", name) ? tmpdir() : "/tmp", "graphlog-"));
	try {
		symlinkSync(dirname(address), join(scratch, "s"));
		return await use(join(scratch, "s", name));
	} finally {
		rmSync(scratch, { recursive: true, force: true });
	}
}

/** Removes the sockets of dead processes. An unknown id is not enough: its process may live in another container. */
async function sweep(dir: string): Promise<void> {
	for (const name of readdirSync(dir)) {
		const pid = /^(\d+)-\w*\.sock$/.exec(name)?.[1];
		if (pid === undefined || isAlive(Number(pid))) continue;
		try {
			(await dial(join(dir, name))).destroy();
		} catch (error) {
			if (codeOf(error) === "ECONNREFUSED") rmSync(join(dir, name), { force: true });
		}
	}
}

function isAlive(pid: number): boolean {
	try {
		return process.kill(pid, 0);
	} catch {
		return false;
	}
}

function codeOf(error: unknown): string | undefined {
	return (error as NodeJS.ErrnoException).code;
}
