import { statSync } from "node:fs";
import { clampThinkingLevel } from "@earendil-works/pi-ai";
import type { AgentSetup } from "../../engine/events.ts";
import { didYouMean } from "../../plan/nearest.ts";
import type { Plan } from "../../plan/plan.ts";
import { messageOf, Refusal } from "../../plan/refusal.ts";
import { type AgentTask, GIT_DIFF_TOOL, GRAPH_TOOLS } from "../../plan/task.ts";
import { agentsOf } from "../../plan/walk.ts";
import { checkFor } from "../response/schema.ts";
import { type Found, nameOf } from "./models.ts";
import { closeSession, openSession } from "./session.ts";
import { NOTHING, type Workspace } from "./workspace.ts";

export type Choices = {
	/** The launch's, which replaces every node's. */
	model?: string;
	/** On a resume: how the nodes have been set up so far. */
	recorded?: Record<string, AgentSetup>;
};

/** What a session gets when nothing is asked for. `all` and `active` are tools. */
type Defaults = { model: string | undefined; all: string[]; active: string[]; faults: string[] };

/** The check before spending. It sends no request. */
export async function prepare(plan: Plan, workspace: Workspace, choices: Choices): Promise<Record<string, AgentSetup>> {
	const setups: Record<string, AgentSetup> = {};
	const nodesByFault = new Map<string, string[]>();
	const resolver = new Resolver(workspace, choices.model);
	for (const { address, task } of agentsOf(plan)) {
		const recorded =
			choices.recorded && Object.hasOwn(choices.recorded, address) ? choices.recorded[address] : undefined;
		const { setup, faults } = await resolver.resolve(task, recorded);
		if (setup) setups[address] = setup;
		for (const fault of faults) {
			if (!nodesByFault.get(fault)?.push(address)) nodesByFault.set(fault, [address]);
		}
	}
	const lines = [
		...workspace.settings.drainErrors().map(({ path, error }) => `${path} cannot be read: ${error.message}`),
		...[...nodesByFault].map(([fault, nodes]) => `${nodes.join(", ")}: ${fault}`),
	];
	if (lines.length === 0) return setups;
	throw new Refusal("AGENTS_NOT_READY", [`${plan.name} cannot run, and nothing was spent:`, ...lines].join("\n  "));
}

/** Remembers what it has asked Pi, so that many nodes cost little more than one. */
class Resolver {
	readonly #workspace: Workspace;
	readonly #launched: string | undefined;
	readonly #defaults = new Map<boolean, Defaults>();
	readonly #found = new Map<string, Found>();
	#chosen: Promise<string | undefined> | undefined;

	constructor(workspace: Workspace, launched: string | undefined) {
		this.#workspace = workspace;
		this.#launched = launched;
	}

	async resolve(task: AgentTask, recorded: AgentSetup | undefined): Promise<{ setup?: AgentSetup; faults: string[] }> {
		const { host, settings } = this.#workspace;
		const found = await this.#modelOf(task, recorded);
		const { all, active, faults: unloaded } = await this.#defaultsFor(task.loads.extensions);
		// An MCP server announces its tools only after the session has begun.
		const exists = (tool: string): boolean => all.includes(tool) || (task.loads.extensions && tool.startsWith("mcp__"));
		// The host's tools are an offer: a node takes those that it can have.
		const wanted = task.tools ?? recorded?.tools ?? host.tools?.filter(exists) ?? active;
		const tools = [...new Set(wanted)].filter((tool) => !GRAPH_TOOLS.includes(tool));
		const faults = [
			...("fault" in found ? [found.fault] : []),
			...unloaded,
			...tools.filter((tool) => !exists(tool)).map((tool) => unknownTool(tool, task, all)),
			...directoryFaults(this.#workspace.cwdOf(task)),
			...(await schemaFaults(task)),
		];
		if ("fault" in found) return { faults };
		const { model } = found;
		const thinking =
			(this.#launched === undefined ? recorded?.thinking : found.thinking) ??
			task.thinking ??
			found.thinking ??
			host.thinking ??
			settings.getModelThinkingLevel(model.provider, model.id) ??
			settings.getDefaultThinkingLevel() ??
			"medium";
		return { setup: { model: nameOf(model), thinking: clampThinkingLevel(model, thinking), tools }, faults };
	}

	async #modelOf(task: AgentTask, recorded: AgentSetup | undefined): Promise<Found> {
		const { host, models } = this.#workspace;
		const pattern = this.#launched ?? (recorded ? undefined : task.model);
		const name = pattern ?? recorded?.model ?? (host.model ? nameOf(host.model) : await this.#defaultModel());
		if (name === undefined) return { fault: "Pi has no model with a credential. Use /login in Pi, or set an API key." };
		const as = pattern === undefined ? "exact" : "pattern";
		const found = this.#found.get(`${as} ${name}`) ?? (await models.find(name, as));
		this.#found.set(`${as} ${name}`, found);
		return found;
	}

	#defaultModel(): Promise<string | undefined> {
		this.#chosen ??= this.#workspace.models
			.readyDefault()
			.then(async () => (await probe(this.#workspace, false)).model);
		return this.#chosen;
	}

	async #defaultsFor(extensions: boolean): Promise<Defaults> {
		const defaults = this.#defaults.get(extensions) ?? (await probe(this.#workspace, extensions));
		this.#defaults.set(extensions, defaults);
		return defaults;
	}
}

/** Asks a real session, since an extension can register tools as late as its start. */
async function probe(workspace: Workspace, extensions: boolean): Promise<Defaults> {
	const session = await openSession(workspace, { loads: { ...NOTHING, extensions } }, {});
	try {
		await session.bindExtensions({});
		const { model, modelRuntime, resourceLoader } = session;
		return {
			model: model && modelRuntime.getModel(model.provider, model.id) && nameOf(model),
			all: session.getAllTools().flatMap(({ name, exposure }) => (exposure === "hidden" ? [] : [name])),
			active: session.getActiveToolNames().filter((name) => name !== GIT_DIFF_TOOL),
			faults: resourceLoader.getExtensions().errors.map(({ path, error }) => `The extension ${path} failed: ${error}`),
		};
	} finally {
		await closeSession(session);
	}
}

function unknownTool(tool: string, { loads }: AgentTask, known: string[]): string {
	const source = loads.extensions
		? " No installed extension provides it."
		: " If an extension provides it, the node must load extensions.";
	return `There is no tool "${tool}".${didYouMean(tool, known) || source}`;
}

function directoryFaults(cwd: string): string[] {
	try {
		return statSync(cwd).isDirectory() ? [] : [`Its working directory ${cwd} is a file.`];
	} catch (error) {
		const absent = (error as NodeJS.ErrnoException).code === "ENOENT";
		return [`Its working directory ${cwd} ${absent ? "does not exist" : `cannot be used: ${messageOf(error)}`}.`];
	}
}

async function schemaFaults({ response }: AgentTask): Promise<string[]> {
	try {
		if (response.as === "schema") await checkFor(response.schema);
		return [];
	} catch (error) {
		return [`Its response schema is not valid: ${messageOf(error)}`];
	}
}
