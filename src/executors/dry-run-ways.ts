import type { GraphBlock, Route, Target } from "../plan/plan.ts";
import { linksOf } from "../plan/walk.ts";

/**
 * For each route, the cases worth taking in a dry run, by index, with `otherwise` as the last. They are those that can
 * end well without coming back to the route, or failing that, those that can end well at all.
 */
export function waysOnIn(graph: GraphBlock): (route: Route) => number[] {
	const next = Map.groupBy(
		linksOf(graph).filter(({ via }) => via !== "error" && via !== "limit"),
		({ from }) => from,
	);
	const endsWell = (starts: Target[], avoided?: string): boolean => {
		const [seen, ahead] = [new Set([avoided]), [...starts]];
		for (let target = ahead.pop(); target !== undefined; target = ahead.pop()) {
			if (typeof target !== "string") {
				if (target.end !== "fail") return true;
			} else if (!seen.has(target)) {
				seen.add(target);
				const links = next.get(target);
				if (!links) return true;
				ahead.push(...links.map(({ to }) => to));
			}
		}
		return false;
	};
	return ({ from, cases, otherwise = [] }) => {
		const ways = [...cases.map(({ to }) => to), otherwise];
		const good = (avoided?: string): number[] => ways.flatMap((to, index) => (endsWell(to, avoided) ? [index] : []));
		const onward = good(from);
		return onward.length > 0 ? onward : good();
	};
}
