import type { Ref } from "../../plan/expr.ts";
import type { Path } from "../../plan/json.ts";
import { listed, quoted } from "../report.ts";
import { NAME } from "./keys.ts";
import { around, endOf, type Outline, type Place, type Spec } from "./outline.ts";
import { LEDGER, outputType, recordOf, recordsOf, type Typing } from "./outputs.ts";
import { commonType, STRING, TEXT, type Type, typeText, UNKNOWN } from "./types.ts";

/** What an address names. */
export type Found = {
	type: Type;
	ref: Ref;
	/** The records whose `output` it passes through, outermost first. If one of them failed, there is no value. */
	records: Ref[];
	/** For an address under `L.previous`, that much of it. */
	previous?: Ref;
};
/** `name` is the segment at fault, and `known` what could stand there. */
export type Miss = {
	code: "unknown-address" | "invalid-address";
	message: string;
	name: string;
	known: Iterable<string>;
};

export const DIFF = "diff";

/** Says what each address names from each place, and of what type. Types are worked out when first asked for. */
export class Addresses implements Typing {
	readonly resultOf: (call: Spec) => Type;
	readonly #outline: Outline;
	readonly #input: Type;
	readonly #outputs = new Map<Spec, Type>();
	readonly #carries = new Map<Spec, Type>();

	constructor(outline: Outline, input: Type, resultOf: (call: Spec) => Type) {
		this.#outline = outline;
		this.#input = input;
		this.resultOf = resultOf;
		// In the file's order, so that a long chain of nodes is not followed back by recursion.
		for (const spec of outline.all) {
			if (spec.values.carry) this.#carryOf(spec);
			else if (spec.kind === "map") this.outputOf(spec);
		}
	}

	outputOf(spec: Spec): Type {
		if (!this.#outputs.has(spec)) {
			// A map over its own earlier output comes back here.
			this.#outputs.set(spec, UNKNOWN);
			this.#outputs.set(spec, outputType(spec, this));
		}
		return this.#outputs.get(spec) as Type;
	}

	itemOf(map: Spec): Type {
		if (map.values.map) return STRING;
		const list = this.#typeAt(map.values["map-from"], map);
		return list.kind === "list" ? list.item : UNKNOWN;
	}

	/** As outside a condition, where a node's id alone is its output. */
	value(address: string, place: Place): Found | Miss {
		const path = address.split(".");
		if (path.every((name) => NAME.test(name))) {
			const found = this.resolve(path, place);
			return "ref" in found &&
				path.length === 1 &&
				this.#outline.byId.has(address) &&
				found.type.kind === "object" &&
				found.type.record
				? fieldsOf(found, ["output"], path)
				: found;
		}
		// Its id has been refused.
		if (this.#outline.byId.has(path[0] as string)) return { type: UNKNOWN, ref: { of: "record", path }, records: [] };
		const message = `${quoted(address)} is not an address, which is names with dots between them and no indexing.`;
		return { code: "invalid-address", message, name: address, known: [] };
	}

	resolve(path: Path, place: Place): Found | Miss {
		const [name = "", ...fields] = path;
		const from = (type: Type, ref: Ref = { of: "record", path: [name] }): Found | Miss =>
			fieldsOf({ type, ref, records: [] }, fields, [name]);
		const blocks = around(place).map(({ block }) => block);
		const map = blocks.find(({ kind }) => kind === "map");
		if (name === "input") return from(this.#input);
		if (name === DIFF) return from(TEXT);
		if (name === "item" && map) return from(this.itemOf(map), { of: "item", path: [] });
		if (this.#outline.unread.has(name)) return from(UNKNOWN);
		const spec = this.#outline.byId.get(name);
		if (spec && blocks.includes(spec)) return this.#inside(spec, fields);
		const places = [place, ...blocks];
		if (spec && places.some(({ sequence, index }) => sequence === spec.sequence && spec.index < index)) {
			return from(recordOf(this.outputOf(spec)));
		}
		return {
			code: "unknown-address",
			message: unseenText(name, spec, places),
			name,
			known: spec ? [] : namesAt(places, blocks),
		};
	}

	/** What an enclosing block offers to the nodes inside it. */
	#inside(block: Spec, [part = "", ...fields]: Path): Found | Miss {
		const has = (key: string): boolean => block.tree.members?.has(key) ?? false;
		const parts = [...(block.kind === "loop" ? ["previous"] : []), ...["carry", "ledger"].filter(has)];
		const ref: Ref = { of: "record", path: [block.id, part] };
		if (!parts.includes(part)) {
			if (!block.isWhole) return { type: UNKNOWN, ref, records: [] };
			const offer =
				parts.length > 0
					? `only ${listed(
							parts.map((each) => `${block.id}.${each}`),
							"and",
						)}`
					: "nothing";
			const message = `${quoted(block.id)} has not ended here. From inside it, ${offer} can be read.`;
			return { code: "unknown-address", message, name: part, known: parts };
		}
		if (part !== "previous") {
			return fieldsOf({ type: part === "carry" ? this.#carryOf(block) : LEDGER, ref, records: [] }, fields, ref.path);
		}
		const body = block.inner[0] ?? { nodes: [] };
		const named = this.#outline.byId.get(fields[0] ?? "");
		const type = recordsOf(named?.sequence === body ? { nodes: [named] } : body, this);
		return fieldsOf({ type, ref, records: [], previous: ref }, fields, ref.path);
	}

	#carryOf(loop: Spec): Type {
		const [{ carry }, [body]] = [loop.values, loop.inner];
		if (!carry || !body) return UNKNOWN;
		if (!this.#carries.has(loop)) {
			// `next` may itself be made from the carry, which until then is what `first` gives.
			const first = this.#typeAt(carry.first, loop);
			this.#carries.set(loop, first);
			this.#carries.set(loop, commonType(first, this.#typeAt(carry.next, endOf(body))) ?? UNKNOWN);
		}
		return this.#carries.get(loop) as Type;
	}

	#typeAt(address: string | undefined, place: Place): Type {
		const found = address === undefined ? undefined : this.value(address, place);
		return found && "type" in found ? found.type : UNKNOWN;
	}
}

/** Goes on from `start`, which is written as `written`, through the fields. */
export function fieldsOf(start: Found, fields: Path, written: Path): Found | Miss {
	let found = start;
	for (const [index, name] of fields.entries()) {
		const { type, ref, records } = found;
		const next = type.kind === "object" ? type.fields.get(name)?.type : type.kind === "unknown" ? type : undefined;
		if (!next) return noField(type, name, [...written, ...fields.slice(0, index)].join("."));
		const isOutput = type.kind === "object" && type.record && name === "output";
		found = {
			...found,
			type: next,
			ref: { ...ref, path: [...ref.path, name] },
			records: isOutput ? [...records, ref] : records,
		};
	}
	return found;
}

function noField(type: Type, name: string, owner: string): Miss {
	if (type.kind === "text") {
		const message = `${quoted(owner)} is text, which has no fields. An agent gives fields when it has an "output".`;
		return { code: "invalid-address", message, name, known: [] };
	}
	const fields = type.kind === "object" ? type.fields : undefined;
	const output = fields?.get("output")?.type;
	const isBelow = output?.kind === "object" && output.fields.has(name);
	const hint = isBelow ? `Write ${quoted(`${owner}.output.${name}`)}.` : `It is ${typeText(type, 1)}.`;
	const message = `${quoted(owner)} has no field ${quoted(name)}. ${fields && !isBelow ? `Its fields are ${listed([...fields.keys()], "and")}.` : hint}`;
	return { code: "unknown-address", message, name, known: fields?.keys() ?? [] };
}

function unseenText(name: string, spec: Spec | undefined, places: Place[]): string {
	if (!spec) return name === "item" ? '"item" can be read only inside a map.' : `There is no node ${quoted(name)}.`;
	if (!places.some(({ sequence }) => sequence === spec.sequence)) {
		return `${quoted(name)} is inside ${quoted(spec.sequence.parent?.id ?? "")}, of which only the output can be read, once it has ended.`;
	}
	const { parent } = spec.sequence;
	const hint =
		parent?.kind === "loop"
			? ` Its record from the iteration before is ${quoted(`${parent.id}.previous.${name}`)}.`
			: "";
	return `${quoted(name)} has not run yet here.${hint}`;
}

/** Lazy, since a file full of faults gets suggestions for only the first. */
function* namesAt(places: Place[], blocks: Spec[]): Iterable<string> {
	for (const { sequence, index } of places) yield* sequence.nodes.slice(0, index).map(({ id }) => id);
	for (const { id, kind } of blocks) yield* kind === "map" ? [id, "item"] : [id];
	yield* ["input", DIFF];
}
