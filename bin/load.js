import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";

/** jiti runs whatever it finds in its cache, so that is kept out of the temporary folder, which all users share. */
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pi-graphlog");

/** Loads one of the package's TypeScript modules. Node itself will not strip types under `node_modules`. */
export function load(path, virtualModules) {
	// Required, because importing it would have Node scan all of it for exports on every start.
	const { createJiti } = createRequire(import.meta.url)("jiti");
	// With jiti's default interop, every call to an imported function goes through a proxy.
	return createJiti(import.meta.url, { interopDefault: false, fsCache: CACHE, virtualModules }).import(path);
}
