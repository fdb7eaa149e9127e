import type { Static } from "typebox";
import type { Json } from "../../plan/json.ts";
import { agentStep, reduceStep } from "./agents.ts";
import { type Build, mapStep, orchestrateStep, parallelStep, routeStep, settleStep } from "./blocks.ts";
import { BUILT, type Built, builtOf, callStep, type Graph } from "./built.ts";
import { type Draft, emptyDraft, type Step, withStep } from "./draft.ts";
import { loopStep } from "./loop.ts";
import { checkOptions, mistake } from "./mistakes.ts";
import type {
	AgentOptions,
	AttemptOptions,
	BranchOptions,
	CommandOptions,
	FanOptions,
	Given,
	GraphOptions,
	Lambda,
	LoopOptions,
	QuestionOptions,
	Reply,
	Schema,
	Settled,
	StepAttempt,
} from "./options.ts";
import { commandStep, functionStep, questionStep } from "./tasks.ts";

/** The chain after one more step. */
type Then<Scope, Id extends string, Output> = Chain<Scope & Record<Id, Output>, Output>;

/** The scope inside a block that gives its steps a value under `Name`, which hides that of an outer block. */
type With<Scope, Name extends string, Value> = Omit<Scope, Name> & Record<Name, Value>;

/** Builds the inside of a block, from a chain that can read all that came before the block. */
type Part<Scope, Output = unknown> = (start: Chain<Scope, unknown>) => Graph<unknown, Output>;

type OutputOf<Built extends (start: never) => Graph> = ReturnType<Built>["~types"]["output"];

type ListsIn<Scope> = { [Name in keyof Scope]: Scope[Name] extends readonly unknown[] ? Name : never }[keyof Scope];

/** Steps that run one after another. `Scope` has the output of each by its id, and `Last` is the latest. */
export interface Chain<Scope, Last> extends Graph<Scope[keyof Scope & "input"], Last> {
	/** An agent's reply: text, or with `output`, a value that fits that schema. */
	agent<Id extends string, const Output extends Schema | undefined = undefined>(
		id: Id,
		options: AgentOptions<Scope> & { output?: Output },
	): Then<Scope, Id, Reply<Output>>;

	/** Plain code. Its value is stored as JSON. A crash in the middle runs it again, so it must be safe to repeat. */
	step<Id extends string, Output>(
		id: Id,
		code: (scope: Scope, attempt: StepAttempt) => Output,
		options?: AttemptOptions,
	): Then<Scope, Id, Awaited<Output>>;

	/** A program, with no shell. An exit other than 0 is no failure: it gives `passed: false`. */
	command<Id extends string>(
		id: Id,
		argv: readonly Given<Scope, string>[],
		options?: CommandOptions,
	): Then<Scope, Id, { passed: boolean; output: string }>;

	/** A person's answer: text, or one of `options`. */
	ask<Id extends string, const Answer extends string = string>(
		id: Id,
		options: QuestionOptions<Scope, NoInfer<Answer>> & { options?: readonly Answer[] },
	): Then<Scope, Id, Answer>;

	/** A person's yes or no. */
	confirm<Id extends string>(id: Id, options: QuestionOptions<Scope, boolean>): Then<Scope, Id, boolean>;

	/** Runs all the branches at once, and gives their outputs by name. */
	parallel<Id extends string, Branches extends Record<string, Part<Scope>>>(
		id: Id,
		branches: Branches,
		options?: BranchOptions,
	): Then<Scope, Id, { [Name in keyof Branches]: OutputOf<Branches[Name]> }>;

	/** Runs `each` for every item of a list, which it reads as `item`, and gives the outputs in order. `max` is 100 by default. */
	map<Id extends string, Item, Output>(
		id: Id,
		options: FanOptions & { over: Given<Scope, readonly Item[]>; each: Part<With<Scope, "item", Item>, Output> },
	): Then<Scope, Id, Output[]>;

	/** One agent that is shown every item of the list `of`. */
	reduce<Id extends string, const Output extends Schema | undefined = undefined>(
		id: Id,
		options: AgentOptions<Scope> & { of: ListsIn<Scope> & string; output?: Output },
	): Then<Scope, Id, Reply<Output>>;

	/** Repeats `body` until `until` holds. The body reads `carry`: first `start`, and then what `next` gave. */
	loop<Id extends string, Round, Carry = unknown>(
		id: Id,
		options: LoopOptions & {
			start?: Given<Scope, Carry>;
			body: (start: Chain<With<Scope, "carry", Carry>, unknown>) => { readonly "~scope": Round };
			until: Lambda<NoInfer<Round>, boolean>;
			next?: Lambda<NoInfer<Round>, NoInfer<Carry>>;
		},
	): Then<Scope, Id, { converged: boolean; iterations: number; last: Omit<Round, keyof Scope | "carry"> }>;

	/** Runs the one branch that a function or an agent picks, and gives its output. */
	route<Id extends string, Branches extends Record<string, Part<Scope>>>(
		id: Id,
		options: { by: Lambda<Scope, NoInfer<keyof Branches>> | AgentOptions<Scope>; to: Branches },
	): Then<Scope, Id, OutputOf<Branches[keyof Branches]>>;

	/** An agent plans up to `max` tasks, 8 by default. Each goes to one of `workers`, which reads it as `item`. */
	orchestrate<Id extends string, Workers extends Record<string, Part<With<Scope, "item", string>>>>(
		id: Id,
		options: AgentOptions<Scope> & FanOptions & { workers: Workers },
	): Then<
		Scope,
		Id,
		{ [Name in keyof Workers]: { worker: Name; task: string; output: OutputOf<Workers[Name]> } }[keyof Workers][]
	>;

	/** Runs `body`, and gives its failure as a value. */
	settle<Id extends string, Output>(id: Id, body: Part<Scope, Output>): Then<Scope, Id, Settled<Output>>;

	/** Runs a graph of the catalogue, by its name. It sees nothing but `input`. */
	call<Id extends string>(id: Id, name: string, input: Given<Scope, Json>): Then<Scope, Id, Json>;

	/** Runs another built graph. It sees nothing but `input`. */
	call<Id extends string, Input, Output>(
		id: Id,
		graph: Graph<Input, Output>,
		input: Given<Scope, NoInfer<Input>>,
	): Then<Scope, Id, Output>;

	/** For the type checker alone: it has no value. */
	readonly "~scope": Scope;
}

/** Begins a graph. Its result is the output of its last step. */
export function graph<const Input extends Schema | undefined = undefined>(
	name: string,
	options: GraphOptions<Input> = {},
): Chain<{ input: Input extends Schema ? Static<Input> : { task: string } }, never> {
	checkOptions(name, { name, ...options }, ["name"], ["description", "input", "model", "timeoutMs", "maxCostUsd"]);
	return chainOf({ name, options: options as Built["options"], draft: emptyDraft() });
}

/** The steps know nothing of the types, which `Chain` alone keeps. */
function chainOf(built: Built): never {
	const build: Build = (id, part, start) => {
		const draft = typeof part === "function" ? builtOf(part(chainOf({ ...built, draft: start })))?.draft : undefined;
		if (draft?.within === start.within) return draft;
		throw mistake(id, "Each part of it is a function that adds steps to the chain that it is given, and returns that.");
	};
	const adding =
		(make: (draft: Draft, id: string, first: never, second: never) => Step) =>
		(id: string, first: never, second: never): never =>
			chainOf({ ...built, draft: withStep(built.draft, id, () => make(built.draft, id, first, second)) });
	const methods: Record<Exclude<keyof Chain<never, never>, `~${string}`>, unknown> = {
		agent: adding(agentStep),
		step: adding((draft, id, code, options) => functionStep(draft, id, code, options ?? {})),
		command: adding((draft, id, argv, options) => commandStep(draft, id, argv, options ?? {})),
		ask: adding((draft, id, options) => questionStep(draft, id, options, false)),
		confirm: adding((draft, id, options) => questionStep(draft, id, options, true)),
		parallel: adding((draft, id, branches, options) => parallelStep(draft, id, branches, options ?? {}, build)),
		map: adding((draft, id, options) => mapStep(draft, id, options, build)),
		reduce: adding(reduceStep),
		loop: adding((draft, id, options) => loopStep(draft, id, options, build)),
		route: adding((draft, id, options) => routeStep(draft, id, options, build)),
		orchestrate: adding((draft, id, options) => orchestrateStep(draft, id, options, build)),
		settle: adding((draft, id, body) => settleStep(draft, id, body, build)),
		call: adding(callStep),
	};
	return { ...methods, [BUILT]: built } as never;
}
