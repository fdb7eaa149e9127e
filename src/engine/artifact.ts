import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Json } from "../plan/json.ts";
import type { Artifact } from "../plan/plan.ts";
import { byteLength, cutToBytes } from "../plan/text.ts";
import type { ArtifactStored } from "./events.ts";
import type { RunState } from "./state.ts";

const EXTENSIONS = new Map([
	["application/json", "json"],
	["text/markdown", "md"],
	["text/csv", "csv"],
]);

/** A file is named by its content, so writing one twice does no harm, and none that the state points at can change. */
export function artifactOf(
	output: Json,
	artifact: Artifact,
	visit: string,
	{ dir, launch: { runId } }: RunState,
): ArtifactStored {
	const body = typeof output === "string" ? output : JSON.stringify(output);
	const sha256 = createHash("sha256").update(body).digest("hex");
	const measures = { bytes: byteLength(body), sha256 };
	if (artifact.address === "run") {
		const start = [...body.slice(0, artifact.previewCharacters * 2)].slice(0, artifact.previewCharacters).join("");
		const reference = {
			uri: `graph-run://${runId}/artifacts/${sha256}`,
			mediaType: typeof output === "string" ? "text/plain" : "application/json",
			...measures,
			preview: start.length < body.length ? `${start}…` : start,
		};
		return { type: "artifact_stored", visit, file: `artifacts/${sha256}`, reference, body };
	}
	const { mediaType, previewBytes } = artifact;
	const stem = cutToBytes(visit.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, ""), 120);
	const file = `artifacts/${stem}-${sha256.slice(0, 16)}.${EXTENSIONS.get(mediaType.replace(/\s*;.*/s, "")) ?? "txt"}`;
	const reference = {
		kind: "artifact",
		uri: join(dir, file),
		mediaType,
		...measures,
		preview: cutToBytes(body, previewBytes),
	};
	return { type: "artifact_stored", visit, file, reference, body };
}
