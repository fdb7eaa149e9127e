import type { Path } from "../plan/json.ts";

/** Paths as a trie, so that asking how a path lies among any number of others costs only its own length. */
export class PathSet {
	readonly #below = new Map<string, PathSet>();
	/** The member that ends here. */
	#path: Path | undefined;
	/** The first member that ends here or further down. */
	#first: Path | undefined;

	static of(paths: Iterable<Path>): PathSet {
		const set = new PathSet();
		for (const path of paths) set.add(path);
		return set;
	}

	add(path: Path): void {
		let set: PathSet = this;
		for (const key of path) {
			const next = set.#below.get(key) ?? new PathSet();
			set.#below.set(key, next);
			set = next;
			set.#first ??= path;
		}
		set.#path = path;
	}

	has(path: Path): boolean {
		let set: PathSet | undefined = this;
		for (const key of path) if (set) set = set.#below.get(key);
		return set !== undefined && set.#path !== undefined;
	}

	/** A member that is the path, or lies above or below it. */
	overlap(path: Path): Path | undefined {
		let set: PathSet = this;
		for (const key of path) {
			const next = set.#below.get(key);
			if (!next) return undefined;
			if (next.#path) return next.#path;
			set = next;
		}
		return set.#first;
	}
}
