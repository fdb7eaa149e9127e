import { CACHE } from "./cache.js";

const { mkdirSync, readFileSync, renameSync, writeFileSync } = process.getBuiltinModule("node:fs");
const { registerHooks, stripTypeScriptTypes } = process.getBuiltinModule("node:module");
const ROOT = new URL("..", import.meta.url).href;

/**
 * Lets this process import the package's TypeScript natively, which Node refuses to do by itself under `node_modules`.
 * It is for the CLI, which owns its process, and where merely loading jiti would take as long as all of `status`.
 */
export function allowTypeScript() {
	registerHooks({
		load: (url, context, next) =>
			url.startsWith(ROOT) && url.endsWith(".ts")
				? { format: "module", source: stripped(url), shortCircuit: true }
				: next(url, context),
	});
}

/** An entry is the source followed by its stripped form, so it can never be taken for that of another version. */
function stripped(url) {
	const source = `${readFileSync(new URL(url), "utf8")}\0`;
	const entry = `${CACHE}/${url.slice(ROOT.length).replaceAll("/", "+")}.stripped`;
	try {
		const cached = readFileSync(entry, "utf8");
		if (cached.startsWith(source) && cached.endsWith("\0")) return cached.slice(source.length, -1);
	} catch {}
	const code = quietly(() => stripTypeScriptTypes(source.slice(0, -1)));
	try {
		mkdirSync(CACHE, { recursive: true, mode: 0o700 });
		writeFileSync(`${entry}.${process.pid}`, `${source}${code}\0`);
		renameSync(`${entry}.${process.pid}`, entry);
	} catch {
		// Without a cache the command is only slower.
	}
	return code;
}

/** Node announces that the function is experimental, which is no concern of the user's. */
function quietly(call) {
	const { emitWarning } = process;
	process.emitWarning = () => {};
	try {
		return call();
	} finally {
		process.emitWarning = emitWarning;
	}
}
