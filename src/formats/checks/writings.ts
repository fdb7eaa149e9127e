import type { Expr } from "../../plan/expr.ts";
import { type Path, pathText } from "../../plan/json.ts";
import type { GraphBlock, Node, Reducer, Write } from "../../plan/plan.ts";

/** A write that a node may make, with the reducer that it goes through. What a channel captures has no `value`. */
export type Writing = {
	node: string;
	path: Path;
	value?: Expr;
	reducer?: Reducer;
	unsets?: boolean;
	onFailure?: boolean;
};

export function writingsOf({ id, body, writes = [], onError }: Node, { state }: GraphBlock): Writing[] {
	const writing = (write: Write, onFailure: boolean): Writing => {
		const { path } = write;
		if (write.mode === "unset") return { node: id, path, unsets: true, onFailure };
		const key = pathText(path);
		const reducer = write.mode === "reduce" && Object.hasOwn(state.reducers, key) ? state.reducers[key] : undefined;
		return { node: id, path, value: write.value, reducer, onFailure };
	};
	const writings = writes.map((write) => writing(write, false));
	if (body.kind === "agent" && body.channel && body.channel.capture.of !== "nothing") {
		writings.push({ node: id, path: body.channel.path, reducer: "concat" });
	}
	return onError ? [...writings, ...onError.writes.map((write) => writing(write, true))] : writings;
}

/** Whether the reducer makes a list of what is written. */
export function gathers(reducer: Reducer | undefined): boolean {
	return reducer === "append" || reducer === "concat" || reducer === "collect";
}
