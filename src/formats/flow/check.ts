import { isAbsolute } from "node:path";
import { apply, literal, outputAt, verdictOf } from "../../plan/expr.ts";
import { byteLength } from "../../plan/text.ts";
import { quoted } from "../report.ts";
import { REFUSED, type Site, type Work } from "./context.ts";

const DEFAULT_TIMEOUT_MS = 120_000;
const REPORT_BYTES = 8000;
/** Linux passes no longer argument to a program. */
const MAX_SCRIPT_BYTES = 128 * 1024 - 1;
/** No launch gets as far as this, which only keeps a plan without its script from passing. */
const ABSENT = 'echo "$0 was missing when the flow was compiled." >&2; exit 127';

export function checkWork(site: Site): Work {
	const { check: path, timeout = DEFAULT_TIMEOUT_MS } = site.spec.values;
	if (path === undefined) return REFUSED;
	if (isAbsolute(path) || path.includes("\0")) {
		site.key("check").here("key-type", `${quoted(path)} must be a path from the top of the repository.`);
		return REFUSED;
	}
	const argv = ["bash", "-c", scriptAt(path, site), path].map(literal);
	return {
		body: { kind: "command", argv, idempotent: true, tailBytes: REPORT_BYTES, atRoot: true },
		output: apply(
			"object",
			literal("passed"),
			apply("eq", verdictOf(), literal("pass")),
			literal("report"),
			outputAt(),
		),
		timeoutMs: timeout,
	};
}

/** The text is taken now, so that no agent can pass the check by editing it. */
function scriptAt(path: string, site: Site): string {
	const report = site.key("check");
	const lookup = site.context.surroundings.script(path);
	let cause: string;
	if ("fault" in lookup) cause = `The script ${quoted(path)} cannot be used: ${lookup.fault}`;
	else if ("known" in lookup) {
		cause = `The repository has no script ${quoted(path)}.${report.suggest(path, lookup.known) || " Add it before a run: it passes by exiting with 0."}`;
	} else {
		const { text } = lookup.source;
		if (byteLength(text) <= MAX_SCRIPT_BYTES && !text.includes("\0")) return text.replaceAll("\r\n", "\n");
		cause = `The script ${quoted(path)} must be text of less than 128 KiB. Have a short script call it.`;
	}
	report.here("check-script-missing", cause);
	site.context.lacks.push(`${site.context.report.source.path}: ${site.spec.address}.check: ${cause}`);
	return ABSENT;
}
