import { mutates } from "../../agent-tools.ts";
import { exprText } from "../../plan/expr-text.ts";
import { pathText } from "../../plan/json.ts";
import type { Branching, Node } from "../../plan/plan.ts";
import { plural } from "../../plan/text.ts";
import { isBlock } from "../../plan/walk.ts";
import { facts, listed, oneLine } from "./layout.ts";
import { duration } from "./units.ts";

/** A fan of one task is described as that task. */
function workerOf(node: Node): Node {
	return node.body.kind === "fan" && node.body.body.body.kind !== "sequence" ? node.body.body : node;
}

export function kindOf(node: Node): string {
	const { body } = workerOf(node);
	if (body.kind === "question") return `question (${body.form})`;
	if (body.kind === "agent" && body.session) return "template";
	if (body.kind === "graph" || (body.kind === "sequence" && body.closed)) return "call";
	return body.kind === "fan" ? "map" : body.kind;
}

export function factsOf(node: Node): string {
	const { writes = [], onError } = node;
	const worker = workerOf(node);
	const { retry, timeoutMs } = worker;
	const written = [...new Set(writes.map(({ path }) => pathText(path)))];
	return facts(
		bodyFacts(node.body),
		worker !== node && bodyFacts(worker.body),
		node.ledger && "keeps a ledger",
		written.length > 0 && `writes ${listed(written, 3)}`,
		retry && retry.attempts > 1 && plural(retry.attempts, "attempt"),
		timeoutMs !== undefined && `within ${duration(timeoutMs)}`,
		onError && !onError.to && "goes on after an error",
	);
}

function bodyFacts(body: Node["body"]): string {
	if (body.kind === "agent") {
		return facts(
			body.model,
			mutates(body) && "may change files",
			body.thread && `thread ${body.thread}`,
			body.judges && `judges ${body.judges.ledger}`,
			body.worktree && "in a worktree",
		);
	}
	if (!isBlock(body)) return "";
	switch (body.kind) {
		case "fan":
			return facts(
				`for each of ${oneLine(exprText(body.items), 60)}, up to ${body.max}`,
				(body.width ?? 1) > 1 && `${body.width} at once`,
				branchingFacts(body),
			);
		case "parallel":
			return branchingFacts(body);
		case "loop":
			return facts(
				`until ${oneLine(exprText(body.until))}`,
				body.giveUp && `gives up when ${oneLine(exprText(body.giveUp))}`,
				`up to ${plural(body.max, "time")}`,
			);
		default:
			return "";
	}
}

function branchingFacts({ copies, failFast }: Branching): string {
	return facts(copies && "in copies", failFast && "fails fast");
}
