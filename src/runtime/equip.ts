import type { AgentSetup, RunStarted } from "../engine/events.ts";
import type { PiHost } from "../executors/agent/host.ts";
import type { CommandExecutor, GitExecutor } from "../executors/attempt.ts";
import type { TaskFunction } from "../executors/function.ts";
import type { inWorktrees } from "../executors/git/worktree.ts";
import { planFaults } from "../plan/check.ts";
import { equal } from "../plan/json.ts";
import { Refusal } from "../plan/refusal.ts";
import { agentsOf } from "../plan/walk.ts";
import { needsGit } from "./git-needs.ts";
import type { Executors } from "./performer.ts";

export type Means = {
	functions?: Record<string, TaskFunction>;
	/** Replaces every agent's model. */
	model?: string;
	/** How the agents were set up so far, on a resume. */
	recorded?: Record<string, AgentSetup>;
	/** Told of what a node names and goes without. */
	warn?: (text: string) => void;
	/** Called only when Pi is needed. */
	host(): Promise<PiHost>;
};

/** `agents` has the set-ups that differ from the recorded ones, and is absent when none does. */
export type Equipment = { executors: Executors; agents?: Record<string, AgentSetup> };

const runCommand: CommandExecutor = async (attempt) => (await import("../executors/command.ts")).runCommand(attempt);
const runGit: GitExecutor = async (attempt) => (await import("../executors/git/tasks.ts")).runGit(attempt);

/** The check before spending: whatever the plan can reach is found now, or the run is refused. */
export async function equip(
	launch: Pick<RunStarted, "plan" | "script" | "dryRun" | "cwd" | "worktree">,
	means: Means,
): Promise<Equipment> {
	const { plan, script, cwd } = launch;
	const dry = launch.dryRun && (await import("../executors/dry-run.ts")).dryExecutors(plan, script);
	const { model, recorded, warn } = means;
	const functions = dry?.functions ?? means.functions ?? {};
	const faults = planFaults(plan, Object.keys(functions));
	if (faults.length > 0) throw new Refusal("INVALID_PLAN", [`${plan.name} cannot run:`, ...faults].join("\n  "));
	if ((script || dry) && model !== undefined) {
		throw new Refusal("USAGE", `A ${dry ? "dry" : "scripted"} run calls no model, so it takes none.`);
	}
	if (dry) return { executors: dry };
	const lacks = plan.policy?.lacks;
	if (lacks) throw new Refusal(lacks.code, `${plan.name} cannot run, and nothing was spent:\n${lacks.message}`);
	const placed: typeof inWorktrees = (await needsGit(launch))
		? (await import("../executors/git/worktree.ts")).inWorktrees
		: (executor) => executor;
	const [command, git] = [placed(runCommand), placed(runGit)];
	if (script) {
		const { scriptedAgent, scriptedCommand, scriptedGit } = await import("../executors/scripted.ts");
		const agent = scriptedAgent(script);
		return {
			executors: { functions, agent, command: scriptedCommand(script, command), git: scriptedGit(script, git) },
		};
	}
	if (agentsOf(plan).length === 0) return { executors: { functions, command, git } };

	const { piAgents } = await import("../executors/agent/pi-agents.ts");
	const pi = piAgents(await means.host());
	const setups = Object.entries(await pi.prepare(plan, { cwd, model, recorded, warn }));
	const changed = setups.filter(([address, setup]) => !equal(setup, recorded?.[address]));
	return {
		executors: { functions, command, git, agent: placed(pi.execute) },
		agents: changed.length > 0 ? Object.fromEntries(changed) : undefined,
	};
}
