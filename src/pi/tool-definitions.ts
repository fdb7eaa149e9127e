export type RunArgs = { graph: string; task?: string; inputJson?: string; scope?: string; checkpoint?: boolean };
export type ResumeArgs = { runId: string; value?: string; valueJson?: string; forceGraphVersion?: boolean };
export type InspectArgs = { runId?: string; limit?: number; view?: string; path?: string; maxBytes?: number };

export const text = (description: string) => ({ type: "string", description });
const choice = (values: string[], description: string) => ({ ...text(description), enum: values });
const flag = (description: string) => ({ type: "boolean", description });
const count = (minimum: number, maximum: number, description: string) => ({
	type: "integer",
	minimum,
	maximum,
	description,
});
export const object = (properties: object, required: string[]) => ({
	type: "object",
	properties,
	required,
	additionalProperties: false,
});

const SCOPES = ["user", "project", "both"];

/** Every request of every Pi session carries these, so they are kept short. */
export const TOOLS = [
	{
		name: "pi_graph_run",
		label: "Run a graph",
		description:
			"Run a saved multi-agent graph until it ends or has a question for the user. A run can take long and cost money, so start one only when the user wants it.",
		parameters: object(
			{
				graph: text("The graph's name"),
				task: text("Becomes input.task, overriding inputJson's"),
				inputJson: text("The input, as a JSON object"),
				scope: choice(SCOPES, "Where to look for the graph; both by default"),
				checkpoint: flag("false deletes the run's log once it has completed, unless it has artifacts"),
			},
			["graph"],
		),
	},
	{
		name: "pi_graph_resume",
		label: "Resume a run",
		description:
			"Go on with a waiting, suspended, failed or stopped graph run; finished work is not repeated. To a waiting run, pass the user's own answer to its oldest question.",
		parameters: object(
			{
				runId: text("The run's id, or a unique start of it"),
				value: text("The answer, as text"),
				valueJson: text("The answer as JSON, in place of value"),
				scope: choice(SCOPES, "Selects nothing, because a run holds its own graph"),
				forceGraphVersion: flag("true refuses if the graph's file was edited: a run cannot take up edits"),
			},
			["runId"],
		),
	},
	{
		name: "pi_graph_inspect",
		label: "Inspect runs",
		description: "List this project's graph runs, or look into one run's outcome and state. Changes nothing.",
		parameters: object(
			{
				runId: text("The run's id, or a unique start of it. Omit it to list runs"),
				limit: count(1, 100, "How many runs to list; 20 by default"),
				view: choice(
					["summary", "inventory", "path", "full"],
					"summary by default; inventory gives the largest paths, path one value, full the whole state",
				),
				path: text("A path in the state, such as review.issues"),
				maxBytes: count(256, 200_000, "How much to return; 16384 by default"),
			},
			[],
		),
	},
] as const;

export type ToolName = (typeof TOOLS)[number]["name"];
