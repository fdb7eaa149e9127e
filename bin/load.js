import { createJiti } from "jiti";

/** Loads one of the package's TypeScript modules. Node itself will not strip types under `node_modules`. */
export function load(path) {
	// With jiti's default interop, every call to an imported function goes through a proxy.
	return createJiti(import.meta.url, { interopDefault: false }).import(path);
}
