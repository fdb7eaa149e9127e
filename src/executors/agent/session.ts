import type { Api, Model } from "@earendil-works/pi-ai";
import {
	type AgentSession,
	createAgentSession,
	DefaultResourceLoader,
	SessionManager,
	type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { GRAPH_TOOLS, type Thinking } from "../../plan/task.ts";
import { gitDiffTool } from "./tools/git-diff.ts";
import type { Needs, Workspace } from "./workspace.ts";

/** Where one is left out, Pi chooses as it would for a new session of its own. */
export type SessionOptions = {
	model?: Model<Api>;
	thinking?: Thinking;
	tools?: string[];
	system?: string;
	manager?: SessionManager;
	submit?: ToolDefinition;
	/** Replaces Pi's own, but not an extension's, which may be a sandbox. */
	bash?: ToolDefinition;
};

export async function openSession(workspace: Workspace, task: Needs, options: SessionOptions): Promise<AgentSession> {
	const { system, submit, bash } = options;
	const cwd = workspace.cwdOf(task);
	if (task.loads.extensions) await workspace.models.extend();
	const base = workspace.loaderOptions(task);
	const resourceLoader = new DefaultResourceLoader({
		...base,
		// Pi would read an `appendSystemPrompt` that happens to name a file.
		appendSystemPromptOverride: (texts) => (system ? [...texts, system] : texts),
		extensionFactories: [...(base.extensionFactories ?? []), (pi) => bash && pi.registerTool(bash)],
	});
	await resourceLoader.reload();
	// The shared runtime has these providers already, from extensions that will outlive this session.
	const { runtime } = resourceLoader.getExtensions();
	runtime.pendingProviderRegistrations = [];
	runtime.pendingNativeProviderRegistrations = [];
	runtime.pendingVirtualModelRegistrations = [];
	const { session } = await createAgentSession({
		cwd,
		modelRuntime: await workspace.models.runtime(),
		settingsManager: base.settingsManager,
		resourceLoader,
		sessionManager: options.manager ?? SessionManager.inMemory(cwd),
		model: options.model,
		thinkingLevel: options.thinking,
		tools: options.tools,
		excludeTools: [...GRAPH_TOOLS],
		customTools: submit ? [gitDiffTool(cwd), submit] : [gitDiffTool(cwd)],
	});
	return session;
}

export async function startExtensions(session: AgentSession): Promise<void> {
	await session.bindExtensions({});
}

export async function closeSession(session: AgentSession): Promise<void> {
	await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
	session.dispose();
}
