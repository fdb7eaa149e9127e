import { type Delegate, READ_TOOLS, type Skill } from "../../plan/task.ts";
import type { Code } from "../codes.ts";
import { quoted, type Report } from "../report.ts";
import type { AgentDefinition, Surroundings } from "../surroundings.ts";
import { placeOf } from "../tree.ts";
import { KeyReport } from "./keys.ts";
import type { Spec } from "./outline.ts";

export type Member = Delegate & Pick<AgentDefinition, "mustCallTool">;
/** The agents that a flow names, as far as they can be used. */
export type Cast = Map<string, Member>;

type Fault = (code: Code, message: string) => undefined;

const LANGUAGE = "Write in the language that your task is written in.";

/** A name that is wrong is reported wherever it stands. */
export function castOf(specs: Spec[], surroundings: Surroundings, outer: Report): Cast {
	const cast: Cast = new Map();
	for (const spec of specs) {
		const { agent, among = [] } = spec.values;
		const key = agent === undefined ? "among" : "agent";
		for (const [index, name] of (agent === undefined ? among : [agent]).entries()) {
			if (cast.has(name)) continue;
			const report = new KeyReport(outer, spec, key);
			const fault: Fault = (code, message) => report.add(code, placeOf(spec.tree, key, index), message);
			const lookup = surroundings.agent(name);
			if ("fault" in lookup) fault("broken-agent", lookup.fault);
			else if ("known" in lookup)
				fault("unknown-agent", `There is no agent ${quoted(name)}.${report.suggest(name, lookup.known)}`);
			else cast.set(name, memberOf(lookup.found, lookup.source.path, { surroundings, report, fault }));
		}
	}
	return cast;
}

type Search = { surroundings: Surroundings; report: Report; fault: Fault };

function memberOf(definition: AgentDefinition, path: string, search: Search): Member {
	const { name, description = "", model, mustCallTool, concurrency, skills = [], misfit } = definition;
	const tools = definition.tools === undefined || definition.hasBlankTools ? [...READ_TOOLS] : definition.tools;
	const broken = (cause: string): undefined =>
		search.fault("broken-agent", `The agent ${quoted(name)} is broken: ${cause}`);
	if (misfit) broken(misfit);
	else if (description === "") broken(`${path} needs a "description".`);
	if (mustCallTool && tools.length === 0) broken(`${path} sets "mustCallTool" and gives it no tools.`);
	if (skills.length > 0 && !tools.includes("read")) {
		search.fault("skills-without-read", `${path} gives ${quoted(name)} skills, and no "read" tool to open them with.`);
	}
	const ownSkills = skills.flatMap((skill) => skillOf(skill, name, path, search) ?? []);
	const system = `${definition.system}\n\n${LANGUAGE}`.trimStart();
	return {
		description,
		system,
		tools,
		model,
		mustCallTool,
		concurrency,
		ownSkills: skills.length > 0 ? ownSkills : undefined,
	};
}

function skillOf(
	name: string,
	agent: string,
	path: string,
	{ surroundings, report, fault }: Search,
): Skill | undefined {
	const lookup = surroundings.skill(name, { name: agent, path });
	const named = `${path} names the skill ${quoted(name)}`;
	if ("fault" in lookup) return fault("unknown-skill", `${named}: ${lookup.fault}`);
	if ("known" in lookup)
		return fault("unknown-skill", `${named}, and there is none.${report.suggest(name, lookup.known)}`);
	const { description, isHidden } = lookup.found;
	if (isHidden) return fault("skill-hidden", `${named}, and ${lookup.source.path} sets "disable-model-invocation".`);
	return { name, description, ...lookup.source };
}
