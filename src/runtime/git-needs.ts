import type { RunStarted } from "../engine/events.ts";
import type { Node } from "../plan/plan.ts";
import { messageOf, Refusal } from "../plan/refusal.ts";
import { nodesOf, type Placed } from "../plan/walk.ts";

type Launch = Pick<RunStarted, "plan" | "script" | "cwd" | "worktree">;

/** The nodes that act for real: a script stands in for every agent, and for each other node that it names. */
export function realNodesOf({ plan, script }: Launch): Placed[] {
	const nodes = nodesOf(plan);
	if (!script) return nodes;
	const isAnswered = ({ address, node: { body } }: Placed): boolean =>
		body.kind === "agent" || ((body.kind === "command" || body.kind === "commit") && Object.hasOwn(script, address));
	return nodes.filter((each) => !isAnswered(each));
}

/** Whether the run needs git. One that does is refused outside a repository. */
export async function needsGit(launch: Launch): Promise<boolean> {
	const uses = realNodesOf(launch).flatMap(({ address, node }) => {
		const use = useOfGit(node);
		return use ? [`${node.hidden ? "A node" : `"${address || node.id}"`} ${use}`] : [];
	});
	const need = launch.worktree ? "--worktree makes a git worktree" : uses[0];
	if (need === undefined) return false;
	const { repositoryOf } = await import("../executors/git/git.ts");
	await repositoryOf(launch.cwd).catch((error: unknown) => {
		const fault = `${need}, and ${launch.cwd} is in no git repository that can be used (${messageOf(error)}).`;
		throw new Refusal("not-a-repository", `${launch.plan.name} cannot run, and nothing was spent:\n${fault}`);
	});
	return true;
}

function useOfGit({ body }: Node): string | undefined {
	if (body.kind === "commit") return "makes a commit";
	if (body.kind === "diff") return "reads the diff";
	if (body.kind === "agent") return body.worktree && "works in a worktree";
	return "copies" in body && body.copies ? "works in copies" : undefined;
}
