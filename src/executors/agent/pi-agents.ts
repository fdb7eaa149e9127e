import type { AgentSetup } from "../../engine/events.ts";
import type { Plan } from "../../plan/plan.ts";
import type { AgentExecutor } from "../attempt.ts";
import { isInOwnSession } from "./briefing.ts";
import { converse } from "./converse.ts";
import type { PiHost } from "./host.ts";
import { type Choices, prepare } from "./prepare.ts";
import { Workspace } from "./workspace.ts";

export type { PiHost } from "./host.ts";

export type PiAgents = {
	/** Resolves every agent node's model, thinking level and tools, or throws one Refusal with all that is missing. */
	prepare(plan: Plan, options: Choices & { cwd: string }): Promise<Record<string, AgentSetup>>;
	execute: AgentExecutor;
};

/** Agents as in-process Pi sessions. Importing this file imports Pi. */
export function piAgents(host: PiHost): PiAgents {
	const workspaces = new Map<string, Workspace>();
	const open = (cwd: string): Workspace => {
		const workspace = new Workspace(host, cwd);
		workspaces.set(cwd, workspace);
		return workspace;
	};
	const execute: AgentExecutor = async (attempt) => {
		// The live conversation works in the user's own tree.
		const mayBeLive = attempt.task.session && attempt.copies.length === 0 && !isInOwnSession(attempt.recorded);
		const spoken = mayBeLive ? await host.live?.(attempt) : undefined;
		return spoken ?? converse(attempt, workspaces.get(attempt.cwd) ?? open(attempt.cwd));
	};
	return {
		prepare: async (plan, options) => prepare(plan, open(options.cwd), options),
		execute,
	};
}
