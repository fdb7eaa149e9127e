import { quoted } from "../report.ts";
import { keyOf } from "../tree.ts";
import { type FileSpec, INPUTS_RULE, type Mention } from "./file-shape.ts";
import type { Resource } from "./links.ts";

type Resources = ReadonlyMap<string, Resource>;

export const IF_FRAGMENT = " If this file is a fragment, check the file that links it.";
/** How many ids of a cycle a message shows. */
const SHOWN = 12;

function inputsOf(resource: Resource): Mention[] {
	return (resource.type === "agent" && resource.inputs) || [];
}

/** `hint` is for an id that is like no other. */
export function checkEndpoints(resources: Resources, hint: string): void {
	for (const resource of resources.values()) {
		const { id, report } = resource;
		for (const { name, at } of inputsOf(resource)) {
			if (resources.has(name)) continue;
			const advice = report.suggest(name, resources.keys()) || hint;
			report.add("UNKNOWN_INPUT", at, `${quoted(id)} takes ${quoted(name)}, and there is no such resource.${advice}`);
		}
	}
}

/** Reports each input that closes a cycle. It does not recurse, since a chain may be longer than the stack is deep. */
export function checkCycles(resources: Resources): void {
	const trail: { resource: Resource; rest: Iterator<Mention> }[] = [];
	/** A resource's index in the trail, or -1 once it has left it. */
	const depths = new Map<string, number>();
	const enter = (resource: Resource | undefined): void => {
		if (!resource || depths.has(resource.id)) return;
		depths.set(resource.id, trail.length);
		trail.push({ resource, rest: inputsOf(resource).values() });
	};
	for (const start of resources.values()) {
		enter(start);
		for (let top = trail.at(-1); top; top = trail.at(-1)) {
			const { id, report } = top.resource;
			const input: Mention | undefined = top.rest.next().value;
			const depth = (input && depths.get(input.name)) ?? -1;
			if (!input) {
				depths.set(id, -1);
				trail.pop();
			} else if (input.name === id) report.add("SELF_LOOP", input.at, `${quoted(id)} lists itself as an input.`);
			else if (depth < 0) enter(resources.get(input.name));
			else {
				const ids = trail.slice(depth, depth + SHOWN).map(({ resource }) => quoted(resource.id));
				const chain = [...ids, ...(trail.length - depth > SHOWN ? ["…", quoted(id)] : [])].join(", which takes ");
				report.add("INPUT_CYCLE", input.at, `The inputs go round in a circle: ${quoted(id)} takes ${chain}.`);
			}
		}
	}
}

/** The one rule that holds only where the root lists it. */
export function checkRequiredInputs(resources: Resources, { validation }: FileSpec): void {
	const listed = validation?.rules?.filter(({ rule }) => rule === INPUTS_RULE) ?? [];
	const kinds = new Set(listed.flatMap(({ executableKinds }) => executableKinds ?? "agent"));
	for (const resource of resources.values()) {
		const { id, type, tree, report } = resource;
		const written = tree.members?.get("inputs");
		const isMisshapen = written?.value || written?.members || written?.items?.length;
		if (!kinds.has(type) || inputsOf(resource).length > 0 || isMisshapen) continue;
		report.add("INPUTS_REQUIRED", keyOf(tree), `${quoted(id)} has no inputs, which the rule ${INPUTS_RULE} forbids.`);
	}
}
