import { graph } from "pi-graphlog";

const BATCH = 25;
const MAX_BATCHES = 20;

export default graph("release-notes", {
	description: "Writes release notes for the commits since a tag or commit. It changes no file.",
	input: { type: "object", properties: { since: { type: "string", minLength: 1 } }, required: ["since"] },
	timeoutMs: 300_000,
	maxCostUsd: 2,
})
	.command(
		"log",
		["git", "log", "--no-merges", "--format=%h %s%n%b%x00", "--end-of-options", ({ input }) => `${input.since}..HEAD`],
		{ idempotent: true },
	)
	.step("batches", ({ input, log }) => {
		if (!log.passed) throw new Error(`git knows no tag or commit "${input.since}" here.`);
		const commits = log.output.split("\0").filter((commit) => commit.trim() !== "");
		if (commits.length === 0) throw new Error(`There are no commits since ${input.since}.`);
		const count = Math.ceil(commits.length / BATCH);
		return Array.from({ length: count }, (_, at) => commits.slice(at * BATCH, (at + 1) * BATCH).join(""));
	})
	.map("changes", {
		over: ({ batches }) => batches,
		max: MAX_BATCHES,
		each: (batch) =>
			batch.agent("sift", {
				prompt:
					"List what a user would notice in these commits, a line for each change, with its hash. Mark what breaks existing use. Leave out refactoring, tests and chores, and add nothing that the commits do not say.",
				reads: ["item"],
				tools: [],
			}),
	})
	.reduce("notes", {
		of: "changes",
		prompt:
			"Merge these lists into release notes in Markdown, under Breaking, Added, Changed and Fixed. Leave out an empty heading, say each change once, and keep the hashes. Reply with the notes alone.",
		tools: [],
	});
