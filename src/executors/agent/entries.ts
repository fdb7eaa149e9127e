import type { Json } from "../../plan/json.ts";

export type Entry = { type: "scripted"; text: string };

export function describeEntry(body: Json): { text: string; calls?: { name: string; args: Json }[] } {
	return { text: (body as Entry).text };
}
