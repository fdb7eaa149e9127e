import { join } from "node:path";
import { describe, test } from "vitest";
import { agent, edge, graphFile, human, set } from "../support/graphs.ts";
import { outcomesIn, project } from "./pi-process.ts";

const echo = { nodes: { copy: { type: "set", assign: [{ path: "got", from: "input" }] } }, result: { paths: ["got"] } };
const pair = {
	nodes: { one: agent({ prompt: "First" }), two: agent({ prompt: "Second" }) },
	edges: [edge("one", "two")],
};

describe.concurrent("print and JSON modes", () => {
	test("--json gives one value on stdout, even in a continued session, and the nodes get the session's model", async (t) => {
		const { headless, mock } = await project(t, { pair });
		const { code, stdout, stderr } = await headless("--model", "mock/large", "-p", "/graph run pair --json", "Well?")
			.done;
		const [outcome, answer] = stdout.split(/(?<=^\})\n/m);
		t.expect([code, JSON.parse(outcome).status, answer]).toEqual([0, "completed", "chat\n"]);
		t.expect(stderr).toContain("✓ two#1");
		const requests = mock.requests();
		t.expect(requests.map(({ body }) => body.model)).toEqual(["large", "large", "large"]);
		t.expect(JSON.stringify(requests[2].body.messages)).toContain(JSON.parse(outcome).runId);

		const continued = await headless("-c", "-p", "/graph status last --json").done;
		t.expect(JSON.parse(continued.stdout).status).toBe("completed");
	});

	test("a large result arrives whole; a refusal goes to stderr and sets the exit code", async (t) => {
		const { headless, write, cwd } = await project(t, { echo });
		const task = "long ".repeat(30_000);
		write(join(cwd, "in.json"), { task });
		const { code, stdout, stderr } = await headless("-p", "/graph run echo --input @in.json --json", "/graph staus")
			.done;
		t.expect([code, JSON.parse(stdout).result.got.task === task]).toEqual([2, true]);
		t.expect(stderr).toContain('Did you mean "status"?\nTry: /graph help');
	});

	test("JSON mode has outcomes as messages and the rest as entries; with nobody there a question waits", async (t) => {
		const { headless } = await project(t, { gate: { nodes: { ok: human("confirm") } } });
		const { code, stdout } = await headless("--mode", "json", "/pig", "/pi-graph run gate --yes").done;
		const events = stdout
			.trim()
			.split("\n")
			.map((line) => JSON.parse(line));
		const [listed] = events.filter(({ type }) => type === "entry_appended");
		t.expect(listed.entry.data).toMatchObject({
			exitCode: 0,
			data: t.expect.arrayContaining([t.expect.objectContaining({ name: "gate" })]),
		});
		t.expect([code, outcomesIn(events)]).toMatchObject([3, [{ status: "waiting" }]]);
	});

	test("Ctrl-C suspends the run", async (t) => {
		const { headless, mock } = await project(t, { pair }, [{ match: "Second", delayMs: 60_000 }]);
		const { child, done } = headless("-p", "/graph run pair --json");
		await mock.request(2);
		child.kill("SIGINT");
		const { code, stdout } = await done;
		t.expect([code, JSON.parse(stdout).status]).toEqual([3, "suspended"]);
	});

	test("a project that holds only graphs is trusted when Pi was told so, and not by Pi's default", async (t) => {
		const { headless, write, cwd } = await project(t);
		const policy = { allowNonInteractive: true, confirmProjectGraph: false };
		write(join(cwd, ".pi/graphs/own.json"), graphFile({ name: "own", nodes: { a: set("a", 1) }, policy }));
		const plain = await headless("-p", "/graph run own").done;
		t.expect([plain.code, plain.stderr]).toEqual([2, t.expect.stringMatching(/trust/i)]);
		t.expect((await headless("--approve", "-p", "/graph run own").done).code).toBe(0);
	});
});
