import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Source } from "../formats/diagnostic.ts";
import { MAX_FILE_BYTES, TOO_LARGE } from "../formats/report.ts";
import { messageOf } from "../plan/refusal.ts";

/** With a `fault` the file could not be read, and its text is empty. */
export function readSource(path: string): { source: Source; fault?: string } {
	const unread = (fault: string) => ({ source: { path, text: "" }, fault });
	try {
		const stats = statSync(path);
		// Reading a pipe or a device might never end.
		if (!stats.isFile()) return unread(stats.isDirectory() ? "This is a folder." : "This is not a regular file.");
		if (stats.size > MAX_FILE_BYTES) return unread(TOO_LARGE);
		return { source: { path, text: new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)) } };
	} catch (error) {
		const isEncoding = (error as NodeJS.ErrnoException).code === "ERR_ENCODING_INVALID_ENCODED_DATA";
		return unread(
			isEncoding ? "The file is not UTF-8. Save it as UTF-8." : `The file cannot be read: ${messageOf(error)}.`,
		);
	}
}

/** A folder's own files whose names fit, less the hidden ones, which are editors' locks and the like. It may be absent. */
export function filesIn(folder: string, fits: RegExp): { paths: string[]; fault?: string } {
	try {
		const files = readdirSync(folder, { withFileTypes: true }).filter(
			(file) => !file.isDirectory() && !file.name.startsWith(".") && fits.test(file.name),
		);
		return { paths: files.map(({ name }) => join(folder, name)).sort() };
	} catch (error) {
		if ((error as NodeJS.ErrnoException).code === "ENOENT") return { paths: [] };
		return { paths: [], fault: `The folder cannot be read: ${messageOf(error)}.` };
	}
}

export function isKind(path: string, kind: "isFile" | "isDirectory"): boolean {
	try {
		return statSync(path)[kind]();
	} catch {
		return false;
	}
}
