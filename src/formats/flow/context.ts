import { type Expr, literal } from "../../plan/expr.ts";
import type { Node } from "../../plan/plan.ts";
import { quoted, type Report } from "../report.ts";
import type { Surroundings } from "../surroundings.ts";
import { partOf, type Tree } from "../tree.ts";
import { type Addresses, DIFF, type Found } from "./addresses.ts";
import type { Callee } from "./call.ts";
import type { Cast } from "./cast.ts";
import { lowerCondition } from "./condition.ts";
import { KeyReport } from "./keys.ts";
import type { Place, Sequence, Spec } from "./outline.ts";
import type { Signature } from "./signature.ts";
import { type Type, typeText, UNKNOWN } from "./types.ts";

/** What lowering any node needs from the whole flow, and what it tells the flow. */
export type Context = {
	report: Report;
	surroundings: Surroundings;
	addresses: Addresses;
	sections: Map<string, string>;
	cast: Cast;
	callees: Map<Spec, Callee | undefined>;
	/** The first node to declare an output in each memory, by the sequence that holds the memory and the agent's name. */
	sharers: Map<Sequence, Map<string, Spec>>;
	inheritors: Signature["inheritors"];
	/** Why the flow cannot be launched here. */
	lacks: string[];
};

/** What a node's kind decides of it. */
export type Work = Omit<Node, "id">;

/** Stands for a node that has been refused, so that the checks of those around it can go on. */
export const REFUSED: Work = { body: { kind: "set" } };

/** One node that is being lowered. */
export class Site {
	readonly spec: Spec;
	readonly context: Context;
	/** The id of the hidden node that takes the diff for this one, once it has read `diff`. */
	diff: string | undefined;

	constructor(spec: Spec, context: Context) {
		this.spec = spec;
		this.context = context;
	}

	key(key: string): KeyReport {
		return new KeyReport(this.context.report, this.spec, key);
	}

	/** The address that is written under the key, or further down the trail. One that is refused is of unknown type. */
	find([key, ...trail]: [string, ...(string | number)[]], place: Place = this.spec): Found {
		const tree = partOf(this.spec.tree, key, ...trail);
		const report = this.key(key);
		const found = this.context.addresses.value(String(tree.value), place);
		if (!("ref" in found)) {
			report.add(found.code, tree.at, found.message + report.suggest(found.name, found.known));
			return { type: UNKNOWN, ref: { of: "record", path: [] }, records: [] };
		}
		if (tree.value !== DIFF) return found;
		this.diff = `${DIFF}-for-${this.spec.id}`;
		return {
			...found,
			ref: { of: "record", path: [this.diff, "output"] },
			records: [{ of: "record", path: [this.diff] }],
		};
	}

	/** The address under the key, without whose value the node fails. Its type must be as `wanted`. */
	source(key: string, wanted: string, fits: (type: Type) => boolean): { expr: Expr; type: Type } {
		const { ref, type } = this.find([key]);
		const isFit = type.kind === "unknown" || fits(type);
		if (!isFit) {
			const address = quoted(String(partOf(this.spec.tree, key).value));
			this.key(key).here("key-type", `"${key}" needs ${wanted}, and ${address} is ${typeText(type, 1)}.`);
		}
		return { expr: { ref: { ...ref, required: true } }, type: isFit ? type : UNKNOWN };
	}

	condition(key: string, tree: Tree | undefined, place: Place): Expr {
		if (typeof tree?.value !== "string" || tree.value.trim() === "") return literal(false);
		return lowerCondition(tree, (path) => this.context.addresses.resolve(path, place), this.key(key));
	}
}
