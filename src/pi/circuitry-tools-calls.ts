import { join } from "node:path";
import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import type { Front, Outcome } from "../commands/command.ts";
import { execute } from "../commands/execute.ts";
import { lastRunOf, resultsOf } from "../commands/last-run.ts";
import { type GraphArgs, type Opened, open } from "../commands/open.ts";
import { destinationOf, save } from "../commands/save.ts";
import { Refusal } from "../plan/refusal.ts";
import { CIRCUITRY_FILE, type CircuitryArgs, type GraphRef } from "./circuitry-tools.ts";
import { forModel } from "./output.ts";

/** `graph` becomes the current one. */
type Result = AgentToolResult<Partial<Pick<Outcome, "runId" | "status">> & { graph?: GraphRef }>;

const INLINE = "(inline).circuitry.yaml";

export const CIRCUITRY_CALLS = {
	circuitry_run_graph: run,
	circuitry_read_graph: read,
	circuitry_validate_graph: validate,
	circuitry_write_graph: write,
};

async function run(args: CircuitryArgs, front: Front): Promise<Result> {
	const ref = chosen(args);
	const opened = await opening(ref, front);
	const { noting, notes } = notingSetup(front);
	const input = JSON.stringify(args.inputs ?? {});
	const { data, text, refused, exitCode } = await execute("run", { ...argsOf(ref, front), input }, noting);
	if (refused) throw new Error(forModel(text));
	const { runId, status } = data as Outcome;
	const { results } = await resultsOf(runId);
	const next = status === "completed" ? undefined : "pi_graph_resume goes on without repeating the finished nodes.";
	return {
		content: [shown({ notes, next, ...results })],
		details: { runId, status, graph: refOf(opened) },
		isError: exitCode === 1,
	};
}

/** Progress is for the person, but what is said before the run starts, such as a tool's being dropped, is for the model too. */
function notingSetup(front: Front): { noting: Front; notes: string[] } {
	const notes: string[] = [];
	let hasStarted = false;
	const progress = (text: string): void => {
		if (!hasStarted) notes.push(text);
		front.progress(text);
	};
	const started = (runId: string): void => {
		hasStarted = true;
		front.started?.(runId);
	};
	return { noting: { ...front, progress, started }, notes };
}

async function read({ filename, current }: CircuitryArgs, front: Front): Promise<Result> {
	const opened = await opening(chosen({ filename, current }), front);
	const lastRun = (await lastRunOf(opened, front)) ?? null;
	const about = shown({ filename: opened.level === "inline" ? undefined : opened.source.path, lastRun });
	return { content: [about, { type: "text", text: forModel(opened.source.text) }], details: { graph: refOf(opened) } };
}

async function validate(args: CircuitryArgs, front: Front): Promise<Result> {
	const { plan, diagnostics } = (await opening(chosen(args), front)).compiled;
	return { content: [shown({ valid: plan !== undefined, issues: diagnostics })], details: {} };
}

async function write({ filename: given, text = "", current }: CircuitryArgs, front: Front): Promise<Result> {
	const named = given ?? (current && "filename" in current ? current.filename : undefined);
	if (named === undefined) throw new Refusal("USAGE", "Give a filename: no file is the current graph.");
	const filename = destinationOf(named, front);
	if (!CIRCUITRY_FILE.test(named) || !CIRCUITRY_FILE.test(filename)) {
		const which = CIRCUITRY_FILE.test(named) ? `${named} is a link to ${filename}, which` : named;
		throw new Refusal("USAGE", `${which} is not named *.circuitry.yaml, .yml or .json. Nothing was written.`);
	}
	const opened = circuitryOnly(await open({ graph: named, source: { path: filename, text } }, front));
	const { plan, diagnostics: issues } = opened.compiled;
	if (!plan) return { content: [shown({ written: false, issues })], details: {}, isError: true };
	save(opened.source, plan, front);
	return { content: [shown({ written: true, filename, issues })], details: { graph: { filename } } };
}

function chosen({ filename, text, current }: CircuitryArgs): GraphRef {
	if (filename !== undefined && text !== undefined) throw new Refusal("USAGE", "Give filename or text, not both.");
	if (filename !== undefined) return { filename };
	if (text !== undefined) return { text };
	if (current) return current;
	throw new Refusal("USAGE", "No graph has been read, written or run in this session. Give a filename.");
}

/** Inline text stands as if in a file of the working directory, which is where its links start from. */
function argsOf(ref: GraphRef, { cwd }: Front): GraphArgs {
	if ("filename" in ref) return { graph: ref.filename };
	return { graph: INLINE, source: { path: join(cwd, INLINE), text: ref.text } };
}

function refOf({ level, source }: Opened): GraphRef {
	return level === "inline" ? { text: source.text } : { filename: source.path };
}

async function opening(ref: GraphRef, front: Front): Promise<Opened> {
	return circuitryOnly(await open(argsOf(ref, front), front));
}

/** A graph of another format could run commands, and declare a policy of its own. */
function circuitryOnly(opened: Opened): Opened {
	if (opened.format === "circuitry") return opened;
	throw new Refusal(
		"USAGE",
		'This is not a Circuitry graph, which has circuitry: "0.2" and resources at its top level.',
	);
}

function shown(value: object): { type: "text"; text: string } {
	return { type: "text", text: forModel(JSON.stringify(value, null, 1)) };
}
