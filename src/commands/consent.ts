import { type Entry, findGraph } from "../catalogue/graphs.ts";
import {
	isConfirmed,
	projectTrust,
	rememberConfirmed,
	rememberTrust,
	type Trust,
	trustFolders,
} from "../catalogue/trust.ts";
import type { PiHost } from "../executors/agent/host.ts";
import type { Plan } from "../plan/plan.ts";
import { hasCode, Refusal } from "../plan/refusal.ts";
import { mutates } from "../plan/task.ts";
import { agentsOf } from "../plan/walk.ts";
import type { Front } from "./command.ts";
import { type GraphArgs, scopeOf } from "./graph.ts";
import { shortPath } from "./text/diagnostics.ts";
import { listed } from "./text/layout.ts";

type Approval = { yes?: boolean };

function isApproved({ yes }: Approval, { driver }: Front): boolean {
	return yes === true && driver === "person";
}

/** Pi's word covers only the project that Pi is in. */
export function trustIn(cwd: string, args: Approval, front: Front): Trust {
	return isApproved(args, front) || (front.pi?.trusted && cwd === front.cwd) ? "trusted" : projectTrust(cwd);
}

/** Inherits from the front end's host, whose model registry changes with Pi's session. */
export async function piHost(cwd: string, args: Approval, front: Front): Promise<PiHost> {
	const projectTrusted = trustIn(cwd, args, front) === "trusted";
	return Object.assign(Object.create(front.pi?.host ?? {}), { projectTrusted });
}

/** Finds a graph, asking once whether the project is trusted if the graph turns out to be the project's. */
export async function trustedGraph(args: GraphArgs, front: Front): Promise<Entry> {
	const { cwd, confirm, driver } = front;
	const trust = trustIn(cwd, args, front);
	const mayAsk = trust === "undecided" && confirm;
	const paths = driver === "person" ? "anywhere" : "project";
	let entry: Entry;
	try {
		entry = findGraph(args.graph, { cwd, scope: scopeOf(args), paths, trusted: trust === "trusted" || !!mayAsk });
	} catch (error) {
		if (!hasCode(error, "PROJECT_GRAPH_UNTRUSTED") || driver === "model") throw error;
		throw new Refusal(error.code, `${error.message} Give its path or --yes, or trust the project in Pi.`);
	}
	if (entry.level !== "project" || !mayAsk) return entry;
	const question = `Trust ${listed(trustFolders(cwd))}? Its graphs can then be run by name, and their agents can use its Pi settings and extensions.`;
	if (!(await mayAsk(question)))
		throw new Refusal("DECLINED", `${entry.name} belongs to a project that is not trusted.`);
	rememberTrust(cwd);
	return entry;
}

function mutators(plan: Plan): string[] {
	return agentsOf(plan).flatMap(({ address, task }) => (mutates(task) ? [address] : []));
}

/** Refuses what the graph's policy keeps for a person. A model's tool call is no person, even with one watching. */
export function checkPresence(plan: Plan, args: Approval, front: Front): void {
	const { policy, name } = plan;
	if (!policy || isApproved(args, front)) return;
	const way = front.driver === "person" ? "Run it on a terminal, or add --yes." : "Ask the user to do it with /graph.";
	if (!front.confirm && !policy.headless) {
		throw new Refusal("NEEDS_A_PERSON", `The policy of ${name} does not let it run with nobody present. ${way}`);
	}
	const changing = mutators(plan);
	if (changing.length > 0 && !policy.headlessMutations && (!front.confirm || front.driver === "model")) {
		const problem = `In ${name}, ${listed(changing)} may change files, which its policy allows only when a person starts it.`;
		throw new Refusal("NEEDS_A_PERSON", `${problem} ${way}`);
	}
}

/** Asks once for each version of the file. With nobody there, `checkPresence` has the last word. */
export async function confirmPolicy(entry: Entry, plan: Plan, args: Approval, front: Front): Promise<void> {
	const { source, level } = entry;
	if (!front.confirm || !plan.policy || isApproved(args, front)) return;
	const changing = mutators(plan);
	const isOwn = plan.policy.confirmProjectFile && level === "project" && !isConfirmed(source, "projectFile");
	const isMutating = plan.policy.confirmMutations && changing.length > 0 && !isConfirmed(source, "mutations");
	if (!isOwn && !isMutating) return;
	const lines = [
		`Run ${plan.name} (${shortPath(source.path, front.cwd)})?`,
		isOwn && "It comes from this project.",
		isMutating && `${listed(changing)} may change files and run commands.`,
	];
	if (!(await front.confirm(lines.filter(Boolean).join(" "))))
		throw new Refusal("DECLINED", `${plan.name} was not run.`);
	if (isOwn) rememberConfirmed(source, "projectFile");
	if (isMutating) rememberConfirmed(source, "mutations");
}
