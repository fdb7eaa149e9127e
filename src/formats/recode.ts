import type { Code } from "./codes.ts";
import { Report } from "./report.ts";
import type { Shape } from "./shape.ts";

/** Passes each fault on under another code, so that the shared shapes and checks can speak in any format's codes. */
export class Recoding extends Report {
	readonly #outer: Report;
	readonly #codeFor: (code: Code) => Code;

	constructor(outer: Report, codeFor: (code: Code) => Code) {
		super(outer.source);
		this.#outer = outer;
		this.#codeFor = codeFor;
	}

	override add(code: Code, at: number, message: string): undefined {
		return this.#outer.add(this.#codeFor(code), at, message);
	}

	override has(codes: readonly Code[]): boolean {
		return this.#outer.has(codes);
	}

	override suggest(name: string, known: Iterable<string>): string {
		return this.#outer.suggest(name, known);
	}
}

/** The shape with all its faults under one code. */
export function coded<T>(code: Code, shape: Shape<T>): Shape<T> {
	return (tree, report) => shape(tree, new Recoding(report, () => code));
}
