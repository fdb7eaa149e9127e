import type { AgentToolResult, AgentToolUpdateCallback } from "@earendil-works/pi-coding-agent";
import type { Front, Outcome } from "../commands/command.ts";
import { type Executed, execute } from "../commands/execute.ts";
import type { CircuitryToolName } from "./circuitry-tools.ts";
import { CIRCUITRY_CALLS } from "./circuitry-tools-calls.ts";
import { confirm } from "./dialogs.ts";
import { forModel } from "./output.ts";
import type { Seat } from "./seat.ts";
import type { InspectArgs, ResumeArgs, RunArgs, ToolName } from "./tool-definitions.ts";

/** `args` have passed the tool's schema. */
export type ToolCall = {
	name: ToolName | CircuitryToolName;
	args: unknown;
	signal?: AbortSignal;
	onUpdate?: AgentToolUpdateCallback;
};

/** `runId` and `status` are those of the run that a call started or resumed. */
type Details = Partial<Pick<Outcome, "runId" | "status">>;
type Result = AgentToolResult<Details>;

const RECENT_LINES = 8;
const INSPECT_BYTES = 16_384;
/** For what a command says around a value that it has itself cut to size. */
const FRAME_BYTES = 2_000;

export async function callTool({ name, args, signal: aborted, onUpdate }: ToolCall, seat: Seat): Promise<Result> {
	const signal = AbortSignal.any([seat.quitting, ...(aborted ? [aborted] : [])]);
	let recent: string[] = [];
	const progress = (text: string): void => {
		recent = [...recent, ...text.split("\n")].slice(-RECENT_LINES);
		onUpdate?.({ content: [{ type: "text", text: recent.join("\n") }], details: {} });
	};
	const front: Front = {
		...(await seat.surroundings()),
		by: "the model in Pi",
		driver: "model",
		signal,
		progress,
		print: async (text) => progress(text),
		started: () => seat.hold(result),
		confirm: seat.hasUI ? (question) => confirm(seat, question, signal) : undefined,
	};
	const calls = { pi_graph_run: run, pi_graph_resume: resume, pi_graph_inspect: inspect, ...CIRCUITRY_CALLS };
	const result = calls[name](args as never, front);
	return result;
}

async function run({ graph, task, inputJson, scope, checkpoint }: RunArgs, front: Front): Promise<Result> {
	const executed = await execute("run", { graph, text: task, input: inputJson, scope }, front);
	const { runId, status, artifacts, kept } = executed.data as Outcome;
	if (checkpoint !== false || status !== "completed") return runResult(executed);
	if (artifacts.length > 0 || kept.some(({ ignored }) => ignored))
		return runResult(executed, "The run was kept, because its artifacts are stored with it.");
	const deleted = await execute("delete", { run: runId }, { ...front, confirm: undefined });
	return runResult(executed, deleted.text);
}

async function resume({ runId, value, valueJson, forceGraphVersion }: ResumeArgs, front: Front): Promise<Result> {
	if (value !== undefined && valueJson !== undefined) throw new Error("Give value or valueJson, not both.");
	const answer = valueJson === undefined ? value : parseValue(valueJson);
	return runResult(
		await execute("resume", { run: runId, value: answer, oldest: true, force: forceGraphVersion }, front),
	);
}

function parseValue(json: string): unknown {
	try {
		return JSON.parse(json);
	} catch (error) {
		throw new Error(`valueJson is not JSON: ${(error as SyntaxError).message}`);
	}
}

async function inspect(args: InspectArgs, front: Front): Promise<Result> {
	const { runId, limit = 20, path, view = path === undefined ? "summary" : "path", maxBytes = INSPECT_BYTES } = args;
	if (view === "path" && path === undefined) throw new Error('The view "path" needs a path.');
	if (view !== "summary" && runId === undefined) throw new Error(`The view "${view}" needs a runId.`);
	const views = { path, inventory: view === "inventory", full: view === "full" };
	const { text, refused } = await (runId === undefined
		? execute("runs", { most: limit }, front)
		: execute("inspect", { run: runId, ...views, "max-bytes": maxBytes }, front));
	return { content: [{ type: "text", text: forModel(text, maxBytes + FRAME_BYTES) }], details: {}, isError: refused };
}

function runResult({ text, data, exitCode }: Executed, note?: string): Result {
	const { runId, status, questions } = data as Partial<Outcome>;
	const advice = questions?.[0]
		? `Put ${questions[0].id}'s question to the user, and do not answer it yourself. Then pass their answer to pi_graph_resume with runId ${runId}.`
		: note;
	return {
		content: [{ type: "text", text: [forModel(text), ...(advice ? [advice] : [])].join("\n\n") }],
		details: { runId, status },
		isError: exitCode === 1 || exitCode === 2,
	};
}
