import { RESERVED_KEYS } from "../../plan/json.ts";
import { quoted } from "../report.ts";
import { keyOf } from "../tree.ts";
import type { Resource } from "./links.ts";

/** `name` is a node's id, and a key of the run's input or result. `segment` is where an agent's output is in the state. */
export type Named<Spec = Resource> = Spec & { name: string; segment: string };

/** An id may be any text. It is its own name unless a run cannot hold it, and then gets the nearest that is free. */
export function withNames(resources: ReadonlyMap<string, Resource>): Map<string, Named> {
	const taken = new Set([...resources.keys(), ...RESERVED_KEYS, ""]);
	const fitted = (id: string, unfit: RegExp): string => {
		const stem = id.replace(unfit, "_");
		if (stem === id && id !== "" && !RESERVED_KEYS.has(id)) return id;
		let free = stem;
		for (let count = 1; taken.has(free); count++) free = `${stem}_${count}`;
		taken.add(free);
		return free;
	};
	return new Map(
		[...resources].map(([id, resource]) => {
			// "/" and "#" are the punctuation of a visit's path, and a text has no visit.
			const name = fitted(id, resource.type === "agent" ? /[/#]/g : /(?!)/g);
			if (name !== id) {
				const message = `A run cannot use ${quoted(id)} as a name. Its input, nodes and result call this ${quoted(name)}.`;
				resource.report.add("RENAMED_RESOURCE", keyOf(resource.tree), message);
			}
			return [id, { ...resource, name, segment: fitted(name, /\.|^\s|\s$/g) }];
		}),
	);
}
