import { statSync } from "node:fs";
import { messageOf } from "../plan/refusal.ts";

/** Why a node cannot work in this folder, if it cannot. */
export function directoryFault(cwd: string): string | undefined {
	try {
		return statSync(cwd).isDirectory() ? undefined : `Its working directory ${cwd} is a file.`;
	} catch (error) {
		const absent = (error as NodeJS.ErrnoException).code === "ENOENT";
		return `Its working directory ${cwd} ${absent ? "does not exist" : `cannot be used: ${messageOf(error)}`}.`;
	}
}
