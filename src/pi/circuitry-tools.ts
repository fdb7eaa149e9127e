import type { AgentToolResult, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { object, text } from "./tool-definitions.ts";
import type { ToolCall } from "./tools.ts";

/** A file, or a graph that is only text. */
export type GraphRef = { filename: string } | { text: string };
/** `current` is added to what the model gave. */
export type CircuitryArgs = { filename?: string; text?: string; inputs?: object; current?: GraphRef };
export type CircuitryToolName = (typeof CIRCUITRY_TOOLS)[number]["name"];

export const CIRCUITRY_FILE = /\.circuitry\.(?:ya?ml|json)$/i;
const FLAG = "circuitry";
/** The current graph is an entry of the session, so it follows a fork or a resume, and a new session has none. */
const CURRENT = "circuitry-current";

const filename = text("The path of a *.circuitry.yaml file in the project");
const source = text("The graph's YAML or JSON source");
const CHOICE = "Give filename or text, or neither for the current graph: the one last read, written or run.";

export const CIRCUITRY_TOOLS = [
	{
		name: "circuitry_run_graph",
		label: "Run a Circuitry graph",
		description: `Run a Circuitry graph to its end. ${CHOICE} Its agents get no tool that you lack. A run can take long and cost money.`,
		parameters: object(
			{
				filename,
				text: source,
				inputs: {
					type: "object",
					additionalProperties: true,
					description: "Values that replace those of text resources for this run, by id: text or JSON",
				},
			},
			[],
		),
	},
	{
		name: "circuitry_read_graph",
		label: "Read a Circuitry graph",
		description:
			"Give a Circuitry graph's source and its lastRun, with each node's output or error. Without filename, the current graph's.",
		parameters: object({ filename }, []),
	},
	{
		name: "circuitry_validate_graph",
		label: "Validate a Circuitry graph",
		description: `List every issue of a Circuitry graph, with its place. ${CHOICE}`,
		parameters: object({ filename, text: source }, []),
	},
	{
		name: "circuitry_write_graph",
		label: "Write a Circuitry graph",
		description:
			'Validate source, then create or replace a Circuitry file with it; without filename, the current graph. The form is {circuitry: "0.2", resources: {ID: {type: text, value}, ID: {type: agent, inputs: [ID], instructions, tools?, expect?: {FIELD: str|int|bool|list|dict}}}}.',
		parameters: object({ filename, text: source }, ["text"]),
	},
] as const;

type Call = (call: ToolCall, ctx: ExtensionContext) => Promise<AgentToolResult<unknown>>;

/** The project is looked at before a prompt, not at Pi's start, so a file that has been added since counts too. */
export function offerCircuitry(pi: ExtensionAPI, call: Call): void {
	let isOn = false;
	pi.registerFlag(FLAG, { type: "boolean", description: "Offer the circuitry_* tools even with no Circuitry file" });
	pi.on("before_agent_start", async (_event, ctx) => {
		if (isOn) return;
		isOn = pi.getFlag(FLAG) === true || (await import("../commands/look.ts")).projectHolds(ctx.cwd, CIRCUITRY_FILE);
		if (isOn) register(pi, call);
	});
}

function register(pi: ExtensionAPI, call: Call): void {
	for (const tool of CIRCUITRY_TOOLS) {
		pi.registerTool({
			...tool,
			async execute(_id, given, signal, onUpdate, ctx) {
				const args = { ...(given as CircuitryArgs), current: currentIn(ctx) };
				const result = await call({ name: tool.name, args, signal, onUpdate }, ctx);
				const { graph, ...details } = result.details as { graph?: GraphRef };
				if (graph) pi.appendEntry(CURRENT, graph);
				return { ...result, details };
			},
		});
	}
}

function currentIn({ sessionManager }: ExtensionContext): GraphRef | undefined {
	const entry = sessionManager.getBranch().findLast((each) => each.type === "custom" && each.customType === CURRENT);
	return entry?.type === "custom" ? (entry.data as GraphRef) : undefined;
}
