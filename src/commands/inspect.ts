import { recordsOf } from "../engine/blocks/frames.ts";
import { isObject, type Json, parsePath, pathText, valueAt } from "../plan/json.ts";
import { didYouMean } from "../plan/nearest.ts";
import { Refusal } from "../plan/refusal.ts";
import { inventory, jsonBytes, type PathSize } from "../plan/size.ts";
import { asText, cutToBytes } from "../plan/text.ts";
import type { Front, Report } from "./command.ts";
import { locate } from "./locate.ts";
import { survey } from "./survey.ts";
import { columns } from "./text/layout.ts";
import { outcomeText } from "./text/outcome.ts";

type InspectArgs = { run: string; path?: string; inventory?: boolean; full?: boolean; "max-bytes"?: string | number };

const MAX_BYTES = 65_536;

export async function inspect(args: InspectArgs, front: Front): Promise<Report> {
	const maxBytes = Number(args["max-bytes"] ?? MAX_BYTES);
	if (!Number.isSafeInteger(maxBytes) || maxBytes < 1)
		throw new Refusal("USAGE", "--max-bytes must be a whole number, 1 or more.");
	if (args.full && (args.inventory || args.path !== undefined)) {
		throw new Refusal("USAGE", "--full gives the whole state, so it takes no path and no --inventory.");
	}
	const { state, outcome } = await survey(await locate(args.run, front), {});
	const { runId, status } = outcome;
	const { graph, frame, input = null } = state.root;
	const root = frame ? { input, ...recordsOf(frame) } : (graph?.store.peek([]) ?? {});
	const value = args.path === undefined ? root : lookUp(root, args.path, runId);
	const bytes = jsonBytes(value);

	if (args.inventory) {
		const largest = inventory(value, 50);
		return {
			data: { runId, status, path: args.path, bytes, inventory: largest },
			text: () => sizesText(largest, bytes),
		};
	}
	if (args.full || args.path !== undefined) {
		const found = { runId, status, path: args.path, bytes };
		if (bytes <= maxBytes)
			return { data: { ...found, [args.full ? "state" : "value"]: value }, text: () => asText(value) };
		const preview = cutToBytes(asText(value), maxBytes);
		const note = `… cut: it takes ${bytes} bytes. Give a deeper path, or --max-bytes ${bytes}.`;
		return { data: { ...found, truncated: true, preview }, text: () => `${preview}\n${note}` };
	}
	const largest = inventory(root, 10);
	const shown = { ...outcome, resultDisplayBytes: Math.min(maxBytes, outcome.resultDisplayBytes ?? maxBytes) };
	const fits = jsonBytes(outcome.result ?? null) <= maxBytes;
	return {
		data: { ...outcome, ...(!fits && { result: undefined, truncated: true }), bytes, inventory: largest },
		text: () => `${sizesText(largest, bytes)}\n\n${outcomeText(shown, front.prefix)}`,
	};
}

function lookUp(root: Json, text: string, runId: string): Json {
	const path = parsePath(text);
	if (!path) throw new Refusal("BAD_PATH", `"${text}" is not a path: it has an empty or reserved segment.`);
	const value = valueAt(root, path);
	if (value !== undefined) return value;
	const depth = path.findIndex((_, index) => valueAt(root, path.slice(0, index + 1)) === undefined);
	const parent = valueAt(root, path.slice(0, depth));
	const hint = isObject(parent)
		? didYouMean(path[depth] as string, Object.keys(parent))
		: ` ${pathText(path.slice(0, depth))} is not an object, and a path enters only objects.`;
	throw new Refusal("NO_SUCH_PATH", `The state has nothing at ${text}.${hint}`, [`inspect ${runId} --inventory`]);
}

function sizesText(sizes: PathSize[], total: number): string {
	const width = String(total).length;
	const rows = sizes.map(({ path, bytes }) => [`  ${String(bytes).padStart(width)}`, path]);
	return [`${total} bytes of state${sizes.length > 0 ? "; the largest paths:" : "."}`, ...columns(rows)].join("\n");
}
