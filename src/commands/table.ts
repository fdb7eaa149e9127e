import type { Command, Flag, Positional } from "./command.ts";

const graph: Positional = { name: "graph", describe: "a name from `list`, or a file" };
const run: Positional = { name: "run", describe: "a run's id, a unique start of one, or `last`" };

const scope: Flag = { value: "user|project|both", describe: "where to look for graphs by name" };
const yes: Flag = { describe: "approve trust and the graph's policy for this run; never answers a question" };
const trust: Flag = { describe: "treat the project as trusted" };
const model: Flag = { value: "MODEL", describe: "the model for every agent, as in Pi's --model" };
const limit: Flag = { value: "NAME=VALUE", repeated: true, describe: "set a run-wide limit, such as maxCostUsd=2" };
const timeout: Flag = { value: "DURATION", describe: "the time for each agent attempt, such as 90s or 20m" };
const unattended: Flag = { describe: "ask nobody: each question takes its default" };
const strict: Flag = { describe: "exit with 1 when an error policy absorbed a failure" };

export const JSON_FLAG: Flag = { describe: "print the result as JSON" };

/** Every command of the shell's `graphlog` and of Pi's `/graph`. */
export const COMMANDS: readonly Command[] = [
	{
		name: "demo",
		summary: "Run a shipped graph on a scripted model, with no key, and explain it",
		positionals: [],
		flags: {},
		load: async () => (await import("./demo.ts")).demo,
	},
	{
		name: "list",
		summary: "List the graphs that can be run by name",
		positionals: [],
		flags: { scope, yes: trust },
		load: async () => (await import("./list.ts")).list,
	},
	{
		name: "check",
		summary: "Report every fault in a graph, or in all of them",
		positionals: [{ ...graph, optional: true }],
		flags: { scope, yes: trust },
		load: async () => (await import("./check.ts")).check,
	},
	{
		name: "show",
		summary: "Describe and draw a graph",
		positionals: [graph],
		flags: { scope, yes: trust, mermaid: { describe: "print Mermaid source instead" } },
		load: async () => (await import("./show.ts")).show,
	},
	{
		name: "expand",
		summary: "Print a graph's shorthand as long form",
		positionals: [graph],
		flags: { scope, yes: trust },
		load: async () => (await import("./expand.ts")).expand,
	},
	{
		name: "new",
		summary: "Start a graph of your own in .pi/graphs, as a copy of another",
		positionals: [{ name: "name", describe: "the new graph's name" }],
		flags: { from: { value: "GRAPH", describe: "the graph to copy; by default a small one" }, yes: trust },
		load: async () => (await import("./new.ts")).create,
	},
	{
		name: "run",
		summary: "Start a run",
		positionals: [
			graph,
			{
				name: "text",
				describe: "becomes input.task, or the input that the graph leaves open",
				optional: true,
				rest: true,
			},
		],
		flags: {
			input: { value: "JSON|@FILE|-", describe: "the input object" },
			model,
			timeout,
			limit,
			script: { value: "FILE", describe: "answer agent nodes from a JSON or YAML file, with no model" },
			"dry-run": { describe: "call no model and touch nothing; what --script does not answer is made up" },
			worktree: { describe: "work in a git worktree, and keep the changes on a ref" },
			scope,
			strict,
			unattended,
			yes,
		},
		load: async () => (await import("./run.ts")).run,
	},
	{
		name: "resume",
		summary: "Go on with a waiting, suspended, failed or stopped run",
		positionals: [run, { name: "answer", describe: "the answer to its question", optional: true, rest: true }],
		flags: {
			question: { value: "ID", describe: "the question to answer, when several are open" },
			comment: { value: "TEXT", describe: "goes with the answer to the next agent" },
			model,
			timeout,
			limit,
			strict,
			unattended,
			yes,
		},
		load: async () => (await import("./resume.ts")).resume,
	},
	{
		name: "status",
		summary: "Say how a run stands",
		positionals: [run],
		flags: {},
		load: async () => (await import("./status.ts")).status,
	},
	{
		name: "runs",
		summary: "List this project's runs, newest first",
		positionals: [],
		flags: { all: { describe: "the runs of every project" } },
		load: async () => (await import("./runs.ts")).runs,
	},
	{
		name: "explain",
		summary: "Tell what a run did and why, or why one node ran or did not",
		positionals: [run, { name: "node", describe: "a node or a visit", optional: true }],
		flags: {},
		load: async () => (await import("./explain.ts")).explain,
	},
	{
		name: "inspect",
		summary: "Look into a run's state",
		positionals: [run, { name: "path", describe: "a path in the state, such as review.issues", optional: true }],
		flags: {
			inventory: { describe: "the largest paths, with their sizes" },
			full: { describe: "the whole state" },
			"max-bytes": { value: "N", describe: "how much of a value to give (65536)" },
		},
		load: async () => (await import("./inspect.ts")).inspect,
	},
	{
		name: "events",
		summary: "Print a run's log, an event a line",
		positionals: [run],
		flags: {
			follow: { describe: "keep printing for as long as the run is live" },
			bodies: { describe: "include prompts and messages" },
		},
		load: async () => (await import("./events.ts")).events,
	},
	{
		name: "replay",
		summary: "Decide a run again from its recorded facts, with no effects, and compare",
		positionals: [run],
		flags: {},
		load: async () => (await import("./replay.ts")).replay,
	},
	{
		name: "goto",
		summary: "Cancel what is in flight and move a run to a node",
		positionals: [run, { name: "node", describe: "the node to go on from" }],
		flags: {},
		load: async () => (await import("./operate.ts")).goTo,
	},
	{
		name: "pause",
		summary: "Suspend a run once its running nodes have ended",
		positionals: [run],
		flags: {},
		load: async () => (await import("./operate.ts")).pause,
	},
	{
		name: "stop",
		summary: "Cancel a run now; it can still be resumed",
		positionals: [run],
		flags: {},
		load: async () => (await import("./operate.ts")).stop,
	},
	{
		name: "delete",
		summary: "Remove a run that is not live, with its artifacts",
		positionals: [run],
		flags: { yes: { describe: "do not ask first" } },
		load: async () => (await import("./delete.ts")).remove,
	},
];

export function usageOf({ name, positionals }: Command): string {
	const words = positionals.map((each) =>
		each.optional ? `[${each.name}${each.rest ? ".." : ""}]` : `<${each.name}>`,
	);
	return [name, ...words].join(" ");
}
