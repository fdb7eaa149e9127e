import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { type AgentAttempt, offersTransition, transitionAmong } from "../../commands/speaking.ts";
import type { Session } from "../seat.ts";

/** Gives the session back. It does its work once, however often it is called. */
export type Release = () => Promise<void>;

function nameOf(model: Model<Api> | undefined): string {
	return `${model?.provider}/${model?.id}`;
}

/** Gives the session the node's model, thinking level and transition tool, or `undefined` if it cannot use that model. */
export async function borrow(
	{ pi, ctx }: Session,
	{ setup, targets = [] }: AgentAttempt,
): Promise<Release | undefined> {
	const [model, thinking] = [ctx.model, pi.getThinkingLevel()];
	const switches = setup !== undefined && setup.model !== nameOf(model);
	if (switches) {
		const [provider = "", ...id] = setup.model.split("/");
		const wanted = ctx.modelRegistry.find(provider, id.join("/"));
		if (!wanted || !(await pi.setModel(wanted))) return undefined;
	}
	if (setup) pi.setThinkingLevel(setup.thinking);
	const [lentModel, lentThinking] = [nameOf(ctx.model), pi.getThinkingLevel()];
	const withdraw = offersTransition(targets) ? offerTransition(pi, targets) : undefined;

	const restore = async (): Promise<void> => {
		withdraw?.();
		// What the person has chosen in the meantime stays.
		if (nameOf(ctx.model) !== lentModel) return;
		const level = pi.getThinkingLevel() === lentThinking ? thinking : pi.getThinkingLevel();
		if (switches && model) await pi.setModel(model);
		pi.setThinkingLevel(level);
	};
	let released: Promise<void> | undefined;
	return () => {
		released ??= restore();
		return released;
	};
}

/** Gives the means to withdraw the tool. */
function offerTransition(pi: ExtensionAPI, targets: string[]): () => void {
	const tool = transitionAmong(targets);
	pi.registerTool(tool);
	pi.setActiveTools([...new Set([...pi.getActiveTools(), tool.name])]);
	// Pi cannot unregister a tool, and going back in the session's tree would activate one that was merely inactive.
	return () => pi.registerTool({ ...tool, exposure: "hidden" });
}
