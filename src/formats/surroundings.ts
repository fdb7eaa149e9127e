import type { Thinking } from "../plan/task.ts";
import type { Compiled, Source } from "./diagnostic.ts";

/** What a graph file can name outside itself. The catalogue looks things up, so that compiling stays pure. */
export type Surroundings = {
	agent(name: string): Lookup<AgentDefinition>;
	template(name: string): Lookup<PromptTemplate>;
	/** A graph of the catalogue, compiled. One that is already being compiled, further out, is a fault naming the cycle. */
	graph(name: string): GraphLookup;
	/** A file by its absolute path. The path in its source has its links resolved. */
	file(path: string): Lookup<undefined>;
	/** A file by its path from the top of the repository that the run would work in. */
	script(path: string): Lookup<undefined>;
	/** A skill as the agent that is defined at `path` finds it. The source is its SKILL.md. */
	skill(name: string, agent: { name: string; path: string }): Lookup<SkillDefinition>;
};

/** `cycle` names the calls that lead from this graph back to the one that asks. */
export type GraphLookup = Lookup<Compiled> & { cycle?: string };

export type Lookup<Value> =
	| { found: Value; source: Source }
	/** It is there and cannot be used. This is a whole sentence, which names the file, the place and the cause. */
	| { fault: string }
	/** The names that there are, for a suggestion. */
	| { known: string[] };

/** `tools` is absent when the file lists none, which each format resolves in its own way. */
export type AgentDefinition = {
	name: string;
	system: string;
	systemMode?: "append" | "replace";
	model?: string;
	thinking?: Thinking;
	tools?: string[];
	/** `tools` is empty because its key has nothing after it, and not because it is `[]`. */
	hasBlankTools?: true;
	description?: string;
	skills?: string[];
	mustCallTool?: true;
	/** How many of its delegates work at once. */
	concurrency?: number;
	/** What is wrong with the last four, with its place. Only a format that reads them minds. */
	misfit?: string;
};

/** One that `isHidden` is not offered to models. */
export type SkillDefinition = { description: string; isHidden: boolean };

/** One of Pi's prompt templates. `text` is its body, with `$1`, `$@` and the like still in it. */
export type PromptTemplate = { name: string; text: string };
