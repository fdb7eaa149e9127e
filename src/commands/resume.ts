import type { Answer, Question, RunStarted } from "../engine/events.ts";
import { refuseIfCompleted } from "../engine/operator.ts";
import { addressee } from "../engine/questions.ts";
import type { RunState } from "../engine/state.ts";
import { PROGRAM_ENDING } from "../formats/recognise.ts";
import type { Json } from "../plan/json.ts";
import { Refusal } from "../plan/refusal.ts";
import { nodesOf } from "../plan/walk.ts";
import { ownedElsewhere, resumeRun } from "../runtime/control.ts";
import { equip, type Means } from "../runtime/equip.ts";
import { Owner } from "../runtime/owner.ts";
import { standingOf } from "../runtime/standing.ts";
import { attend, hostFor, outcomeReport } from "./attend.ts";
import type { Front, Report } from "./command.ts";
import { checkPresence, piHost, trustIn } from "./consent.ts";
import { locate, newestResumable } from "./locate.ts";
import { parseDuration, parseLimits, readSource } from "./options.ts";
import { setupText } from "./progress.ts";
import { survey } from "./survey.ts";
import { shortPath } from "./text/diagnostics.ts";
import { clock } from "./text/units.ts";
import { checkUnattended, frontFor } from "./unattended.ts";

type ResumeArgs = {
	run: string;
	/** As a person typed it. */
	answer?: string;
	question?: string;
	comment?: string;
	model?: string;
	timeout?: string;
	limit?: string[];
	strict?: boolean;
	unattended?: boolean;
	yes?: boolean;
	/** For Pi's aliases: an answer that is already data, "the oldest question", `--force`, and "the newest that can go on". */
	value?: Json;
	oldest?: boolean;
	force?: boolean;
	resumable?: boolean;
};

export async function resume(args: ResumeArgs, front: Front): Promise<Report> {
	const [limits, timeoutMs] = [parseLimits(args.limit), parseDuration(args.timeout)];
	const place = await locate(args.resumable ? await newestResumable(front) : args.run, front);
	const { state, outcome } = await survey(place, {});
	const { launch } = state;
	const answer = answerOf(args, state);
	const { owner } = await standingOf(place);
	if (owner && (args.model || args.unattended)) throw ownedElsewhere(place, { owner });
	if (args.unattended) checkUnattended(launch);
	// A person approved the run when it began. That does not extend to a model that takes it up.
	if (front.driver === "model" && !launch.dryRun) checkPresence(launch.plan, args, front);
	noteChanges(launch, args, front);

	if (outcome.resumeAt) front.progress(`Its next retry is due at ${clock(outcome.resumeAt)}.`);
	const resumed = await resumeRun(
		place,
		{ answer, limits, timeoutMs, unattended: args.unattended || undefined },
		hostFor(frontFor(args, front), launch.plan),
		async ({ agents: recorded }) => {
			const equipment = await equip(launch, {
				functions: await recordedFunctions(launch, args, front),
				model: args.model,
				warn: front.progress,
				recorded,
				host: () => piHost(launch.cwd, args, front),
			});
			if (launch.script || launch.dryRun || equipment.agents)
				front.progress(setupText(equipment.agents, launch.dryRun));
			return equipment;
		},
	);
	return outcomeReport(resumed instanceof Owner ? await attend(resumed, front) : resumed, front, args.strict);
}

/** Only a program gives a plan functions. Inline text can claim any path, so the path alone does not make it one. */
async function recordedFunctions(launch: RunStarted, args: ResumeArgs, front: Front): Promise<Means["functions"]> {
	const { sources: [source] = [], plan, cwd } = launch;
	const hasFunctions = nodesOf(plan).some(({ node }) => node.body.kind === "function");
	if (!source || !hasFunctions || !PROGRAM_ENDING.test(source.path)) return undefined;
	if (front.driver === "model" && trustIn(cwd, args, front) !== "trusted") {
		const problem = `Resuming runs the code of ${source.path}, and the project is not trusted.`;
		throw new Refusal("PROJECT_GRAPH_UNTRUSTED", `${problem} Ask the user to do it with /graph.`);
	}
	return (await import("./program.ts")).functionsIn(source, front.cwd);
}

function answerOf(args: ResumeArgs, state: RunState): Answer | undefined {
	const { answer: typed, value, comment } = args;
	if (typed === undefined && value === undefined) {
		if (args.question === undefined && comment === undefined) return undefined;
		throw new Refusal("USAGE", "--question and --comment go with an answer.");
	}
	refuseIfCompleted(state);
	const { questions, launch } = state;
	const open = [...questions.values()];
	const question = addressee(open, args.question ?? (args.oldest ? open[0]?.id : undefined), launch.runId);
	return { question: question.id, value: typed === undefined ? (value as Json) : typedValue(typed, question), comment };
}

/** Only a free answer can be JSON. Where that would not give back what was typed, as with a long number, it is text. */
function typedValue(typed: string, { form, textOnly }: Question): Json {
	if (textOnly) return typed;
	try {
		const value: Json = JSON.parse(typed);
		const isAltered = typeof value === "number" && String(value) !== typed.trim();
		return isAltered || (form !== "input" && typeof value !== "string") ? typed : value;
	} catch {
		return typed;
	}
}

function noteChanges({ sources = [], runId }: RunStarted, { force }: ResumeArgs, front: Front): void {
	for (const { path, text } of sources) {
		if (currentText(path, front) === text) continue;
		const changed = `${shortPath(path, front.cwd)} has changed since the run began.`;
		if (force)
			throw new Refusal(
				"GRAPH_CHANGED",
				`${changed} A run cannot take up an edited graph; it can go on as it was recorded.`,
				[`resume ${runId}`],
			);
		front.progress(`${changed} The run goes on with the graph as it was.`);
	}
}

function currentText(path: string, front: Front): string | undefined {
	try {
		return readSource(path, front).text;
	} catch {
		return undefined;
	}
}
