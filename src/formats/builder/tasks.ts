import { apply, literal, outputAt, verdictOf } from "../../plan/expr.ts";
import type { CommandTask, QuestionTask } from "../../plan/task.ts";
import { type AgentSpec, promptOf } from "./agents.ts";
import { type Draft, objectOf, type Step } from "./draft.ts";
import { attemptsOf, functionNode, prepared, TEXT, type UserCode } from "./lambdas.ts";
import { checkOptions, mistake } from "./mistakes.ts";
import type { AttemptOptions, CommandOptions } from "./options.ts";

type QuestionSpec = Pick<AgentSpec, "prompt" | "reads" | "timeoutMs"> & {
	options?: readonly string[];
	default?: string | boolean;
};

export function functionStep(draft: Draft, id: string, code: UserCode, options: AttemptOptions): Step {
	checkOptions(id, { code, ...options }, ["code"], ["retries", "timeoutMs"]);
	return { lower: (lowering) => [{ ...functionNode(draft, id, code, lowering), ...attemptsOf(options, lowering) }] };
}

export function commandStep(draft: Draft, id: string, argv: readonly unknown[], options: CommandOptions): Step {
	checkOptions(id, { argv, ...options }, ["argv"], ["cwd", "env", "idempotent", "tailBytes", "timeoutMs"]);
	const { cwd, env, idempotent, tailBytes } = options;
	const args = argv.map((arg, index) => prepared(draft, `${id}-arg${index}`, arg, TEXT));
	const body: CommandTask = {
		kind: "command",
		argv: args.map(({ value }) => value),
		cwd,
		env,
		idempotent: idempotent || undefined,
		tailBytes,
	};
	const passed = apply("eq", verdictOf(), literal("pass"));
	const output = objectOf(Object.entries({ passed, output: outputAt() }));
	return {
		lower: (lowering) => [
			...args.flatMap(({ lower }) => lower(lowering)),
			{ id, body, output, ...attemptsOf(options, lowering) },
		],
	};
}

export function questionStep(draft: Draft, id: string, spec: QuestionSpec, isConfirm: boolean): Step {
	checkOptions(id, spec, ["prompt"], ["reads", "default", "timeoutMs", ...(isConfirm ? [] : ["options" as const])]);
	const { options, default: fallback, timeoutMs } = spec;
	const answers: readonly unknown[] | undefined = isConfirm ? [true, false] : options;
	if (fallback !== undefined && !(answers?.includes(fallback) ?? typeof fallback === "string")) {
		throw mistake(id, '"default" must be an answer that the question takes.');
	}
	// A person is shown only what the step names: the output before it can be pages long.
	const prompt = promptOf(draft, id, { ...spec, reads: spec.reads ?? [] });
	const body: QuestionTask = {
		kind: "question",
		form: isConfirm ? "confirm" : options ? "select" : "input",
		prompt: prompt.value,
		options: options && [...options],
		textOnly: answers ? undefined : true,
		fallback,
	};
	return { lower: (lowering) => [...prompt.lower(lowering), { id, body, timeoutMs }] };
}
