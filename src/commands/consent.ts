import { existsSync } from "node:fs";
import { join } from "node:path";
import { mutates } from "../agent-tools.ts";
import { type Entry, findGraph, type TemplatePath } from "../catalogue/graphs.ts";
import {
	isConfirmed,
	projectTrust,
	rememberConfirmed,
	rememberTrust,
	type Trust,
	trustFolders,
} from "../catalogue/trust.ts";
import type { PiHost } from "../executors/agent/host.ts";
import { faultOf } from "../formats/report.ts";
import type { Plan } from "../plan/plan.ts";
import { hasCode, Refusal } from "../plan/refusal.ts";
import { nodesOf } from "../plan/walk.ts";
import type { Front } from "./command.ts";
import { type GraphArgs, scopeOf } from "./graph.ts";
import type { Loaded } from "./program.ts";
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

/** Finds a graph, asking once whether the project is trusted if the graph turns out to need that. */
export async function trustedGraph(args: GraphArgs, front: Front): Promise<Loaded> {
	const { cwd } = front;
	const find = async (templates: TemplatePath[] | undefined): Promise<Entry> => {
		const trust = trustIn(cwd, args, front);
		const ask = trust === "undecided" ? front.confirm : undefined;
		const entry = await lookUp(args, front, trust === "trusted" || !!ask, templates);
		if (!entry.needsTrust || !ask) return entry;
		const question = `Trust ${listed(trustFolders(cwd))}? Its graphs, agents and templates can then be used by name, and agents can use its Pi settings and extensions.`;
		if (!(await ask(question))) {
			const tie = entry.level === "project" ? "belongs to" : "uses files of";
			throw new Refusal("DECLINED", `${entry.name} ${tie} a project that is not trusted.`);
		}
		rememberTrust(cwd);
		return entry;
	};
	// A program is run only after `find`, which is where a project's trust is settled.
	const load = async (templates: TemplatePath[] | undefined): Promise<Loaded> => {
		const found = await find(templates);
		return found.build ? (await import("./program.ts")).loadEntry(found) : found;
	};
	const first = await load(front.pi?.templates);
	const entry = first.lacksTemplate && !front.pi?.templates ? await load(await askPi(args, front)) : first;
	const settings = join(cwd, ".pi", "settings.json");
	if (entry.lacksTemplate && existsSync(settings) && trustIn(cwd, args, front) !== "trusted") {
		const message = "The project is not trusted, so any templates that these settings add are left out.";
		entry.compiled.diagnostics.push(faultOf(settings, "PROJECT_GRAPH_UNTRUSTED", message));
	}
	return entry;
}

async function lookUp(
	args: GraphArgs,
	{ cwd, driver }: Front,
	trusted: boolean,
	templates?: TemplatePath[],
): Promise<Entry> {
	const paths = driver === "person" ? "anywhere" : "project";
	try {
		return await findGraph(args.source ?? args.graph, { cwd, scope: scopeOf(args), paths, trusted, templates });
	} catch (error) {
		if (!hasCode(error, "PROJECT_GRAPH_UNTRUSTED") || driver === "model") throw error;
		throw new Refusal(error.code, `${error.message} Give its path or --yes, or trust the project in Pi.`);
	}
}

/** The templates of Pi's settings and packages. Importing Pi takes half a second, so this is the last resort. */
export async function askPi(args: Approval, front: Front): Promise<TemplatePath[]> {
	const { templatesOfPi } = await import("../catalogue/pi-templates.ts");
	return templatesOfPi(front.cwd, trustIn(front.cwd, args, front) === "trusted");
}

function mutators(plan: Plan): string[] {
	return nodesOf(plan).flatMap(({ address, node: { body } }) =>
		body.kind === "command" || (body.kind === "agent" && mutates(body)) ? [address] : [],
	);
}

/** Refuses what the graph's policy keeps for a person. A model's tool call is no person, even with one watching. */
export function checkPresence(plan: Plan, args: Approval, front: Front): void {
	const { policy, name } = plan;
	if (!policy || isApproved(args, front)) return;
	const way = front.driver === "person" ? "Run it on a terminal, or add --yes." : "Ask the user to do it with /graph.";
	if (!front.confirm && !policy.headless) {
		const problem = `The policy of ${name} does not let it run with nobody present.`;
		throw new Refusal(policy.code ?? "NEEDS_A_PERSON", `${problem} ${way}`);
	}
	const changing = mutators(plan);
	if (changing.length > 0 && !policy.headlessMutations && (!front.confirm || front.driver === "model")) {
		const problem = `In ${name}, ${listed(changing)} may change files, which its policy allows only when a person starts it.`;
		throw new Refusal("NEEDS_A_PERSON", `${problem} ${way}`);
	}
}

/** Asks once for each version of the file and of those that it names. With nobody there, `checkPresence` has the last word. */
export async function confirmPolicy(entry: Entry, plan: Plan, args: Approval, front: Front): Promise<void> {
	if (!front.confirm || !plan.policy || isApproved(args, front)) return;
	const changing = mutators(plan);
	const texts = [entry.source, ...(entry.compiled.sources ?? [])].map(({ text }) => text);
	const source = { path: entry.source.path, text: texts.join("\0") };
	const isOwn = plan.policy.confirmProjectFile && entry.needsTrust && !isConfirmed(source, "projectFile");
	const isMutating = plan.policy.confirmMutations && changing.length > 0 && !isConfirmed(source, "mutations");
	if (!isOwn && !isMutating) return;
	const lines = [
		`Run ${plan.name} (${shortPath(source.path, front.cwd)})?`,
		isOwn && `It ${entry.level === "project" ? "comes from" : "uses files of"} this project.`,
		isMutating && `${listed(changing)} may change files and run commands.`,
	];
	if (!(await front.confirm(lines.filter(Boolean).join(" "))))
		throw new Refusal("DECLINED", `${plan.name} was not run.`);
	if (isOwn) rememberConfirmed(source, "projectFile");
	if (isMutating) rememberConfirmed(source, "mutations");
}
