import { normalize } from "node:path";
import { pathText } from "../../plan/json.ts";
import type { GraphBlock } from "../../plan/plan.ts";
import type { Together } from "../checks/conflicts.ts";
import { quoted, type Report } from "../report.ts";
import { keyOf, placeOf } from "../tree.ts";
import { type Agent, checkNode } from "./check-node.ts";
import { type GraphSpec, routesOf } from "./graph-shape.ts";
import { END_ID } from "./vocabulary.ts";

/** The checks that stay true when some node or edge could not be read. */
export function checkGraph(file: GraphSpec, graph: GraphBlock, steps: Together[], report: Report): void {
	const agents: Agent[] = [];
	for (const node of graph.nodes) {
		const spec = file.nodes?.get(node.id);
		if (spec) checkNode(spec, node, report);
		if (spec?.type === "agent" && node.body.kind === "agent") agents.push({ id: node.id, spec, task: node.body });
	}
	if (file.tree.members?.get("nodes")?.members?.size === 0) {
		report.add("EMPTY_GRAPH", keyOf(file.tree, "nodes"), "The graph has no nodes.");
	}
	if (file.entry && graph.entry.length === 0) {
		report.add("UNKNOWN_TARGET", placeOf(file.tree, "entry"), `The graph must start at a node, not at "${END_ID}".`);
	}
	checkRoutes(file, report);
	checkThreadFolders(agents, report);
	checkThreadSteps(agents, steps, report);
	checkChannels(file, agents, report);
}

function checkRoutes(file: GraphSpec, report: Report): void {
	const sources = new Set<string>();
	for (const { from, tree } of routesOf(file)) {
		if (sources.has(from)) {
			const code = tree.key === "routes" ? "DUPLICATE_ROUTE" : "DUPLICATE_CONDITIONAL_EDGE";
			report.add(
				code,
				placeOf(tree, "from"),
				`${quoted(from)} already has a conditional edge. Put all its cases in one.`,
			);
		}
		sources.add(from);
	}
}

function checkThreadFolders(agents: Agent[], report: Report): void {
	const folderOf = ({ task }: Agent): string => normalize(`${task.cwd || "."}/`);
	const firsts = new Map<string, Agent>();
	for (const agent of agents) {
		const { thread } = agent.task;
		if (thread === undefined) continue;
		const first = firsts.get(thread);
		if (!first) firsts.set(thread, agent);
		else if (folderOf(first) !== folderOf(agent)) {
			const message = `${quoted(agent.id)} shares the thread ${quoted(thread)} with ${quoted(first.id)}, so it needs the same "cwd".`;
			report.add("THREAD_CWD_MISMATCH", placeOf(agent.spec.tree, "cwd"), message);
		}
	}
}

function checkThreadSteps(agents: Agent[], steps: Together[], report: Report): void {
	const threads = new Map(agents.map(({ id, task }) => [id, task.thread]));
	for (const { ids, at } of steps) {
		const users = new Map<string, string>();
		for (const id of ids) {
			const thread = threads.get(id);
			if (thread === undefined) continue;
			const other = users.get(thread);
			if (other === undefined) users.set(thread, id);
			else {
				const message = `${quoted(other)} and ${quoted(id)} share the thread ${quoted(thread)}, so they cannot run in one step.`;
				report.add("PARALLEL_THREAD_CONTEXT", at, message);
			}
		}
	}
}

function checkChannels({ reducers }: GraphSpec, agents: Agent[], report: Report): void {
	const fed = new Set<string>();
	const retentions = new Map<string, { id: string; max: number }>();
	for (const { id, spec, task } of agents) {
		if (!task.channel) continue;
		const name = pathText(task.channel.path);
		if (task.channel.capture.of !== "nothing") fed.add(name);
		const max = spec.context?.maxStoredMessages;
		if (max === undefined) continue;
		const first = retentions.get(name) ?? { id, max };
		retentions.set(name, first);
		if (first.max === max) continue;
		const message = `${quoted(first.id)} keeps ${first.max} messages in ${quoted(name)}, and ${quoted(id)} ${max}. The smallest applies.`;
		report.add("SHARED_RETENTION_MISMATCH", placeOf(spec.tree, "context", "maxStoredMessages"), message);
	}
	for (const [name, { value, tree }] of reducers ?? []) {
		if (!fed.has(name) || value === "concat") continue;
		report.add(
			"SHARED_MESSAGES_REDUCER",
			tree.at,
			`${quoted(name)} is a channel, so its reducer can only be "concat".`,
		);
	}
}
