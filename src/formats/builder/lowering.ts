import type { Node } from "../../plan/plan.ts";
import { addressOf } from "../../plan/walk.ts";
import type { Report } from "../report.ts";
import type { Surroundings } from "../surroundings.ts";
import type { GraphOptions, Schema, StepAttempt } from "./options.ts";

/** The code of a function task. It is handed the run's own values, and copies those that it reads. */
type Callable = ((input: never, attempt: StepAttempt) => unknown) & { copiesInput: true };

/** By the address of their nodes, which is the same each time that a source is loaded. */
export type Functions = Record<string, Callable>;

/** A graph can be called from several places, so its steps learn where they are only when it is lowered. */
export type Lowering = {
	/** That of the enclosing block. */
	address: string;
	defaults: GraphOptions<Schema>;
	functions: Functions;
	report: Report;
	surroundings: Surroundings;
};

export type Lower = (lowering: Lowering) => Node[];

export function inside(lowering: Lowering, id: string): Lowering {
	return { ...lowering, address: addressOf(lowering.address, id) };
}

/** Where the source first has `name` in quotes, for a fault that shows only after the code has run. */
export function placeOfName(name: string, { report }: Lowering): number {
	const places = [..."\"'`"].map((quote) => report.source.text.indexOf(quote + name + quote));
	return places.find((place) => place >= 0) ?? 0;
}
