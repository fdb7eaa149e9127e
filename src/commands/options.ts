import { readFileSync } from "node:fs";
import { absolute } from "../catalogue/places.ts";
import type { Source } from "../formats/diagnostic.ts";
import { readInputJson } from "../formats/input.ts";
import type { Json } from "../plan/json.ts";
import { messageOf, Refusal } from "../plan/refusal.ts";
import type { Front } from "./command.ts";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

export function parseDuration(text: string | undefined): number | undefined {
	if (text === undefined) return undefined;
	const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)(ms|s|m|h)$/.exec(text.trim()) ?? [];
	const ms = Math.round(Number(amount) * (UNIT_MS[unit] ?? 0));
	if (ms >= 1) return ms;
	throw new Refusal("USAGE", `"${text}" is not a duration. Give a number and a unit, such as 500ms, 90s, 20m or 2h.`);
}

export function parseLimits(pairs: string[] | undefined): Record<string, number> | undefined {
	const entries = pairs?.map((pair): [string, number] => {
		const [, name, value] = /^(.+)=\s*(\d+\.?\d*|\.\d+)$/.exec(pair.trim()) ?? [];
		if (name === undefined)
			throw new Refusal("USAGE", `--limit takes name=number, such as maxCostUsd=2, not "${pair}".`);
		return [name.trim(), Number(value)];
	});
	return entries && Object.fromEntries(entries);
}

export function readSource(file: string, { cwd }: Front): Source {
	const path = absolute(file, cwd);
	try {
		return { path, text: new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)) };
	} catch (error) {
		throw new Refusal("UNREADABLE_FILE", `${file} cannot be read: ${messageOf(error)}`);
	}
}

/** The value of `--input`. */
export async function readInput({ input }: { input?: string }, front: Front): Promise<Json | undefined> {
	return input === undefined ? undefined : parseInput(await inputSource(input, front));
}

function parseInput(source: Source): Json {
	const { input, diagnostics } = readInputJson(source);
	if (input !== undefined && diagnostics.length === 0) return input;
	const lines = diagnostics.map(({ file, line, column, message }) => `${file}:${line}:${column}: ${message}`);
	throw new Refusal("BAD_INPUT", lines.join("\n"));
}

async function inputSource(input: string, front: Front): Promise<Source> {
	// A model's arguments are data, and never name a file to read.
	if (front.driver === "person" && input.startsWith("@")) return readSource(input.slice(1), front);
	if (front.driver === "model" || input !== "-") return { path: "input", text: input };
	if (!front.readStdin) throw new Refusal("USAGE", "There is no standard input here. Use --input @file.");
	return { path: "stdin", text: await front.readStdin() };
}
