import { apply, type Expr, literal, type Op } from "../../plan/expr.ts";
import type { Path } from "../../plan/json.ts";
import type { Code } from "../codes.ts";
import { quoted, type Report } from "../report.ts";
import type { Tree } from "../tree.ts";
import { type Found, fieldsOf, type Miss } from "./addresses.ts";
import { parseCel, type Syntax } from "./cel.ts";
import { type Clash, equalityClash, isText, orderClash, scalarKind, type Term } from "./comparison.ts";
import { BOOLEAN, listType, NUMBER, STRING, type Type, UNKNOWN } from "./types.ts";
import { CEL_WORDS } from "./vocabulary.ts";

type Resolve = (path: Path) => Found | Miss;
type Variables = ReadonlyMap<string, Type>;

const RELATIONS = { "==": "eq", "!=": "ne", "<": "lt", "<=": "lte", ">": "gt", ">=": "gte" } as const;
const STRING_LITERAL = /^(["'])(?:(?!\1)[^\\]|\\[\\"'nrt])*\1$/;
const NUMBER_LITERAL = /^\d*\.?\d+(?:e[+-]?\d+)?$/i;
const GRAMMAR = "A condition has comparisons, in, &&, ||, !, size(x), has(a.b), xs.all(v, p) and xs.exists(v, p).";

export function strict(op: Op, ...args: Expr[]): Expr {
	return { op, args, strict: true };
}

/** Checks the condition that the scalar holds, and lowers it. */
export function lowerCondition(tree: Tree, resolve: Resolve, report: Report): Expr {
	return new Condition(tree, resolve, report).lower();
}

class Condition {
	readonly #tree: Tree;
	readonly #text: string;
	readonly #resolve: Resolve;
	readonly #report: Report;

	constructor(tree: Tree, resolve: Resolve, report: Report) {
		this.#tree = tree;
		this.#text = String(tree.value);
		this.#resolve = resolve;
		this.#report = report;
	}

	lower(): Expr {
		const syntax = parseCel(this.#text);
		if (!("fault" in syntax)) return this.#boolean(syntax, new Map());
		return this.#refuse(syntax, "condition-syntax", `${quoted(this.#text)} cannot be parsed. ${syntax.fault}.`).expr;
	}

	/** The place is exact where the condition stands in the file as it is, with no escape or folded line before the fault. */
	#refuse({ start }: { start: number }, code: Code, message: string): Term {
		const { at, end } = this.#tree;
		const offset = this.#report.source.text.slice(at, end).indexOf(this.#text.slice(0, start + 1));
		this.#report.add(code, offset < 0 ? at : at + offset + start, message);
		return { expr: literal(false), type: UNKNOWN, text: "" };
	}

	#written({ start, end }: Syntax): string {
		return this.#text.slice(start, end);
	}

	#foreign(node: Syntax, hint = ""): Term {
		return this.#refuse(
			node,
			"condition-syntax",
			`${quoted(this.#written(node))} is not allowed.${hint || ` ${GRAMMAR}`}`,
		);
	}

	#boolean(node: Syntax, variables: Variables): Expr {
		return this.#typed(node, variables, ["boolean"], "true or false").expr;
	}

	#typed(node: Syntax, variables: Variables, kinds: Type["kind"][], wanted: string): Term {
		const term = this.#term(node, variables);
		if (term.type.kind === "unknown" || kinds.includes(term.type.kind)) return term;
		return this.#refuse(node, "condition-type", `${isText(term)}, where ${wanted} is needed.`);
	}

	#term(node: Syntax, variables: Variables): Term {
		const text = this.#written(node);
		const truth = (expr: Expr): Term => ({ expr, type: BOOLEAN, text });
		switch (node.op) {
			case "value":
			case "-_":
				return this.#literal(node);
			case "id":
			case ".": {
				const found = this.#address(node, variables);
				if (!("ref" in found)) return found;
				if (found.type.kind !== "text") return { expr: { ref: found.ref }, type: found.type, text };
				return this.#refuse(
					node,
					"condition-type",
					`${quoted(text)} is text, which no condition reads. Give an agent an "output" to decide on.`,
				);
			}
			case "list":
				return this.#list(node, node.args, variables);
			case "!_":
				return truth(strict("not", this.#boolean(node.args, variables)));
			case "&&":
			case "||": {
				const op = node.op === "&&" ? "all" : "any";
				const operands = node.args.map((each) => this.#boolean(each, variables));
				return truth(strict(op, ...operands.flatMap((each) => ("op" in each && each.op === op ? each.args : each))));
			}
			case "==":
			case "!=":
			case "<":
			case "<=":
			case ">":
			case ">=": {
				const [left, right] = [this.#term(node.args[0], variables), this.#term(node.args[1], variables)];
				const isEquality = node.op === "==" || node.op === "!=";
				this.#clash(node, isEquality ? equalityClash(left, right, this.#report) : orderClash(left, right));
				return truth(strict(RELATIONS[node.op], left.expr, right.expr));
			}
			case "in": {
				const [part, list] = [
					this.#term(node.args[0], variables),
					this.#typed(node.args[1], variables, ["list"], "a list"),
				];
				this.#clash(
					node,
					equalityClash(part, { ...list, type: itemOf(list), text: `an item of ${list.text}` }, this.#report),
				);
				return truth(strict("includes", list.expr, part.expr));
			}
			case "call":
				return this.#call(node, variables);
			case "rcall":
				return this.#quantifier(node, variables);
			default:
				return this.#foreign(node);
		}
	}

	#clash(node: Syntax, clash: Clash | undefined): void {
		if (clash) this.#refuse(node, ...clash);
	}

	#literal(node: Syntax): Term {
		const text = this.#written(node);
		const known = (value: string | number | boolean, type: Type): Term => ({
			expr: literal(value),
			type,
			text,
			literals: [value],
		});
		if (typeof node.args === "boolean") return known(node.args, BOOLEAN);
		if (typeof node.args === "string" && STRING_LITERAL.test(text)) return known(node.args, STRING);
		const digits = this.#written(node.op === "-_" ? node.args : node);
		if (!NUMBER_LITERAL.test(digits) || !Number.isFinite(Number(digits))) return this.#foreign(node);
		return known(node.op === "-_" ? 0 - Number(digits) : Number(digits), NUMBER);
	}

	#list(node: Syntax, items: Syntax[], variables: Variables): Term {
		if (items.length === 0) return this.#foreign(node, " A list needs at least one item.");
		const terms = items.map((item) =>
			this.#typed(item, variables, ["string", "enum", "number", "boolean"], "a string, number or boolean"),
		);
		const types = terms.map(({ type }) => (type.kind === "enum" ? STRING : type));
		const item = types.includes(UNKNOWN) ? UNKNOWN : (types.find((type) => "free" in type) ?? (types[0] as Type));
		const text = this.#written(node);
		if (item !== UNKNOWN && types.some((type) => scalarKind(type) !== scalarKind(item))) {
			return this.#refuse(node, "condition-type", `The items of ${quoted(text)} must be of one kind.`);
		}
		const literals = terms.flatMap((term) => term.literals ?? []);
		return { expr: strict("list", ...terms.map(({ expr }) => expr)), type: listType(item), text, literals };
	}

	#address(node: Syntax, variables: Variables): Found | Term {
		const fields: Path = [];
		let root = node;
		for (; root.op === "."; root = root.args[0]) fields.unshift(root.args[1]);
		if (root.op !== "id") return this.#foreign(node, " Only an address has fields, and it takes no index.");
		const word = fields.find((field) => CEL_WORDS.has(field));
		if (word) return this.#foreign(node, ` ${quoted(word)} is a reserved word, even as a field.`);
		const [name, type] = [root.args, variables.get(root.args)];
		const found = type
			? fieldsOf({ type, ref: { of: "variable", path: [name] }, records: [] }, fields, [name])
			: this.#resolve([name, ...fields]);
		if ("ref" in found) return found;
		const code = found.code === "invalid-address" ? "condition-type" : "condition-unknown-address";
		return this.#refuse(node, code, found.message + this.#report.suggest(found.name, found.known));
	}

	#call(node: Syntax & { op: "call" }, variables: Variables): Term {
		const [name, [argument, ...more]] = node.args;
		const text = this.#written(node);
		if (name !== "size" && name !== "has") return this.#foreign(node, this.#report.suggest(name, ["size", "has"]));
		if (!argument || more.length > 0) return this.#foreign(node, ` ${name} takes one argument.`);
		if (name === "size") {
			const { expr } = this.#typed(argument, variables, ["list", "string", "enum"], "a list or a string");
			return { expr: strict("size", expr), type: NUMBER, text };
		}
		if (argument.op !== ".") return this.#foreign(node, " has takes a field, as in has(a.b).");
		const found = this.#address(argument, variables);
		if (!("ref" in found)) return found;
		const owner = { ...found.ref, path: found.ref.path.slice(0, -1) };
		return {
			expr: apply("if", apply("exists", { ref: owner }), apply("exists", { ref: found.ref })),
			type: BOOLEAN,
			text,
		};
	}

	#quantifier(node: Syntax & { op: "rcall" }, variables: Variables): Term {
		const [name, receiver, [variable, test, ...more]] = node.args;
		if (name !== "all" && name !== "exists") return this.#foreign(node, this.#report.suggest(name, ["all", "exists"]));
		if (variable?.op !== "id" || !test || more.length > 0)
			return this.#foreign(node, ` Write xs.${name}(x, condition).`);
		const list = this.#typed(receiver, variables, ["list"], "a list");
		const body = this.#boolean(test, new Map(variables).set(variable.args, itemOf(list)));
		const expr = strict(name === "all" ? "every" : "some", list.expr, literal(variable.args), body);
		return { expr, type: BOOLEAN, text: this.#written(node) };
	}
}

function itemOf({ type }: Term): Type {
	return type.kind === "list" ? type.item : UNKNOWN;
}
