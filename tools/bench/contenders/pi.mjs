import {
	createAgentSession,
	DefaultResourceLoader,
	getAgentDir,
	ModelRuntime,
	SessionManager,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { AGENT } from "../model.mjs";

const NOTHING_LOADED = {
	noExtensions: true,
	noSkills: true,
	noPromptTemplates: true,
	noThemes: true,
	noContextFiles: true,
};

/** Pi at its lightest: one model runtime for all, and sessions that load nothing and save nothing. */
export async function agent({ size, dir: cwd }) {
	const modelRuntime = await ModelRuntime.create();
	const model = modelRuntime.getModel(AGENT.provider, AGENT.model);
	let count = 0;
	let reply;
	for (let visit = 0; visit < size; visit++) {
		const settingsManager = SettingsManager.inMemory({ cacheWarming: "off" });
		const resourceLoader = new DefaultResourceLoader({
			cwd,
			agentDir: getAgentDir(),
			settingsManager,
			...NOTHING_LOADED,
		});
		await resourceLoader.reload();
		const parts = { modelRuntime, settingsManager, resourceLoader, sessionManager: SessionManager.inMemory(cwd) };
		const { session } = await createAgentSession({ cwd, model, tools: AGENT.tools, ...parts });
		await session.prompt(AGENT.prompt);
		count += session.messages.filter(({ role }) => role === "assistant").length;
		reply = session.getLastAssistantText();
		session.dispose();
	}
	return () => ({ count, chars: reply?.length });
}
