import { execFile } from "node:child_process";
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { GIT_DIFF_TOOL } from "../../../plan/task.ts";
import { byteLength, cutToBytes } from "../../../plan/text.ts";

const MAX_BYTES = 256 * 1024;
const CUT = "\n[Cut at 256 KiB. Read the remaining files one by one.]";

/** Git would otherwise refresh its index, and run the monitor and the diff drivers that a repository configures. */
const GIT = ["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"];
const DIFF = ["diff", "--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short"];
const PARTS = {
	Status: ["-c", "color.status=false", "status", "--short", "--branch"],
	"Staged changes": [...DIFF, "--cached"],
	"Unstaged changes": DIFF,
};

export function gitDiffTool(cwd: string): ToolDefinition {
	return {
		name: GIT_DIFF_TOOL,
		label: "git diff",
		description: "Show git's status and the staged and unstaged changes of the working directory, up to 256 KiB.",
		parameters: { type: "object", properties: {} },
		async execute(_id, _args, signal) {
			const parts: string[] = [];
			for (const [title, args] of Object.entries(PARTS)) {
				parts.push(`## ${title}\n${(await git(args, cwd, signal)) || "(none)\n"}`);
			}
			const whole = parts.join("\n");
			const text = byteLength(whole) > MAX_BYTES ? cutToBytes(whole, MAX_BYTES - CUT.length) + CUT : whole;
			return { content: [{ type: "text", text }], details: {} };
		},
	};
}

function git(args: string[], cwd: string, signal: AbortSignal | undefined): Promise<string> {
	return new Promise((resolve, reject) => {
		execFile("git", [...GIT, ...args], { cwd, signal, maxBuffer: MAX_BYTES }, (error, stdout, stderr) => {
			if (!error || error.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") resolve(stdout);
			else reject(new Error(`git failed: ${stderr.trim() || error.message}`));
		});
	});
}
