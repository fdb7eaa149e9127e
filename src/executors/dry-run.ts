import type { AttemptResult, Landing, Question } from "../engine/events.ts";
import { type Place, type Script, scriptedAnswer } from "../engine/script.ts";
import type { Json, JsonObject } from "../plan/json.ts";
import type { Plan } from "../plan/plan.ts";
import { asText } from "../plan/text.ts";
import { nodesOf } from "../plan/walk.ts";
import type { AgentAttempt, AgentExecutor, CommandExecutor, GitAttempt, GitExecutor } from "./attempt.ts";
import { madeUp, under } from "./dry-run-value.ts";
import { Wishes } from "./dry-run-wishes.ts";
import type { TaskFunction } from "./function.ts";
import { playAgent, playCommand, playCommit } from "./scripted.ts";
import { resultSchemaOf } from "./scripted-stand-in.ts";

type DryExecutors = {
	agent: AgentExecutor;
	command: CommandExecutor;
	git: GitExecutor;
	functions: Record<string, TaskFunction>;
};

/** Executors that touch nothing. Each gives the script's answer, or else one that is made up. */
export function dryExecutors(plan: Plan, script: Script = {}): DryExecutors {
	const call: TaskFunction = (_input, attempt) => resultFor(plan, attempt).output;
	const names = nodesOf(plan).flatMap(({ node: { body } }) => (body.kind === "function" ? [body.name] : []));
	return {
		async agent(attempt) {
			const answer = scriptedAnswer(script, attempt);
			if (answer !== undefined) return playAgent(answer, attempt);
			return owningUp(await playAgent(replyFor(plan, attempt), attempt), attempt);
		},
		command: (attempt) => playCommand(scriptedAnswer(script, attempt) ?? exitFor(plan, attempt), attempt),
		git: (attempt) => pretendGit(attempt, script),
		functions: Object.fromEntries(names.map((name) => [name, call])),
	};
}

/** What stands in for a person's answer. */
export function madeUpAnswer(plan: Plan, place: Place, { options }: Question): Json {
	return resultFor(plan, place, { options }).output;
}

const wishesByPlan = new WeakMap<Plan, Wishes>();

/** It follows from the plan and the place alone, so a resume makes up the same. */
function resultFor(
	plan: Plan,
	{ node, visit, ordinal }: Place,
	{ options, verdicts = [null] }: { options?: string[]; verdicts?: Json[] } = {},
): { output: Json; verdict: Json } {
	const wishes = wishesByPlan.get(plan) ?? new Wishes(plan);
	wishesByPlan.set(plan, wishes);
	const made = wishes.nodeAt(node);
	const { body } = made;
	// A question that comes from its input has its options only now.
	const own = body.kind === "question" ? { ...body, options: options?.filter((each) => each !== body.exit) } : body;
	const root = resultSchemaOf({ ...made, body: own });
	const lap = ordinal - 1;
	const making = { root, text: `Made up for ${visit} in a dry run.`, lap, depth: 0 };
	const wished = wishes.of(node, lap);
	const output = madeUp(root, under(wished, "output"), making) ?? null;
	// Unless a route wants another, the verdict is the first.
	return { output, verdict: madeUp({ enum: verdicts }, under(wished, "verdict"), { ...making, lap: 0 }) ?? null };
}

function replyFor(plan: Plan, attempt: AgentAttempt): Json {
	const { task, prompt } = attempt;
	if (task.judges) {
		const open = prompt.prompt.match(/(?<=^(?:- )?)o\d+(?=: )/gm) ?? [];
		return { approved: true, resolved: open.map((id) => ({ id, how: "addressed" })) };
	}
	const { output, verdict } = resultFor(plan, attempt, { verdicts: ["changed", "unchanged"] });
	const reply = task.response.as === "json" ? JSON.stringify(output) : output;
	return task.session ? { text: reply, changed: verdict === "changed" } : reply;
}

function exitFor(plan: Plan, place: Place): JsonObject {
	const { output, verdict } = resultFor(plan, place, { verdicts: ["pass", "fail"] });
	return { passed: verdict === "pass", report: asText(output) };
}

/** A made-up answer that does not fit says nothing of the graph, so no retry or error policy takes it. */
function owningUp(result: AttemptResult, { node }: Place): AttemptResult {
	if (!("failure" in result)) return result;
	const message = `The dry run could not make up an answer for ${node}; give one with --script. ${result.failure.message}`;
	return { failure: { code: "UNSCRIPTED", message, fatal: true, repeats: true } };
}

async function pretendGit(attempt: GitAttempt, script: Script): Promise<AttemptResult> {
	const { task, input } = attempt;
	switch (task.kind) {
		case "diff":
			return { output: "" };
		case "land":
			return { output: (input as string[]).map((copy): Landing => ({ copy, landed: true })) };
		case "commit": {
			const pretended = {
				committed: true,
				sha: "0".repeat(40),
				branch: `${task.branchPrefix.replace(/\/?$/, "/")}dry-run`,
			};
			return playCommit(scriptedAnswer(script, attempt) ?? pretended, attempt);
		}
	}
}
