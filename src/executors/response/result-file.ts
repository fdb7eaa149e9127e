import { readFileSync, statSync } from "node:fs";
import type { Json } from "../../plan/json.ts";
import { messageOf } from "../../plan/refusal.ts";
import { type Reading, readValue, retryable } from "./reply.ts";
import type { Check } from "./schema.ts";

/** Agent definitions speak of "your result file", so this does too, and says that the tool serves as well. */
export function resultInstruction(path: string, tool: string): string {
	return (
		`Your result is one JSON value; whatever you say in prose is discarded. Your result file is ${path}\n` +
		`Either write the JSON, and nothing else, to that file and then stop, or call the ${tool} tool with it as "data". ` +
		"Calling the tool counts as writing your result file, and works even if you cannot or must not write files."
	);
}

/** `undefined` while there is no such file. */
export function readResultFile(path: string, check: Check, maxBytes: number): Reading | undefined {
	const unusable = (reason: string): Reading =>
		retryable("OUTPUT_SCHEMA_VALIDATION", `The result file ${path} cannot be used. ${reason}`);
	let value: Json;
	try {
		const stat = statSync(path, { throwIfNoEntry: false });
		if (!stat) return undefined;
		if (!stat.isFile()) return unusable("It is not a regular file.");
		if (stat.size > maxBytes) return unusable(`It takes ${stat.size} bytes, and the node allows ${maxBytes}.`);
		value = JSON.parse(new TextDecoder().decode(readFileSync(path)));
	} catch (error) {
		return unusable(`It cannot be read as JSON: ${messageOf(error)}.`);
	}
	const reading = readValue(value, check);
	return "failure" in reading ? unusable(reading.failure.message) : reading;
}
