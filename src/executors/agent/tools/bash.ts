import { constants } from "node:os";
import {
	type BashOperations,
	createBashToolDefinition,
	getShellConfig,
	type SettingsManager,
	type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { type GroupOptions, runInGroup } from "../../process-group.ts";

const MAX_TIMEOUT_SECONDS = 2_147_483;

/** Pi's `bash`, telling `onGroup` of each command's process group. Windows has none, and keeps Pi's own tool. */
export function groupedBash(
	cwd: string,
	settings: SettingsManager,
	onGroup: GroupOptions["onGroup"],
): ToolDefinition | undefined {
	if (process.platform === "win32") return undefined;
	const exec: BashOperations["exec"] = async (command, cwd, { onData, signal: cancel, timeout, env }) => {
		if (timeout !== undefined && !(timeout > 0 && timeout <= MAX_TIMEOUT_SECONDS)) {
			throw new Error(`The timeout must be above 0 and at most ${MAX_TIMEOUT_SECONDS} seconds.`);
		}
		const timer = timeout === undefined ? undefined : AbortSignal.timeout(Math.ceil(timeout * 1000));
		const signal = AbortSignal.any([cancel, timer].filter((each) => each !== undefined));
		const { shell, args } = getShellConfig(settings.getShellPath());
		const ending = await runInGroup([shell, ...args, command], { cwd, env, signal, onData, onGroup });
		// Pi's tool knows these two endings by their words.
		if (signal.aborted) throw new Error(cancel?.aborted ? "aborted" : `timeout:${timeout}`);
		if ("unstarted" in ending) throw new Error(`The shell ${shell} cannot be started in ${cwd}. ${ending.unstarted}`);
		return { exitCode: ending.code ?? 128 + constants.signals[ending.signal ?? "SIGKILL"] };
	};
	const options = { operations: { exec }, commandPrefix: settings.getShellCommandPrefix() };
	return createBashToolDefinition(cwd, options) as ToolDefinition;
}
