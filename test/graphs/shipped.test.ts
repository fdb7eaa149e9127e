import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { repositoryIn } from "../support/repository.ts";
import { mockedWorkspace, ROOT, workspace } from "../support/workspace.ts";

const submit = (match, args, more = {}) => ({ match, tool: { match: "^submit|node_output", args }, ...more });
const writes = (match, path, content) => ({ role: "user", match, tool: { name: "write", args: { path, content } } });

/** A repository whose test, `sh test.sh`, passes once answer.txt says 42. Every run in it must replay. */
async function project(rules) {
	const place = await mockedWorkspace(rules);
	place.write("answer.txt", "41\n");
	place.write("test.sh", 'grep -q 42 answer.txt || { echo "expected 42" >&2; exit 1; }\n');
	const git = repositoryIn(place.cwd);
	const drive = async (...args) => {
		const { data, text } = await place.command(...args);
		expect(data.runId, text).toBeDefined();
		expect((await place.command("replay", data.runId)).data.identical).toBe(true);
		return data;
	};
	const sent = (pattern) =>
		place.mock.requests().flatMap(({ body }) => (pattern.test(JSON.stringify(body.messages.at(-1))) ? body : []));
	const tools = () => new Set(sent(/./).flatMap((body) => body.tools?.map((tool) => tool.function.name) ?? []));
	return { ...place, git, drive, sent, tools };
}

test("every shipped graph checks with no warning", async () => {
	const { data } = await workspace().command("list");
	expect(data.map(({ name, ok, diagnostics }) => [name, ok, diagnostics])).toEqual(
		["audit-files", "explore-repo", "fix-until-green", "plan-and-build", "research-write-review", "review-diff"].map(
			(name) => [name, true, []],
		),
	);
});

test.for(["fix-until-green", "plan-and-build"])("%s needs a person's consent", async (name) => {
	const { command } = workspace();
	expect((await command("run", name, "true")).text).toMatch(/nobody present/);
	const model = { driver: "model", confirm: async () => true };
	expect((await command("run", name, "true", "--yes", model)).data.error.code).toBe("NEEDS_A_PERSON");
});

test.for([
	["fix-until-green", /No test command was given/],
	["plan-and-build", /No task was given/],
	["audit-files", /No task was given/],
])("%s asks for a blank input before it spends", async ([name, question]) => {
	const { drive, sent } = await project([]);
	expect((await drive("run", name, " ", "--yes")).questions[0].prompt).toMatch(question);
	expect(sent(/./)).toEqual([]);
});

describe("explore-repo", () => {
	const guide = { system: "Guide to", text: "It is in answer.txt." };

	test("answers from three scouts' notes, and can only read", async () => {
		const { drive, sent, tools } = await project([guide, { text: "A note." }]);
		expect((await drive("run", "explore-repo", "Where is it?")).result).toEqual({ answer: guide.text });
		expect(sent(/Where is it.*(A note.*){3}/)).toHaveLength(1);
		expect(tools()).toEqual(new Set(["read", "grep", "find", "ls"]));
	});

	test("gives a tour by default, and resumes only a scout that failed", async () => {
		const refusal = { system: "Scout of tests", times: 1, error: { status: 400 } };
		const { drive, sent } = await project([refusal, guide, { text: "A note." }]);
		expect((await drive("run", "explore-repo")).status).toBe("failed");
		expect((await drive("resume", "last")).status).toBe("completed");
		expect(sent(/What is this project/)).toHaveLength(5);
	});
});

describe("fix-until-green", () => {
	const claim = (verdict) => submit(".", { data: { verdict, summary: "All is well." } });

	test("shows the agent stderr, and completes when the command passes", async () => {
		const { drive } = await project([writes("expected 42", "answer.txt", "42\n"), claim("edited")]);
		expect(await drive("run", "fix-until-green", "true && sh 'test.sh'", "--yes")).toMatchObject({
			status: "completed",
			result: { tests: "green", redRuns: 1 },
		});
	});

	test.for([
		["edited", 4],
		["stuck", 1],
	])("fails while the command does, when the agent says %s", async ([verdict, attempts]) => {
		const { drive, sent } = await project([claim(verdict)]);
		expect(await drive("run", "fix-until-green", "sh test.sh", "--yes")).toMatchObject({
			status: "failed",
			result: { tests: expect.stringMatching(/^still red/), testOutput: "expected 42\n[exit code 1]\n" },
		});
		expect(sent(/must pass/)).toHaveLength(attempts);
	});

	test("spends nothing on words that are no command", async () => {
		const { drive, sent } = await project([]);
		const { status, result } = await drive("run", "fix-until-green", "kindly mend my tests", "--yes");
		expect([status, result.tests, sent(/./)]).toEqual(["failed", expect.stringMatching(/^not run/), []]);
	});
});

describe("review-diff", () => {
	test("three reviewers see the diff and not each other, and a fourth sees them all", async () => {
		const verdict = { verdict: "ready", summary: "Fine.", findings: [] };
		const { drive, write, sent, tools } = await project([
			submit("Submit the paths", { files: ["answer.txt"] }),
			submit("Three reviewers", verdict),
			{ text: "An opinion." },
		]);
		write("answer.txt", "42\n");
		expect((await drive("run", "review-diff", "Correct the answer")).result.output).toEqual(verdict);
		const reviews = sent(/Review the diff for.*Correct the answer.*\+42/);
		expect(reviews).toHaveLength(3);
		expect(JSON.stringify(reviews)).not.toContain("An opinion");
		expect(sent(/(An opinion.*){3}/)).toHaveLength(1);
		expect(tools()).toEqual(new Set(["read", "grep", "find", "ls", "pi_graph_git_diff", "submit"]));
	});

	test("calls no reviewer for a clean tree, and needs no text", async () => {
		const { drive, sent } = await project([submit("Submit the paths", { files: [] }), { text: "Nothing." }]);
		expect((await drive("run", "review-diff")).result).toEqual({ case: "default", output: "Nothing." });
		expect(sent(/Review the diff for/)).toEqual([]);
	});
});

describe("audit-files", () => {
	const audits = ["answer.txt", "test.sh"].map((file) =>
		submit(`Audit the file ${file}`, { data: { file, wasRead: true, findings: [] } }),
	);
	const report = { match: "Write the report.*wasRead.*answer.txt.*wasRead", text: "Clean." };
	const picks = (files) => submit("Choose the files", { data: { files, leftOut: "" } });
	const files = ["answer.txt", "test.sh"];

	test("audits the files that an agent picks", async () => {
		const { drive } = await project([picks(files), ...audits, report]);
		expect((await drive("run", "audit-files", "magic numbers")).result).toEqual({ scope: { files }, report: "Clean." });
	});

	test("audits the files of the input, and refuses too many before it spends", async () => {
		const { drive, sent } = await project([...audits, report]);
		const run = (files) => drive("run", "audit-files", "magic numbers", "--input", JSON.stringify({ files }));
		expect((await run(Array(41).fill("test.sh"))).failure.code).toBe("TOO_MANY_ITEMS");
		expect((await run(files)).result.report).toBe("Clean.");
		expect(sent(/./)).toHaveLength(3);
	});

	test("says so when there is no file", async () => {
		const { drive } = await project([picks([])]);
		expect((await drive("run", "audit-files", "Fortran")).result.report).toMatch(/^Nothing was audited/);
	});
});

describe("plan-and-build", () => {
	const plan = (testCommand) => submit("Plan this change", { data: { steps: "1. Edit it.", testCommand } });
	const review = (...issues) => submit("Review the uncommitted", { data: { approved: issues.length === 0, issues } });
	const built = { text: "I built it." };
	const answer = (drive, text) => drive("resume", "last", text, "--yes");

	test("builds only an approved plan, tests it, and asks again", async () => {
		const rules = [plan("sh test.sh"), writes("Build this", "answer.txt", "42\n"), review(), built];
		const { drive, git, cwd } = await project(rules);
		const { questions } = await drive("run", "plan-and-build", "Correct the answer", "--yes");
		expect(questions[0].prompt).toMatch(/Edit it.*sh test.sh/s);
		expect(git("status", "--short")).toBe("");
		expect((await answer(drive, "build")).questions[0].prompt).toMatch(/Tests: green.*approves: true/s);
		expect((await answer(drive, "approve")).result.status).toMatch(/^approved/);
		expect(readFileSync(join(cwd, "answer.txt"), "utf8")).toBe("42\n");
		expect(git("rev-list", "--count", "HEAD")).toBe("1");
	});

	test("tells the person of red tests and open issues, after a second build", async () => {
		const stuck = submit("must pass", { data: { verdict: "stuck", summary: "No way." } });
		const { drive, sent } = await project([plan("true"), stuck, review("It is still 41."), built]);
		await drive("run", "plan-and-build", "Correct the answer", "--input", '{"test": "sh test.sh"}', "--yes");
		expect((await answer(drive, "build")).questions[0].prompt).toMatch(/NOT GREEN.*approves: false.*still 41/s);
		expect(sent(/Build this/)).toHaveLength(2);
		expect(sent(/must pass.*Correct the answer/)).toHaveLength(2);
		expect((await answer(drive, "reject")).result).toMatchObject({ status: expect.stringMatching(/^rejected/) });
	});

	test("passes on what the person wants changed, and does not call no tests green", async () => {
		const { drive, sent } = await project([plan(""), review(), built]);
		await drive("run", "plan-and-build", "Correct the answer", "--yes");
		for (const text of ["revise", "Do less", "build", "revise"]) await answer(drive, text);
		expect((await answer(drive, "Do more")).questions[0].prompt).toMatch(/Tests: not run/);
		expect([sent(/Plan this.*Do less/).length, sent(/Build this.*Do more/).length]).toEqual([1, 1]);
	});

	test("builds nothing when the plan is cancelled", async () => {
		const { drive, cwd } = await project([plan(""), writes("Build this", "built", "")]);
		await drive("run", "plan-and-build", "Correct the answer", "--yes");
		expect((await answer(drive, "cancel")).result.status).toMatch(/^cancelled/);
		expect(existsSync(join(cwd, "built"))).toBe(false);
	});
});

describe("the starters", () => {
	test("small answers and verifies", async () => {
		const { drive } = await project([{ match: "Check this.*Draft", text: "Checked." }, { text: "Draft." }]);
		const { result } = await drive("run", join(ROOT, "graphs/starters/small.json"), "Why?");
		expect(result).toEqual({ answer: "Checked." });
	});

	test("release-notes reads the commits since a tag, and names a tag that is none", async () => {
		const rules = [
			{ match: "Add export", text: "A change." },
			{ match: "Merge these.*A change", text: "Notes." },
		];
		const { drive, git } = await project(rules);
		const run = (since) => drive("run", join(ROOT, "graphs/starters/release-notes.graph.ts"), since);
		git("commit", "--allow-empty", "--no-gpg-sign", "--message=Add export");
		expect((await run("HEAD~1")).result).toBe("Notes.");
		expect((await run("v9")).failure.message).toMatch(/no tag or commit "v9"/);
	});
});
