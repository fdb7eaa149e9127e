import type { Plan } from "../plan/plan.ts";
import { type AgentTask, READ_TOOLS } from "../plan/task.ts";
import { agentsOf } from "../plan/walk.ts";
import type { Front } from "./command.ts";
import { listed } from "./text/layout.ts";

type Excess = { address: string; task: AgentTask; tools: string[] };

/** The agents that list tools which the session lacks. With `bashReads`, a session that has `bash` can search and list. */
export function beyondSession(plan: Plan, { pi }: Front, { bashReads = false } = {}): Excess[] {
	const active = pi?.host.tools ?? [];
	const held = new Set([...active, ...(bashReads && active.includes("bash") ? READ_TOOLS : [])]);
	return agentsOf(plan).flatMap(({ address, task }) => {
		const tools = task.tools?.filter((tool) => !held.has(tool)) ?? [];
		return tools.length > 0 ? { address, task, tools } : [];
	});
}

/**
 * Starting a run must not get a model a tool that its session lacks. Nothing tells who wrote a file, so this holds for
 * every agent that can do without a tool. Any other is under its graph's policy.
 */
export function withinSession(plan: Plan, front: Front, { isInline }: { isInline: boolean }): Plan {
	if (front.driver === "person") return plan;
	const bounded = structuredClone(plan);
	for (const { address, task, tools } of beyondSession(bounded, front, { bashReads: !isInline })) {
		if (!task.dropsUnknown) continue;
		task.tools = task.tools?.filter((tool) => !tools.includes(tool));
		front.progress(`warning: ${address} runs without ${listed(tools)}, which this session lacks.`);
	}
	return bounded;
}
