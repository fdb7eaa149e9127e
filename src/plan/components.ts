/**
 * The strongly connected components that `starts` lead to, each after all that it leads to. This is Tarjan's algorithm
 * on a stack of its own, because a chain may be longer than the call stack is deep.
 */
export function componentsOf<Vertex>(starts: Iterable<Vertex>, nextOf: (vertex: Vertex) => Vertex[]): Vertex[][] {
	const components: Vertex[][] = [];
	/** Each vertex's place in `open`, and `Infinity` once its component is complete. */
	const places = new Map<Vertex, number>();
	const open: Vertex[] = [];
	const path = [{ next: [...starts], tried: 0, place: -1, lowest: -1 }];
	for (let top = path[0]; top; top = path[path.length - 1]) {
		if (top.tried < top.next.length) {
			const vertex = top.next[top.tried++] as Vertex;
			const place = places.get(vertex);
			if (place === undefined) {
				places.set(vertex, open.length);
				path.push({ next: nextOf(vertex), tried: 0, place: open.length, lowest: open.length });
				open.push(vertex);
			} else if (place < top.lowest) top.lowest = place;
			continue;
		}
		path.pop();
		const below = path[path.length - 1];
		if (below && top.lowest < top.place) below.lowest = Math.min(below.lowest, top.lowest);
		else if (below) {
			const component = open.splice(top.place);
			for (const vertex of component) places.set(vertex, Infinity);
			components.push(component);
		}
	}
	return components;
}

export function isCyclic<Vertex>(component: Vertex[], nextOf: (vertex: Vertex) => Vertex[]): boolean {
	const first = component[0] as Vertex;
	return component.length > 1 || nextOf(first).includes(first);
}
