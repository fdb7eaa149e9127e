import { randomUUID } from "node:crypto";
import { accessSync, chmodSync, constants, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { absolute, isInside, projectRoot, realPath } from "../catalogue/places.ts";
import type { Source } from "../formats/diagnostic.ts";
import type { Plan } from "../plan/plan.ts";
import { messageOf, Refusal } from "../plan/refusal.ts";
import type { Front } from "./command.ts";
import { beyondSession } from "./session-tools.ts";
import { listed } from "./text/layout.ts";

/** The file that writing to this name would change, with every link resolved. It must be the project's. */
export function destinationOf(name: string, { cwd }: Front): string {
	const [path, root] = [realPath(absolute(name, realPath(cwd))), projectRoot(cwd)];
	if (isInside(path, root)) return path;
	throw new Refusal("PATH_OUTSIDE_PROJECT", `${name} leads outside the project ${root}. Nothing was written.`);
}

/** Stores a model's graph at a path from `destinationOf`. Whoever runs the file later may not have read it. */
export function save(source: Source, plan: Plan, front: Front): void {
	const excess = beyondSession(plan, front).map(({ address, tools }) => `${address} lists ${listed(tools)}`);
	if (excess.length > 0) {
		const rule = "A graph that you write may give its agents only tools that this session has";
		throw new Refusal("TOOLS_BEYOND_SESSION", `${rule}: ${excess.join("; ")}. Nothing was written.`);
	}
	try {
		replace(source);
	} catch (error) {
		throw new Refusal("UNWRITABLE_FILE", `${source.path} cannot be written, and is as it was: ${messageOf(error)}`);
	}
}

/** A reader, or a crash, finds the old text or the new and never a part. */
function replace({ path, text }: Source): void {
	const old = statSync(path, { throwIfNoEntry: false });
	// A rename asks only the folder's permission, and would get round a file's being read-only.
	if (old) accessSync(path, constants.W_OK);
	mkdirSync(dirname(path), { recursive: true });
	const draft = join(dirname(path), `.${randomUUID()}.tmp`);
	try {
		writeFileSync(draft, text, { flag: "wx", flush: true });
		if (old) chmodSync(draft, old.mode);
		renameSync(draft, path);
	} finally {
		rmSync(draft, { force: true });
	}
}
