import { clampThinkingLevel } from "@earendil-works/pi-ai";
import { grantable } from "../../agent-tools.ts";
import type { AgentSetup } from "../../engine/events.ts";
import { didYouMean } from "../../plan/nearest.ts";
import type { Plan } from "../../plan/plan.ts";
import { messageOf, Refusal } from "../../plan/refusal.ts";
import { type AgentTask, GIT_DIFF_TOOL, type Loads, SUBAGENT_TOOL, TRANSITION_TOOL } from "../../plan/task.ts";
import { agentsOf } from "../../plan/walk.ts";
import { directoryFault } from "../directory.ts";
import { checkFor } from "../response/schema.ts";
import { delegateTask, mayDelegate } from "./delegation.ts";
import type { PiHost } from "./host.ts";
import { type Found, nameOf } from "./models.ts";
import { closeSession, openSession } from "./session.ts";
import { NOTHING, type Workspace } from "./workspace.ts";

export type Choices = {
	/** The launch's, which replaces every node's. */
	model?: string;
	/** On a resume: how the nodes have been set up so far. */
	recorded?: Record<string, AgentSetup>;
	/** Is told of each tool and skill that is dropped. */
	warn?(text: string): void;
};

/** What a session gets when nothing is asked for. `all` and `active` are tools. */
type Defaults = { model: string | undefined; all: string[]; active: string[]; skills: string[]; faults: string[] };

type Resolved = { setup?: AgentSetup; faults: string[]; warnings: string[] };

/** The check before spending. It sends no request. */
export async function prepare(plan: Plan, workspace: Workspace, choices: Choices): Promise<Record<string, AgentSetup>> {
	const setups: Record<string, AgentSetup> = {};
	const [faults, warnings] = [new Findings(), new Findings()];
	const resolver = new Resolver(workspace, choices.model);
	for (const { address, task } of agentsOf(plan)) {
		const recorded =
			choices.recorded && Object.hasOwn(choices.recorded, address) ? choices.recorded[address] : undefined;
		const resolved = await resolver.resolve(task, recorded);
		if (resolved.setup) setups[address] = resolved.setup;
		faults.add(address, resolved.faults);
		warnings.add(address, resolved.warnings);
	}
	for (const line of warnings.lines()) choices.warn?.(line);
	const lines = [
		...workspace.settings.drainErrors().map(({ path, error }) => `${path} cannot be read: ${error.message}`),
		...faults.lines(),
	];
	if (lines.length === 0) return setups;
	throw new Refusal("AGENTS_NOT_READY", [`${plan.name} cannot run, and nothing was spent:`, ...lines].join("\n  "));
}

/** Each text once, with all the nodes that it holds for. */
class Findings {
	readonly #nodes = new Map<string, string[]>();

	add(address: string, texts: string[]): void {
		for (const text of texts) if (!this.#nodes.get(text)?.push(address)) this.#nodes.set(text, [address]);
	}

	lines(): string[] {
		return [...this.#nodes].map(([text, nodes]) => `${nodes.join(", ")}: ${text}`);
	}
}

/** Remembers what it has asked Pi, so that many nodes cost little more than one. */
class Resolver {
	readonly #workspace: Workspace;
	readonly #launched: string | undefined;
	readonly #defaults = new Map<string, Defaults>();
	readonly #found = new Map<string, Found>();
	#chosen: Promise<string | undefined> | undefined;

	constructor(workspace: Workspace, launched: string | undefined) {
		this.#workspace = workspace;
		this.#launched = launched;
	}

	async resolve(task: AgentTask, recorded: AgentSetup | undefined): Promise<Resolved> {
		const resolved = await this.#resolveOne(task, recorded);
		const { setup, faults } = resolved;
		if (!setup || !mayDelegate(task)) return resolved;
		const earlier = new Map(Object.entries(recorded?.delegates ?? {}));
		for (const [name, delegate] of Object.entries(task.delegates?.agents ?? {})) {
			// A model that a launch has put in place of every other stays in place on a resume.
			const hasOwn = this.#launched === undefined && (recorded ? earlier.has(name) : delegate.model !== undefined);
			const known = hasOwn && !recorded ? undefined : { ...setup, ...(hasOwn && earlier.get(name)) };
			const own = await this.#resolveOne(delegateTask(task, delegate), known);
			faults.push(
				...own.faults.filter((text) => !faults.includes(text)).map((text) => `its delegate ${name}: ${text}`),
			);
			if (!hasOwn || !own.setup) continue;
			setup.delegates = { ...setup.delegates, [name]: { model: own.setup.model, thinking: own.setup.thinking } };
		}
		return resolved;
	}

	async #resolveOne(task: AgentTask, recorded: AgentSetup | undefined): Promise<Resolved> {
		const { host, settings } = this.#workspace;
		const found = await this.#modelOf(task, recorded);
		const defaults = await this.#defaultsFor(task);
		const { tools, unknown } = equipmentOf(task, defaults, host, recorded);
		const warnings = task.dropsUnknown ? unknown.map((text) => `${text} The node runs without it.`) : [];
		const faults = [
			...("fault" in found ? [found.fault] : []),
			...defaults.faults,
			...(task.dropsUnknown ? [] : unknown),
			...this.#placeFaults(task),
			...(await schemaFaults(task)),
		];
		if ("fault" in found) return { faults, warnings };
		const { model } = found;
		const thinking =
			(this.#launched === undefined ? recorded?.thinking : found.thinking) ??
			task.thinking ??
			found.thinking ??
			host.thinking ??
			settings.getModelThinkingLevel(model.provider, model.id) ??
			settings.getDefaultThinkingLevel() ??
			"medium";
		return { setup: { model: nameOf(model), thinking: clampThinkingLevel(model, thinking), tools }, faults, warnings };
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
			.then(async () => (await probe(this.#workspace, NOTHING)).model);
		return this.#chosen;
	}

	async #defaultsFor({ loads, skills }: AgentTask): Promise<Defaults> {
		const needed = { ...NOTHING, extensions: loads.extensions, skills: loads.skills && skills !== undefined };
		const key = JSON.stringify(needed);
		const defaults = this.#defaults.get(key) ?? (await probe(this.#workspace, needed));
		this.#defaults.set(key, defaults);
		return defaults;
	}

	#placeFaults(task: AgentTask): string[] {
		const cwd = task.cwdFrom || task.worktree ? this.#workspace.cwd : this.#workspace.cwdOf(task);
		return [directoryFault(cwd) ?? []].flat();
	}
}

/** The tools that the node gets, and a sentence for each tool or skill that it names in vain. */
function equipmentOf(
	task: AgentTask,
	{ all, active, skills }: Defaults,
	host: PiHost,
	recorded: AgentSetup | undefined,
): { tools: string[]; unknown: string[] } {
	// An MCP server announces its tools only after the session has begun.
	const loadable = (tool: string): boolean => all.includes(tool) || (task.loads.extensions && tool.startsWith("mcp__"));
	const live = (task.session && host.live && host.tools) || [];
	const exists = (tool: string): boolean =>
		loadable(tool) || live.includes(tool) || (tool === SUBAGENT_TOOL && mayDelegate(task));
	// The host's tools are an offer: a node takes those that it can have.
	const wanted = task.tools ?? recorded?.tools ?? host.tools?.filter(loadable) ?? active;
	const tools = grantable(wanted).filter((tool) => tool !== TRANSITION_TOOL);
	const lacking = task.loads.skills ? (task.skills ?? []).filter((skill) => !skills.includes(skill)) : [];
	const unknown = [
		...tools.filter((tool) => !exists(tool)).map((tool) => unknownTool(tool, task, all)),
		...lacking.map((skill) => `There is no skill "${skill}".${didYouMean(skill, skills)}`),
	];
	return { tools: tools.filter(exists), unknown };
}

/** Asks a real session, since an extension can register tools as late as its start. */
async function probe(workspace: Workspace, loads: Loads): Promise<Defaults> {
	const session = await openSession(workspace, { loads }, {});
	try {
		await session.bindExtensions({});
		const { model, modelRuntime, resourceLoader } = session;
		return {
			model: model && modelRuntime.getModel(model.provider, model.id) && nameOf(model),
			all: session.getAllTools().flatMap(({ name, exposure }) => (exposure === "hidden" ? [] : [name])),
			active: session.getActiveToolNames().filter((name) => name !== GIT_DIFF_TOOL),
			skills: resourceLoader.getSkills().skills.map(({ name }) => name),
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

async function schemaFaults({ response }: AgentTask): Promise<string[]> {
	try {
		if (response.as === "schema") await checkFor(response.schema);
		return [];
	} catch (error) {
		return [`Its response schema is not valid: ${messageOf(error)}`];
	}
}
