import type { Plan, Policy } from "../plan/plan.ts";
import { byteLength } from "../plan/text.ts";
import type { Source } from "./diagnostic.ts";
import { quoted } from "./report.ts";
import type { AgentDefinition, GraphLookup, Lookup, PromptTemplate, Surroundings } from "./surroundings.ts";

/** A run stores a callee once for each call, so calls of calls multiply. */
const MAX_CALLED_BYTES = 8 * 1024 * 1024;

/** Stands between one graph and its surroundings, and keeps account of what the graph takes from them. */
export class Borrowings implements Surroundings {
	readonly #around: Surroundings;
	readonly #sources = new Map<string, Source>();
	/** Each callee with its size. */
	readonly #callees = new Map<Plan, number>();
	#calledBytes = 0;

	constructor(around: Surroundings) {
		this.#around = around;
	}

	agent = (name: string): Lookup<AgentDefinition> => this.#noted(this.#around.agent(name));
	template = (name: string): Lookup<PromptTemplate> => this.#noted(this.#around.template(name));
	file = (path: string): Lookup<undefined> => this.#noted(this.#around.file(path));
	script = (path: string): Lookup<undefined> => this.#noted(this.#around.script(path));
	skill: Surroundings["skill"] = (name, agent) => this.#noted(this.#around.skill(name, agent));

	graph = (name: string): GraphLookup => {
		const lookup = this.#noted(this.#around.graph(name));
		if (!("found" in lookup) || !lookup.found.plan) return lookup;
		const { plan, sources = [] } = lookup.found;
		let bytes = this.#callees.get(plan);
		if (bytes === undefined) {
			bytes = byteLength(JSON.stringify(plan));
			this.#callees.set(plan, bytes);
			for (const source of sources) this.#sources.set(source.path, source);
		}
		this.#calledBytes += bytes;
		if (this.#calledBytes <= MAX_CALLED_BYTES) return lookup;
		const cure = 'Each call holds a copy of its graph, where a "forEach" needs only one.';
		return { fault: `With this call of ${quoted(name)}, the called graphs take more than 8 MiB. ${cure}` };
	};

	sources(): Source[] {
		return [...this.#sources.values()];
	}

	/** Calling a graph is no way round its policy. */
	policyOf({ policy }: Plan): Policy | undefined {
		return [...this.#callees.keys()].map((callee) => callee.policy).reduce(stricter, policy);
	}

	#noted<Found extends Lookup<unknown>>(lookup: Found): Found {
		if ("source" in lookup) this.#sources.set(lookup.source.path, lookup.source);
		return lookup;
	}
}

function stricter(left: Policy | undefined, right: Policy | undefined): Policy | undefined {
	if (!left || !right) return left ?? right;
	return {
		headless: left.headless && right.headless,
		code: (left.headless && !right.headless ? right : left).code,
		headlessMutations: left.headlessMutations && right.headlessMutations,
		confirmProjectFile: left.confirmProjectFile || right.confirmProjectFile,
		confirmMutations: left.confirmMutations || right.confirmMutations,
		lacks: left.lacks ?? right.lacks,
	};
}
