import { graphlogHome, projectRoot } from "../catalogue/places.ts";
import { checkOverrides } from "../engine/limits.ts";
import type { Script } from "../engine/script.ts";
import type { Plan } from "../plan/plan.ts";
import { limitsOf } from "../plan/walk.ts";
import { equip } from "../runtime/equip.ts";
import { checkInput, inputOf } from "../runtime/input.ts";
import { startRun } from "../runtime/launch.ts";
import { attend, hostFor, outcomeReport } from "./attend.ts";
import type { Front, Outcome, Report } from "./command.ts";
import { checkPresence, confirmPolicy, piHost, trustedGraph } from "./consent.ts";
import { type GraphArgs, planOf } from "./graph.ts";
import { parseDuration, parseLimits, readInput, readSource } from "./options.ts";
import { setupText } from "./progress.ts";
import { withinSession } from "./session-tools.ts";
import { diagnosticLine } from "./text/diagnostics.ts";
import { checkUnattended, frontFor } from "./unattended.ts";

export type RunArgs = GraphArgs & {
	text?: string;
	input?: string;
	model?: string;
	timeout?: string;
	limit?: string[];
	script?: string;
	"dry-run"?: boolean;
	strict?: boolean;
	unattended?: boolean;
	worktree?: boolean;
};

export async function run(args: RunArgs, front: Front): Promise<Report> {
	return outcomeReport(await launch(args, frontFor(args, front)), front, args.strict);
}

/** Everything that can refuse a run comes before its first event, and what needs no person comes before what does. */
export async function launch(args: RunArgs, front: Front): Promise<Outcome> {
	const { cwd } = front;
	const [limits, timeoutMs] = [parseLimits(args.limit), parseDuration(args.timeout)];
	const given = await readInput(args, front);
	const entry = await trustedGraph(args, front);
	const written = withinSession(planOf(entry, front), front, { isInline: args.source !== undefined });
	const input = inputOf(written, given, args.text);
	checkInput(written, input);
	const schema = written.inputSchema;
	if (schema) await (await import("../runtime/input-schema.ts")).checkInputSchema(written.name, schema, input);
	for (const warning of entry.compiled.diagnostics) front.progress(diagnosticLine(warning, cwd));
	const { plan, script } = await underScript(written, args, front);
	const dryRun = args["dry-run"] || undefined;
	const worktree = (args.worktree && !dryRun) || undefined;
	checkOverrides(limitsOf(plan), limits);
	if (!dryRun) checkPresence(plan, args, front);
	if (args.unattended) checkUnattended({ plan, script });
	const { executors, agents } = await equip(
		{ plan, script, dryRun, worktree, cwd },
		{ functions: entry.functions, model: args.model, warn: front.progress, host: () => piHost(cwd, args, front) },
	);
	if (script || dryRun || agents) front.progress(setupText(agents, dryRun));
	if (!dryRun) await confirmPolicy(entry, plan, args, front);

	const launched = {
		plan,
		input,
		cwd,
		project: projectRoot(cwd),
		sources: [entry.source, ...(entry.compiled.sources ?? [])],
		script,
		dryRun,
		worktree,
		limits,
		agents,
		timeoutMs,
		unattended: args.unattended || undefined,
	};
	return attend(await startRun(graphlogHome(), launched, { ...hostFor(front, plan), executors }), front);
}

async function underScript(plan: Plan, args: RunArgs, front: Front): Promise<{ plan: Plan; script?: Script }> {
	if (args.script === undefined) return { plan };
	const script = await (await import("./script.ts")).readScript(readSource(args.script, front), plan);
	return { plan: (await import("../executors/scripted-stand-in.ts")).withStandIns(plan, script), script };
}
