import { quoted, type Report } from "./report.ts";
import { placeOf, type Tree } from "./tree.ts";

/** The `$ref`s of one response schema. Each must lead to a part of that schema, since nothing is ever fetched. */
export class References {
	readonly #report: Report;
	/** Schemas by `$id`, and by `$id#anchor`. */
	readonly #named = new Map<string, Tree>();
	/** The schemas that have a `$ref`, with the `$id` that it is relative to. */
	readonly #referring = new Map<Tree, { ref: string; base: string }>();

	constructor(root: Tree, report: Report) {
		this.#report = report;
		this.#named.set("", root);
	}

	/** Takes in a schema that lies within the `$id` `outer`, and gives the `$id` for what lies within it. */
	note(schema: Tree, outer: string): string {
		const [id, fragment] = (keyword(schema, "$id") ?? "").split("#");
		const base = id || outer;
		const anchors = [fragment, keyword(schema, "$anchor"), keyword(schema, "$dynamicAnchor")];
		for (const name of [id, ...anchors.map((anchor) => anchor && `${base}#${anchor}`)]) {
			if (name && this.#named.has(name)) this.#fault(schema, "$id", `Two schemas have the name ${quoted(name)}.`);
			else if (name) this.#named.set(name, schema);
		}
		const ref = keyword(schema, "$ref");
		if (ref !== undefined) this.#referring.set(schema, { ref, base });
		return base;
	}

	/** Has `visit` check each target, which may lie under a key that is not a keyword and so be new to it. */
	follow(visit: (schema: Tree, base: string) => void): void {
		const targets = new Map<Tree, Tree>();
		for (const [schema, { ref, base }] of this.#referring) {
			const target = this.#resolve(ref, base);
			if (target) {
				targets.set(schema, target);
				visit(target, base);
			} else this.#fault(schema, "$ref", `${quoted(ref)} leads to nothing in this schema.`);
		}
		const reachedFrom = new Map<Tree, Tree>();
		for (const start of targets.keys()) {
			let schema: Tree | undefined = start;
			for (; schema && !reachedFrom.has(schema); schema = targets.get(schema)) reachedFrom.set(schema, start);
			if (schema && reachedFrom.get(schema) === start) {
				this.#fault(schema, "$ref", "This reference leads only back to itself.");
			}
		}
	}

	#resolve(ref: string, base: string): Tree | undefined {
		const [id, fragment = "", more] = ref.split("#");
		if (more !== undefined) return undefined;
		if (fragment !== "" && !fragment.startsWith("/")) return this.#named.get(`${id || base}#${fragment}`);
		let part = this.#named.get(id || base);
		for (const token of fragment.split("/").slice(1)) {
			const key = pointerKey(token);
			part = key === undefined ? undefined : (part?.members?.get(key) ?? part?.items?.[key as `${number}`]);
		}
		return part?.members || typeof part?.value === "boolean" ? part : undefined;
	}

	#fault(schema: Tree, key: string, message: string): void {
		this.#report.add("RESPONSE_SCHEMA", placeOf(schema, key), message);
	}
}

function keyword(schema: Tree, name: string): string | undefined {
	const value = schema.members?.get(name)?.value;
	return typeof value === "string" ? value : undefined;
}

function pointerKey(token: string): string | undefined {
	try {
		return decodeURIComponent(token).replaceAll("~1", "/").replaceAll("~0", "~");
	} catch {
		return undefined;
	}
}
