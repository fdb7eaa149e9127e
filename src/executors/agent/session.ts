import type { Api, Model } from "@earendil-works/pi-ai";
import {
	type AgentSession,
	createAgentSession,
	createExtensionRuntime,
	DefaultResourceLoader,
	loadProjectContextFiles,
	type ResourceLoader,
	SessionManager,
	type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { GRAPH_TOOLS } from "../../agent-tools.ts";
import type { Thinking } from "../../plan/task.ts";
import { skillsText } from "./skills.ts";
import { gitDiffTool } from "./tools/git-diff.ts";
import type { Needs, Workspace } from "./workspace.ts";

/** Where one is left out, Pi chooses as it would for a new session of its own. */
export type SessionOptions = {
	model?: Model<Api>;
	thinking?: Thinking;
	tools?: string[];
	system?: string;
	manager?: SessionManager;
	/** The tools through which the agent speaks to the run. */
	own?: ToolDefinition[];
	/** Replaces Pi's own, but not an extension's, which may be a sandbox. */
	bash?: ToolDefinition;
};

export async function openSession(workspace: Workspace, task: Needs, options: SessionOptions): Promise<AgentSession> {
	const { system, own = [], bash } = options;
	const { loads } = task;
	const cwd = workspace.cwdOf(task);
	const loader = await (loads.extensions ? loadWithExtensions(workspace, task, bash) : workspace.sharedLoader(loads));
	const extensions = loads.extensions
		? loader.getExtensions()
		: { extensions: [], errors: [], runtime: createExtensionRuntime() };
	const agentsFiles = loads.contextFiles ? loadProjectContextFiles({ cwd, agentDir: workspace.agentDir }) : [];
	const overrides: Partial<ResourceLoader> = {
		getExtensions: () => extensions,
		getAgentsFiles: () => ({ agentsFiles }),
		// Given to a loader as an option, a text that happens to name a file would be replaced by that file.
		getSystemPrompt: () => (task.replacesSystem && system) || loader.getSystemPrompt(),
		getAppendSystemPrompt: () => [
			...loader.getAppendSystemPrompt(),
			...(system && !task.replacesSystem ? [system] : []),
			...skillsText(task.ownSkills ?? []),
		],
		getSkills() {
			// The skills that extensions bring are added to the session's view of the loader.
			const found = loader.getSkills.call(this);
			return { ...found, skills: found.skills.filter(({ name }) => task.skills?.includes(name) ?? true) };
		},
	};
	const { session } = await createAgentSession({
		cwd,
		modelRuntime: await workspace.models.runtime(),
		settingsManager: workspace.copySettings(loads),
		resourceLoader: Object.assign(Object.create(loader), overrides),
		sessionManager: options.manager ?? SessionManager.inMemory(cwd),
		model: options.model,
		thinkingLevel: options.thinking,
		tools: options.tools,
		excludeTools: [...GRAPH_TOOLS],
		customTools: [gitDiffTool(cwd), ...own, loads.extensions ? undefined : bash].filter((tool) => tool !== undefined),
	});
	return session;
}

/** Extensions belong to one session, and end with it. Of two tools with one name, the first extension's wins. */
async function loadWithExtensions(workspace: Workspace, task: Needs, last?: ToolDefinition): Promise<ResourceLoader> {
	await workspace.models.extend();
	const options = workspace.loaderOptions(task.loads);
	options.extensionFactories?.push((pi) => last && pi.registerTool(last));
	const loader = new DefaultResourceLoader(options);
	await loader.reload();
	// The shared runtime has these providers already, from instances that will outlive this session.
	const { runtime } = loader.getExtensions();
	runtime.pendingProviderRegistrations = [];
	runtime.pendingNativeProviderRegistrations = [];
	runtime.pendingVirtualModelRegistrations = [];
	return loader;
}

export async function closeSession(session: AgentSession): Promise<void> {
	await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
	session.dispose();
}
