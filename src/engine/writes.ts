import { type Expr, type Ref, refsIn } from "../plan/expr.ts";
import { isObject, type Json, type JsonObject, pathText, valueAt } from "../plan/json.ts";
import type { Write } from "../plan/plan.ts";
import { type PathWrites, writesOfStep } from "./blocks/graph-state.ts";
import { evaluate } from "./evaluate.ts";
import type { Failure, StagedWrite } from "./events.ts";
import { read, scopeOf, type Visit } from "./state.ts";
import { FOLDS, Store } from "./store.ts";

/** Works out a visit's writes, which its step will commit. A write of a missing value writes nothing. */
export function stage(visit: Visit, writes: Write[], error?: JsonObject): StagedWrite[] {
	const staged: StagedWrite[] = [];
	const reader = (ref: Ref): Json | undefined =>
		ref.of === "error" ? valueAt(error, ref.path) : read(visit, ref, "keep");
	for (const write of writes) {
		const { path } = write;
		if (write.mode === "unset") {
			staged.push({ path, how: "unset" });
			continue;
		}
		const value = evaluate(write.value, reader);
		if (value === undefined) continue;
		const from =
			"ref" in write.value && (write.value.ref.of === "state" || write.value.ref.of === "output")
				? write.value.ref
				: undefined;
		const entry: StagedWrite = from ? { path, from } : { path, value };
		const { reducers } = scopeOf(visit).block.state;
		const key = pathText(path);
		if (write.mode === "reduce" && Object.hasOwn(reducers, key)) entry.how = reducers[key];
		if (write.mode === "merge" || write.mode === "add") entry.how = write.mode === "add" ? "sum" : "merge";
		staged.push(entry);
	}
	return staged;
}

export function missingRead(visit: Visit, expr: Expr | undefined): Failure | undefined {
	const missing = refsIn(expr).find((ref) => ref.required && read(visit, ref) === undefined);
	if (!missing) return undefined;
	const message = `${pathText(missing.path)} is missing${missing.of === "record" ? "" : ` from the ${missing.of}`}.`;
	return { code: "SET_NODE_ERROR", message, ...(missing.of === "state" && { repeats: true }) };
}

/** Why the visit's own writes cannot be made: they read what is not there, or add to what is not a number. */
export function writeFailure(visit: Visit, writes: Write[]): Failure | undefined {
	for (const write of writes) {
		const missing = write.mode === "unset" ? undefined : missingRead(visit, write.value);
		if (missing) return missing;
	}
	return writes.some(({ mode }) => mode === "add") ? additionFailure(visit, writes) : undefined;
}

/** Each addition sees the writes before it, so they are tried out on a copy of just the paths that are added to. */
function additionFailure(visit: Visit, writes: Write[]): Failure | undefined {
	const trial = new Store({});
	for (const { mode, path } of writes) {
		const old = mode === "add" ? scopeOf(visit).store.take(path) : undefined;
		if (old !== undefined) trial.set(path, old);
	}
	for (const { path, how, from, value } of stage(visit, writes)) {
		const old = how === "sum" ? trial.peek(path) : undefined;
		if (old !== undefined && typeof old !== "number") {
			return {
				code: "SET_NODE_ERROR",
				message: `${pathText(path)} is ${kindOf(old)}, so nothing can be added to it.`,
				repeats: true,
			};
		}
		trial.apply(path, how, [(from ? read(visit, from, "keep") : value) as Json]);
	}
	return undefined;
}

/** Why the step cannot commit. A step commits whole or not at all, so everything is tested beforehand. */
export function commitFailure(step: Iterable<Visit>, store: Store): Failure | undefined {
	const byPath = writesOfStep(step);
	for (const [name, writes] of byPath) {
		const conflict = conflictAt(name, writes, byPath);
		if (conflict) return { code: "STATE_CONFLICT", message: conflict, repeats: true };
		const misfit = obstacleTo(writes, store) ?? reducerMisfit(name, writes, store);
		if (misfit) return { code: "STATE_WRITE", message: misfit, repeats: true };
	}
	return undefined;
}

function conflictAt(name: string, writes: PathWrites, byPath: Map<string, PathWrites>): string | undefined {
	if (writes.hows.length > 1 && writes.hows.some((how) => how === undefined || how === "unset")) {
		return `${writers(writes)} wrote ${name} more than once in one step. That needs a reducer on ${name}, and no overwrite or unset.`;
	}
	for (let depth = 1; depth < writes.path.length; depth += 1) {
		const above = byPath.get(pathText(writes.path.slice(0, depth)));
		if (above)
			return `In one step, ${writers(above)} wrote ${pathText(above.path)} and ${writers(writes)} wrote ${name}.`;
	}
	return undefined;
}

function obstacleTo(writes: PathWrites, store: Store): string | undefined {
	for (let depth = 1; depth < writes.path.length && writes.hows[0] !== "unset"; depth += 1) {
		const above = writes.path.slice(0, depth);
		const value = store.peek(above);
		if (value !== undefined && !isObject(value)) {
			return `${writers(writes)} cannot write ${pathText(writes.path)}, because ${pathText(above)} is ${kindOf(value)}.`;
		}
	}
	return undefined;
}

function reducerMisfit(name: string, { path, hows, values, visits }: PathWrites, store: Store): string | undefined {
	const [how] = hows;
	if (how !== "merge" && how !== "sum" && how !== "min" && how !== "max") return undefined;
	const wanted = how === "merge" ? "an object" : "a number";
	const old = store.peek(path);
	const need = `The ${how} reducer on ${name} needs ${wanted}`;
	if (old !== undefined && kindOf(old) !== wanted) return `${need}, and the state holds ${kindOf(old)}.`;
	const index = values.findIndex((value) => kindOf(value) !== wanted);
	if (index >= 0) return `${need}, and ${visits[index]?.path} wrote ${kindOf(values[index] as Json)}.`;
	const overflows = how === "sum" && !Number.isFinite((values as number[]).reduce(FOLDS.sum, Number(old ?? 0)));
	return overflows ? `The sum at ${name} is out of range.` : undefined;
}

function writers({ visits }: PathWrites): string {
	const paths = [...new Set(visits.map((visit) => visit.path))];
	return paths.length > 3 ? `${paths.slice(0, 2).join(", ")} and ${paths.length - 2} more` : paths.join(" and ");
}

function kindOf(value: Json): string {
	if (value === null) return "null";
	if (Array.isArray(value)) return "a list";
	return typeof value === "object" ? "an object" : `a ${typeof value}`;
}
