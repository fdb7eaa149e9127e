import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { piAgents } from "../../src/executors/agent/pi-agents.ts";
import { inWorktrees } from "../../src/executors/git/worktree.ts";
import { startMock } from "../support/mock-model.ts";
import { attemptOf, planOf } from "./attempts.ts";

/** Real Pi in this process, on the mock model, in an empty project and with none of the caller's environment. */
export async function stage(rules, { settings, host = { projectTrusted: false } } = {}) {
	const mock = await startMock(rules, settings);
	for (const name of new Set([...Object.keys(process.env), ...Object.keys(mock.env)])) vi.stubEnv(name, mock.env[name]);
	onTestFinished(async () => {
		vi.unstubAllEnvs();
		await mock.stop();
	});
	const cwd = join(mock.dir, "project");
	mkdirSync(cwd);
	const pi = piAgents(host);
	const prepare = (tasks, options) => pi.prepare(planOf(tasks), { cwd, ...options });
	return {
		mock,
		cwd,
		prepare,
		/** Paths are from the mock's folder, which holds `agent/` and `project/`. */
		write(path, text) {
			mkdirSync(dirname(join(mock.dir, path)), { recursive: true });
			writeFileSync(join(mock.dir, path), text);
		},
		async run(task, fields) {
			const { a: setup } = await prepare({ a: task });
			const attempt = attemptOf(task, { setup, cwd, dir: join(mock.dir, "run"), ...fields });
			const before = mock.requests().length;
			const result = await inWorktrees(pi.execute)(attempt);
			const { messages, turns } = attempt;
			const requests = mock.requests().slice(before);
			return {
				result,
				messages,
				turns,
				bodies: messages.map(({ body }) => body),
				sent: requests.map(({ body }) => body),
			};
		},
	};
}

export function textOf({ content }) {
	return typeof content === "string" ? content : (content ?? []).map(({ text }) => text).join("");
}

export function kinds(messages) {
	return messages.map(({ role, name }) => (name ? `${role} ${name}` : role));
}

const paidFor = (messages) => messages.filter(({ turn }) => turn && !turn.error).length;

/** The mock makes up each call's id. */
const withoutIds = (requests) => JSON.parse(JSON.stringify(requests).replace(/call_[0-9a-f]{8}/g, "call"));

/** Continues from every prefix of a finished attempt: each must send exactly the requests that were still to come. */
export async function expectEveryCutToContinue(run, task, whole, fields) {
	for (let cut = 1; cut <= whole.messages.length; cut++) {
		const rest = await run(task, { ...fields, recorded: whole.bodies.slice(0, cut) });
		expect(rest.result, `cut ${cut}`).toEqual(whole.result);
		const finished = paidFor(whole.messages.slice(0, cut));
		expect(withoutIds(rest.sent), `cut ${cut}`).toEqual(withoutIds(whole.sent.slice(finished)));
		expect(rest.turns, `cut ${cut}`).toBe(rest.sent.length);
	}
}
