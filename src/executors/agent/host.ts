import type { Api, Model } from "@earendil-works/pi-ai";
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import type { Thinking } from "../../plan/task.ts";
import type { LiveExecutor } from "../attempt.ts";

/** Where agents are being run from. All but `projectTrusted` are given only inside Pi. */
export type PiHost = {
	/** Whether the settings, extensions, skills and templates under the run's `.pi/` may be used. */
	projectTrusted: boolean;
	/** `ctx.modelRegistry`. It is read at each attempt, because Pi retires it when it replaces the session. */
	readonly modelRegistry?: ModelRegistry;
	/** `ctx.model` */
	model?: Model<Api>;
	/** `pi.getThinkingLevel()` */
	thinking?: Thinking;
	/** `pi.getActiveTools()` */
	tools?: string[];
	/** Performs `session` tasks in Pi's live conversation. */
	live?: LiveExecutor;
};
