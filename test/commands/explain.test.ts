import { expect, test } from "vitest";
import { agent, edge, human, set, when } from "../support/graphs.ts";
import { workspace } from "../support/workspace.ts";

const json = { response: { format: "json" } };

async function ran(graph, script = {}) {
	const space = workspace();
	await space.command("run", space.graph(graph), "--script", space.write("script.json", script));
	return { ...space, explain: async (...args) => (await space.command("explain", "last", ...args)).text };
}

/** Durations and times of day differ from run to run. */
function timeless(text) {
	return text.replace(/ +[\d.]+m?s\b/g, "").replace(/\d{4}-\d\d-\d\d [\d:]+ /g, "");
}

test("the account gives each visit, why it came next, and what befell it", async () => {
	const { command, explain } = await ran(
		{
			nodes: {
				writer: agent({ output: "draft", retry: { maxAttempts: 2 } }),
				reviewer: agent({ output: "review", ...json }),
				sign: human("confirm", { output: "signed" }),
				publish: set("done", true),
			},
			edges: [
				edge("writer", "reviewer"),
				when("reviewer", ["review.approved", "eq", true], "sign", "writer"),
				when("sign", ["signed", "truthy"], "publish", "__end__"),
			],
		},
		{ writer: [{ fail: "provider" }, "v1", "v2"], reviewer: [{ approved: false }, { approved: true }] },
	);
	const { runId } = (await command("resume", "last", "no: too long")).data;
	expect(timeless(await explain()).replaceAll(runId, "ID")).toMatchInlineSnapshot(`
		"— started by the tester
		✓ writer#1  2 attempts
		    an entry of the graph
		    an attempt failed, and is retried at once: AGENT_FAILED: The script fails this attempt (provider).
		✓ reviewer#1
		    writer → reviewer
		✓ writer#2
		    reviewer → writer: review.approved was false; case 1 wanted true
		✓ reviewer#2
		    writer → reviewer
		✓ sign#1
		    reviewer → sign: review.approved was true, so case 1 held
		    asked: Well?
		    answered after by the tester: false, adding "too long"
		    then sign → end: signed was false; case 1 wanted it to be truthy
		— resumed by the tester
		— completed

		Never ran: publish. For the reason: graphlog explain ID publish

		example ID · completed · 5 steps · · $0.00 · scripted"
	`);

	const { route } = (await command("explain", "last", "--json")).data;
	expect(route.map(({ visit }) => visit)).toEqual(["writer#1", "reviewer#1", "writer#2", "reviewer#2", "sign#1"]);
	expect(route[2]).toMatchObject({
		seq: expect.any(Number),
		node: "writer",
		outcome: "succeeded",
		cause: "reviewer → writer: review.approved was false; case 1 wanted true",
	});
	expect(await explain("writer")).toMatch(/^writer ran 2 times\.\n\n✓ writer#1.*✓ writer#2/s);
});

test("for a node that never ran, it names the decision that kept it from running", async () => {
	const { explain } = await ran({
		nodes: {
			score: set("score", 0.4),
			build: set("a", 1),
			ship: set("b", 1),
			rescue: set("c", 1),
			island: set("d", 1),
			drop: { ...set("e", 1), onError: { strategy: "route", to: "rescue" } },
		},
		edges: [when("score", ["score", "gte", 0.8], "build", "drop"), edge("build", "ship")],
	});
	expect(await explain("ship")).toMatch(
		/^ship did not run\.\n {2}score → build → ship was not taken: score#1 went to drop instead \(event \d+\), because score was 0.4; case 1 wanted at least 0.8\./,
	);
	expect(await explain("rescue")).toContain("drop → rescue was not taken: drop never failed.");
	expect(await explain("island")).toContain("No way leads to it");
	expect(await explain("shpi")).toContain('Did you mean "ship"?');
});

test("a run that drains at a join is STALLED, and explain names the missing source", async () => {
	const { explain } = await ran({
		entry: ["left", "gate"],
		nodes: { left: set("a", 1), gate: set("open", false), right: set("b", 1), merge: set("c", 1) },
		edges: [when("gate", ["open", "eq", true], "right"), edge(["left", "right"], "merge")],
	});
	const starved = "The join before merge never fired: it had left, and lacked right.";
	expect(await explain()).toMatch(/failed: STALLED/);
	expect(await explain()).toContain(starved);
	expect(await explain("merge")).toContain(
		`${starved}\n  gate → right → merge was not taken: gate#1 went to end instead`,
	);
});

test("a node held back by a limit or by a failure says so", async () => {
	const nodes = { a: set("a", 1), b: agent(), c: set("c", 1) };
	const { command, explain } = await ran(
		{ nodes, edges: [edge("a", "b"), edge("b", "c")], limits: { maxSteps: 1 } },
		{ b: { fail: "provider" } },
	);
	expect(await explain("b")).toContain("It was scheduled, and the run failed first. MAX_STEPS");
	await command("resume", "last", "--limit", "maxSteps=9");
	expect(await explain("c")).toContain("b → c was not taken: b#1 failed with AGENT_FAILED.");
	expect(await explain()).toMatch(/✓ a#1.*failed: MAX_STEPS.*resumed by the tester, maxSteps set to 9\n✗ b#1/s);
});

test("a join names the visits that it consumed", async () => {
	const { explain } = await ran({
		entry: ["long", "short"],
		nodes: { long: set("a", 1), longer: set("b", 1), short: set("c", 1), j: set("d", 1) },
		edges: [edge("long", "longer"), edge(["longer", "short"], "j")],
	});
	expect(await explain()).toMatch(/join → j: short#1 and longer#1 had both ended/);
});

test("a node that its route chose and the run never reached is not said to have been passed over", async () => {
	const shared = agent({ context: { mode: "thread", threadKey: "t" } });
	const { explain } = await ran({
		entry: ["a", "b"],
		nodes: { a: set("a", 1), b: set("b", 1), x: shared, y: shared },
		edges: [when("a", ["a", "exists"], "x"), edge("b", "y")],
	});
	expect(await explain("x")).toContain("a → x was not taken: the run failed with PARALLEL_THREAD_CONTEXT after a#1.");
});
