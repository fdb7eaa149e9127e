import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { transitionReply, transitionTool } from "../session-task.ts";

export function transitionAmong(targets: string[]): ToolDefinition {
	return {
		...transitionTool(targets),
		execute: async (_id, args) => transitionReply((args as { to: string }).to, targets),
	};
}
