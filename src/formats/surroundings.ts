import type { Thinking } from "../plan/task.ts";
import type { Compiled, Source } from "./diagnostic.ts";

/** What a graph file can name outside itself. The catalogue looks things up, so that compiling stays pure. */
export type Surroundings = {
	agent(name: string): Lookup<AgentDefinition>;
	template(name: string): Lookup<PromptTemplate>;
	/** A graph of the catalogue, compiled. One that is already being compiled, further out, is a fault naming the cycle. */
	graph(name: string): Lookup<Compiled>;
	/** A file by its absolute path. The path in its source has its links resolved. */
	file(path: string): Lookup<undefined>;
};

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
};

/** One of Pi's prompt templates. `text` is its body, with `$1`, `$@` and the like still in it. */
export type PromptTemplate = { name: string; text: string };
