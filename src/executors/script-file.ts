import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { readAnswer } from "../engine/answers.ts";
import { faultIn, type Json } from "../plan/json.ts";
import { didYouMean } from "../plan/nearest.ts";
import type { Node, Plan } from "../plan/plan.ts";
import { messageOf, Refusal } from "../plan/refusal.ts";
import type { AgentTask, QuestionTask } from "../plan/task.ts";
import { plural } from "../plan/text.ts";
import { nodesOf } from "../plan/walk.ts";
import type { Script } from "./scripted.ts";
import { FAILURES, failKindOf, readScripted } from "./scripted-answer.ts";

type Fault = { offset: number; message: string };
type Answerable = AgentTask | QuestionTask;

export async function parseScript({ path, text }: { path: string; text: string }, plan: Plan): Promise<Script> {
	const lineCounter = new LineCounter();
	const options = { lineCounter, prettyErrors: false, stringKeys: true, resolveKnownTags: false, merge: true };
	const document = parseDocument(text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"), options);
	const faults = [...document.errors, ...document.warnings].map(({ pos, message }) => ({
		offset: pos[0],
		message: `This is not valid YAML or JSON: ${message}`,
	}));
	const readable = document.errors.every(({ code }) => code === "DUPLICATE_KEY");
	const script = readable ? await answersIn(document, plan, faults) : {};
	if (faults.length === 0) return script;
	const lines = faults
		.sort((left, right) => left.offset - right.offset)
		.map(({ offset, message }) => {
			const { line, col } = lineCounter.linePos(offset);
			return `  ${path}:${line}:${col}: ${message}`;
		});
	throw new Refusal("BAD_SCRIPT", [`The script has ${plural(faults.length, "fault")}:`, ...lines].join("\n"));
}

async function answersIn(document: Document, plan: Plan, faults: Fault[]): Promise<Script> {
	const report = (place: unknown, message: string): void => {
		faults.push({ offset: (isNode(place) && place.range?.[0]) || 0, message });
	};
	if (!isMap(document.contents)) {
		report(document.contents, 'A script maps nodes to their answers, as in `writer: "A first draft"`.');
		return {};
	}
	const nodes = new Map(nodesOf(plan).map(({ address, node }) => [address, node]));
	const script: Script = {};
	for (const { key, value } of document.contents.items) {
		const name = isScalar(key) ? String(key.value) : "";
		const task = taskAt(name, nodes);
		if (typeof task === "string") {
			report(key, task);
			continue;
		}
		try {
			const given: Json = isNode(value) ? value.toJS(document) : null;
			for (const [index, answer] of (Array.isArray(given) ? given : [given]).entries()) {
				const misfit = await misfitOf(answer, task);
				if (misfit) report(isSeq(value) ? value.items[index] : (value ?? key), `${name}: ${misfit}`);
			}
			script[name] = given;
		} catch (error) {
			report(value, `${name}: ${messageOf(error)}`);
		}
	}
	return script;
}

/** The task that a key names, or what is wrong with the key. */
function taskAt(key: string, nodes: Map<string, Node>): Answerable | string {
	const address = nodes.has(key) ? key : key.replace(/#[1-9]\d*(?=\/|$)/g, "");
	const body = nodes.get(address)?.body;
	if (body && isAnswerable(body)) return body;
	if (body) return `"${key}" is a ${body.kind} node, and only agents and questions take an answer.`;
	const known = [...nodes].filter(([, node]) => isAnswerable(node.body)).map(([name]) => name);
	return `The graph has no node "${address}".${didYouMean(address, known)}`;
}

function isAnswerable(body: Node["body"]): body is Answerable {
	return body.kind === "agent" || body.kind === "question";
}

async function misfitOf(answer: Json, task: Answerable): Promise<string | undefined> {
	const fault = faultIn(answer);
	if (fault) return `The answer cannot be used: ${fault}.`;
	const kind = failKindOf(answer);
	if (task.kind === "question") {
		if (kind !== undefined) return "A question cannot be made to fail.";
		if (readAnswer(task, answer)) return undefined;
		return `The question takes ${task.form === "confirm" ? "yes or no" : `one of ${JSON.stringify(task.options)}`}.`;
	}
	if (kind !== undefined) {
		if (FAILURES.has(kind)) return undefined;
		const hint = didYouMean(kind, FAILURES.keys()) || ` The kinds are ${[...FAILURES.keys()].join(", ")}.`;
		return `"${kind}" is not a way to fail.${hint}`;
	}
	if (task.response.as === "text" && typeof answer !== "string") {
		return "The node gives text, so its answer is a string (put it in quotes) or `{fail: kind}`.";
	}
	const reading = await readScripted(answer, task.response);
	return "failure" in reading ? reading.failure.message : undefined;
}
