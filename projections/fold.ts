import { defer, type OperatorFunction, scan } from "rxjs";
import type { Logged } from "../src/engine/events.ts";

/**
 * A view of a log, the same for a stored one and a live one. It emits after each event. To keep that cheap it emits
 * one object again and again, changed in place: copy whatever must outlast the next event.
 */
export type Projection<View> = OperatorFunction<Logged, View>;

/** Each subscriber gets a view of its own. */
export function fold<View>(empty: () => View, apply: (view: View, logged: Logged) => void): Projection<View> {
	return (events) =>
		defer(() =>
			events.pipe(
				scan((view, logged) => {
					apply(view, logged);
					return view;
				}, empty()),
			),
		);
}
