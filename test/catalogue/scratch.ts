import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";

/** A home folder with these files, a repository `project` and Pi's folder `agent`. Gives a path inside it. */
export function scratch(files = {}) {
	const home = realpathSync(mkdtempSync(join(tmpdir(), "graphlog-catalogue-")));
	onTestFinished(() => {
		vi.unstubAllEnvs();
		rmSync(home, { recursive: true });
	});
	vi.stubEnv("HOME", home);
	vi.stubEnv("PI_CODING_AGENT_DIR", "~/agent");
	vi.stubEnv("GRAPHLOG_HOME", undefined);
	for (const [name, content] of Object.entries({ "project/.git": "", "project/src/main.ts": "", ...files })) {
		mkdirSync(dirname(join(home, name)), { recursive: true });
		writeFileSync(join(home, name), content);
	}
	return (name = "") => join(home, name);
}
