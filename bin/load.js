import { createRequire } from "node:module";
import { CACHE } from "./cache.js";

/** Loads one of the package's TypeScript modules into someone else's process, whose own loading it leaves alone. */
export function load(path, virtualModules) {
	// Required, because importing it would have Node scan all of it for exports on every start.
	const { createJiti } = createRequire(import.meta.url)("jiti");
	// With jiti's default interop, every call to an imported function goes through a proxy.
	return createJiti(import.meta.url, { interopDefault: false, fsCache: CACHE, virtualModules }).import(path);
}
