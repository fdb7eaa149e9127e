import type { Sequence, Spec } from "./outline.ts";
import { BOOLEAN, enumOf, listType, NUMBER, objectOf, STRING, sameType, TEXT, type Type, UNKNOWN } from "./types.ts";

/** The types that a node's own keys do not tell. */
export type Typing = { outputOf(spec: Spec): Type; itemOf(map: Spec): Type; resultOf(call: Spec): Type };

const KINDS =
	"provider timeout schema no-tool stopped cancelled condition child nobody unavailable empty-message unconverged too-many";
const ERROR = objectOf({ kind: enumOf(...KINDS.split(" ")), message: STRING });

export const LEDGER: Type = listType(objectOf({ id: STRING, text: STRING }));

export function recordOf(output: Type, more: Record<string, Type> = {}): Type {
	return { ...objectOf({ ok: BOOLEAN, "output?": output, "error?": ERROR, ...more }), record: true };
}

export function recordsOf({ nodes }: Sequence, typing: Typing): Type {
	return objectOf(Object.fromEntries(nodes.map((node) => [node.id, recordOf(typing.outputOf(node))])));
}

export function lastOf({ nodes }: Sequence, typing: Typing): Type {
	const last = nodes.at(-1);
	return last ? typing.outputOf(last) : UNKNOWN;
}

export function outputType(spec: Spec, typing: Typing): Type {
	const { values, inner } = spec;
	const body = inner[0] ?? { nodes: [] };
	const landing: Record<string, Type> = values.copies ? { landed: BOOLEAN, "refused?": STRING } : {};
	switch (spec.isWhole ? spec.kind : undefined) {
		case "agent":
			if (values.verdict === undefined) return values.output ?? TEXT;
			return values.output ? UNKNOWN : objectOf({ approved: BOOLEAN, "remarks?": STRING });
		case "choice":
			return choiceType(inner, typing);
		case "parallel":
			return objectOf(
				Object.fromEntries(inner.map((branch) => [branch.name, recordOf(lastOf(branch, typing), landing)])),
			);
		case "map":
			return listType(recordOf(lastOf(body, typing), { item: typing.itemOf(spec), ...landing }));
		case "loop":
			return objectOf({
				converged: BOOLEAN,
				stop: enumOf("until", "give-up", "cap"),
				iterations: NUMBER,
				last: recordsOf(body, typing),
			});
		case "check":
			return objectOf({ passed: BOOLEAN, report: STRING });
		case "commit":
			return objectOf({ committed: BOOLEAN, "sha?": STRING, branch: STRING });
		case "ask":
			return answerType(spec);
		case "flow":
			return typing.resultOf(spec);
		default:
			return UNKNOWN;
	}
}

function choiceType(sequences: Sequence[], typing: Typing): Type {
	const cases = enumOf(...sequences.slice(1).map((_, index) => String(index + 1)), "default");
	const [first = UNKNOWN, ...rest] = sequences
		.filter(({ nodes }) => nodes.length > 0)
		.map((each) => lastOf(each, typing));
	if (!rest.every((type) => sameType(first, type))) return objectOf({ case: cases });
	const output = rest.includes(UNKNOWN) ? UNKNOWN : first;
	return objectOf({ case: cases, [sequences.at(-1)?.nodes.length === 0 ? "output?" : "output"]: output });
}

function answerType({ values: { options, confirm, "ask-from": from } }: Spec): Type {
	if (confirm) return options || from ? UNKNOWN : objectOf({ yes: BOOLEAN });
	if (!options && !from) return STRING;
	const answer: Type = options ? enumOf(...options.map(({ label }) => label)) : { kind: "string", free: true };
	return objectOf({ answered: BOOLEAN, "answer?": answer, "custom?": BOOLEAN });
}
