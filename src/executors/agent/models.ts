import type { Api, Model } from "@earendil-works/pi-ai";
import {
	createAgentSessionServices,
	ModelRuntime,
	resolveCliModel,
	type SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { didYouMean } from "../../plan/nearest.ts";
import type { Thinking } from "../../plan/task.ts";
import type { PiHost } from "./host.ts";
import type { LoaderOptions } from "./workspace.ts";

/** A model that can be called, with the thinking level that its name carried, or why there is none. */
export type Found = { model: Model<Api>; thinking?: Thinking } | { fault: string };

export function nameOf({ provider, id }: Model<Api>): string {
	return `${provider}/${id}`;
}

/** The models that a run can use: inside Pi the session's, and elsewhere those of Pi's files and extensions. */
export class Models {
	readonly #host: PiHost;
	readonly #settings: SettingsManager;
	readonly #extensions: () => LoaderOptions;
	#own: Promise<ModelRuntime> | undefined;
	#extended: Promise<string[]> | undefined;

	constructor(host: PiHost, settings: SettingsManager, extensions: () => LoaderOptions) {
		this.#host = host;
		this.#settings = settings;
		this.#extensions = extensions;
	}

	async runtime(): Promise<ModelRuntime> {
		// The registry's public side can hand over providers, but not virtual models.
		const hosted = (this.#host.modelRegistry as { runtime?: ModelRuntime } | undefined)?.runtime;
		if (hosted) return hosted;
		this.#own ??= ModelRuntime.create();
		return this.#own;
	}

	/** Adds the providers of the user's extensions, once, and gives what went wrong. Inside Pi they are already there. */
	extend(): Promise<string[]> {
		this.#extended ??= this.#host.modelRegistry ? Promise.resolve([]) : this.#loadProviders();
		return this.#extended;
	}

	async #loadProviders(): Promise<string[]> {
		const { cwd, agentDir, settingsManager, ...resourceLoaderOptions } = this.#extensions();
		const modelRuntime = await this.runtime();
		const options = { cwd, agentDir, settingsManager, resourceLoaderOptions, modelRuntime };
		const { resourceLoader, diagnostics } = await createAgentSessionServices(options);
		return [
			...resourceLoader.getExtensions().errors.map(({ path, error }) => `${path}: ${error}`),
			...diagnostics.flatMap(({ type, message }) => (type === "error" ? [message] : [])),
		];
	}

	/** Makes sure that Pi's choice of a default model sees the extensions' providers, if it might want one of them. */
	async readyDefault(): Promise<void> {
		const [provider, id] = [this.#settings.getDefaultProvider(), this.#settings.getDefaultModel()];
		if (provider && id) await this.find(`${provider}/${id}`, "exact");
		else if ((await this.runtime()).getAvailableSnapshot().length === 0) await this.extend();
	}

	/** A `pattern` is in the syntax of Pi's `--model`. A recorded name is `exact`, so that it never drifts to another. */
	async find(name: string, as: "pattern" | "exact"): Promise<Found> {
		const known = await this.#lookUp(name, as);
		if ("model" in known) return known;
		const problems = await this.extend();
		const found = await this.#lookUp(name, as);
		if ("model" in found) return found;
		const notes = [(await this.runtime()).getError(), ...problems].filter(Boolean);
		return { fault: notes.length > 0 ? `${found.fault} Pi also reports: ${notes.join("; ")}` : found.fault };
	}

	async get(name: string): Promise<Model<Api>> {
		const found = await this.find(name, "exact");
		if ("fault" in found) throw new Error(found.fault);
		return found.model;
	}

	async #lookUp(name: string, as: "pattern" | "exact"): Promise<Found> {
		const runtime = await this.runtime();
		const found = this.#exactly(name, runtime) ?? (as === "pattern" ? matching(name, runtime) : unknown(name, runtime));
		if ("fault" in found) return found;
		const { provider } = found.model;
		if (runtime.hasConfiguredAuth(provider) || (await runtime.checkAuth(provider))) return found;
		return {
			fault: `There is no credential for ${nameOf(found.model)}. Use /login in Pi, or set ${provider}'s API key.`,
		};
	}

	/** The session's model counts even when it is in no catalogue: its user chose it. */
	#exactly(name: string, runtime: ModelRuntime): Found | undefined {
		const [provider = "", ...id] = name.split("/");
		const hosted = this.#host.model;
		const model = runtime.getModel(provider, id.join("/")) ?? (hosted && nameOf(hosted) === name ? hosted : undefined);
		return model && { model };
	}
}

function matching(pattern: string, runtime: ModelRuntime): Found {
	const { model, thinkingLevel, error } = resolveCliModel({ cliModel: pattern, modelRuntime: runtime });
	if (error?.includes("ambiguous")) return { fault: error.replace("--provider or ", "") };
	// For an unknown id Pi makes a model up, at another one's price. Costs and caps could not be trusted with it.
	if (!model || !runtime.getModel(model.provider, model.id)) return unknown(pattern, runtime);
	return { model, thinking: thinkingLevel };
}

function unknown(name: string, runtime: ModelRuntime): Found {
	const names = [...runtime.getAvailableSnapshot(), ...runtime.getModels()].flatMap((each) => [nameOf(each), each.id]);
	const hint = didYouMean(name.replace(/:[a-z]+$/, ""), names) || " `pi --list-models` shows the known ones.";
	return { fault: `Pi knows no model "${name}".${hint}` };
}
