import { createHash } from "node:crypto";
import { mkdir, open, rename, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { JsonObject } from "../../plan/json.ts";
import type { Response } from "../../plan/task.ts";
import { byteLength, cutToBytes } from "../../plan/text.ts";

const EXTENSIONS = new Map([
	["application/json", "json"],
	["text/markdown", "md"],
	["text/csv", "csv"],
]);

/**
 * Returns the reference once the file would survive a power cut. The name holds the content's hash, so an attempt
 * that is continued writes the same file, and no visit can replace a file that the state already points at.
 */
export async function writeArtifact(
	text: string,
	{ mediaType, previewBytes }: NonNullable<Response["artifact"]>,
	{ artifactsDir, visit }: { artifactsDir: string; visit: string },
): Promise<JsonObject> {
	const sha256 = createHash("sha256").update(text).digest("hex");
	const stem = visit.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "") || "output";
	const extension = EXTENSIONS.get(mediaType.replace(/\s*;.*/s, "")) ?? "txt";
	const uri = resolve(artifactsDir, `${cutToBytes(stem, 120)}-${sha256.slice(0, 16)}.${extension}`);
	const created = await mkdir(artifactsDir, { recursive: true, mode: 0o700 });
	const draft = `${uri}.${createHash("sha256").update(visit).digest("hex").slice(0, 8)}.tmp`;
	await writeFile(draft, text, { mode: 0o600, flush: true });
	await rename(draft, uri);
	await syncDirectory(artifactsDir);
	if (created) await syncDirectory(dirname(created));
	const preview = cutToBytes(text, previewBytes);
	return { kind: "artifact", uri, mediaType, bytes: byteLength(text), sha256, preview };
}

async function syncDirectory(path: string): Promise<void> {
	if (process.platform === "win32") return;
	const handle = await open(path, "r");
	await handle.sync().finally(() => handle.close());
}
