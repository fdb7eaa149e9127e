import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import {
	createCodemodeExtension,
	createMcpExtension,
	createToolSearchExtension,
	DefaultResourceLoader,
	type Extension,
	getAgentDir,
	type InlineExtension,
	type LoadExtensionsResult,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { GRAPH_TOOLS } from "../../agent-tools.ts";
import type { AgentTask, Loads } from "../../plan/task.ts";
import type { PiHost } from "./host.ts";
import { Models } from "./models.ts";

export type LoaderOptions = ConstructorParameters<typeof DefaultResourceLoader>[0] & {
	settingsManager: SettingsManager;
};
export type Needs = Pick<AgentTask, "loads" | "cwd" | "skills" | "ownSkills" | "replacesSystem">;

export const NOTHING: Loads = { extensions: false, skills: false, promptTemplates: false, contextFiles: false };

const OWN_EXTENSION = fileURLToPath(new URL("../../pi/extension.ts", import.meta.url));

/**
 * Pi's configuration as one run sees it. A project's resources always come from the run's directory, which is what
 * was trusted, and never from a `.pi/` in the directory of a node.
 */
export class Workspace {
	readonly agentDir = getAgentDir();
	/** As they were when the run was taken up. Only to be read. */
	readonly settings: SettingsManager;
	readonly models: Models;
	readonly host: PiHost;
	readonly cwd: string;
	readonly #loaders = new Map<string, Promise<DefaultResourceLoader>>();

	constructor(host: PiHost, cwd: string) {
		this.host = host;
		this.cwd = cwd;
		this.settings = SettingsManager.create(cwd, this.agentDir, { projectTrusted: host.projectTrusted });
		this.models = new Models(host, this.settings, () => this.loaderOptions({ ...NOTHING, extensions: true }));
	}

	cwdOf(task: Needs): string {
		return resolve(this.cwd, task.cwd ?? ".");
	}

	/** For nodes without extensions. Finding skills and templates takes longer than all else in opening a session. */
	sharedLoader(loads: Loads): Promise<DefaultResourceLoader> {
		const key = `${loads.skills} ${loads.promptTemplates}`;
		const load = async (): Promise<DefaultResourceLoader> => {
			const loader = new DefaultResourceLoader(this.loaderOptions(loads));
			await loader.reload();
			return loader;
		};
		const loader = this.#loaders.get(key) ?? load();
		this.#loaders.set(key, loader);
		return loader;
	}

	loaderOptions(loads: Loads): LoaderOptions {
		const { cwd, agentDir } = this;
		const { extensions, skills, promptTemplates } = loads;
		return {
			cwd,
			agentDir,
			settingsManager: this.copySettings(loads),
			noExtensions: !extensions,
			noSkills: !skills,
			noPromptTemplates: !promptTemplates,
			noThemes: true,
			noContextFiles: true,
			extensionFactories: extensions ? builtInExtensions() : [],
			extensionsOverride: withoutGraphs,
		};
	}

	/** Whatever a session changes in its copy stays in memory. Cache warming is off, as it would spend unrecorded. */
	copySettings({ extensions, skills, promptTemplates }: Loads): SettingsManager {
		// Pi installs missing packages as it looks through them, which a node that loads nothing need not wait for.
		const packages = extensions || skills || promptTemplates ? {} : { packages: [] };
		const texts = {
			global: JSON.stringify({ ...this.settings.getGlobalSettings(), ...packages, cacheWarming: "off" }),
			project: JSON.stringify({ ...this.settings.getProjectSettings(), ...packages }),
		};
		return SettingsManager.fromStorage(
			{
				withLock(scope, change) {
					texts[scope] = change(texts[scope]) ?? texts[scope];
				},
			},
			{ projectTrusted: this.host.projectTrusted },
		);
	}
}

/** Those that Pi's own command line adds and its library exports. */
function builtInExtensions(): InlineExtension[] {
	const factories = {
		codemode: createCodemodeExtension(),
		"tool-search": createToolSearchExtension(),
		mcp: createMcpExtension(),
	};
	return Object.entries(factories).map(([name, factory]) => ({ name, factory, builtin: true, replaceable: true }));
}

/** Pi may have installed another copy of this package than the one that is running; its tools give it away. */
function withoutGraphs(loaded: LoadExtensionsResult): LoadExtensionsResult {
	const runsGraphs = ({ resolvedPath, tools }: Extension): boolean =>
		resolvedPath === OWN_EXTENSION || GRAPH_TOOLS.some((tool) => tools.has(tool));
	const dropped = new Set(loaded.extensions.filter(runsGraphs).map(({ path }) => path));
	return {
		...loaded,
		extensions: loaded.extensions.filter(({ path }) => !dropped.has(path)),
		errors: loaded.errors.filter(({ path }) => !dropped.has(path)),
	};
}
