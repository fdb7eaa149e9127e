import { basename } from "node:path";
import { DefaultPackageManager, SettingsManager } from "@earendil-works/pi-coding-agent";
import type { TemplatePath } from "./library.ts";
import { agentDir } from "./places.ts";

/** The templates that Pi would load here, highest first. It installs no missing package and runs no extension. */
export async function templatesOfPi(cwd: string, projectTrusted: boolean): Promise<TemplatePath[]> {
	const settingsManager = SettingsManager.create(cwd, agentDir(), { projectTrusted });
	const packages = new DefaultPackageManager({ cwd, agentDir: agentDir(), settingsManager });
	const { prompts } = await packages.resolve(async () => "skip");
	return prompts.filter(({ enabled }) => enabled).map(({ path }) => ({ name: basename(path, ".md"), path }));
}
