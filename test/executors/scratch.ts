import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

export function scratch() {
	const dir = realpathSync(mkdtempSync(join(tmpdir(), "graphlog-executor-")));
	onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
	return dir;
}
