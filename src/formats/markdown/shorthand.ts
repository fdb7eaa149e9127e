import { quoted, type Report } from "../report.ts";
import type { Scalar, Tree } from "../tree.ts";
import { type Cap, parseChain, type Segment, type Word } from "./chain.ts";
import { isTerminal } from "./vocabulary.ts";

/** The long form of a chain of templates. Its parts have the places of the words that they come from. */
export function expandShorthand(source: string, written: Tree, report: Report): Tree | undefined {
	const chain = parseChain(source, written, report);
	const [first] = chain?.segments[0]?.ids ?? [];
	if (!chain || !first || !isSound(chain.segments, report)) return undefined;
	const { segments, terminal } = chain;
	const nodes = new Map<string, Tree>();
	for (const [index, segment] of segments.entries()) {
		const following = segments[index + 1]?.ids ?? [terminal];
		const isJoin = (segments[index - 1]?.ids.length ?? 0) > 1;
		for (const id of segment.ids) nodes.set(id.text, nodeOf(id, segment, following, isJoin));
	}
	const members = new Set(segments.flatMap(({ ids }) => (ids.length > 1 ? ids.map(({ text }) => text) : [])));
	for (const { to, cap } of segments.flatMap(({ routes }) => routes)) {
		const target = members.has(to.text) ? undefined : nodes.get(to.text);
		if (cap && target) put(target, capOf(cap));
		else if (cap) report.add("W-IGNORED-VALUE", cap.at, `This cap is ignored: ${quoted(to.text)} cannot have one.`);
	}
	const long = [leaf("entry", first), group("nodes", written.at, [...nodes.values()])];
	return put({ ...written, value: undefined, members: new Map() }, long);
}

/** Reports the faults that would leave the long form with a node missing, twice or in the wrong place. */
function isSound(segments: Segment[], report: Report): boolean {
	const faults: Parameters<Report["add"]>[] = [];
	const ids = new Set<string>();
	for (const { text, at } of segments.flatMap((segment) => segment.ids)) {
		if (ids.has(text))
			faults.push(["E-SOURCE-SHAPE", at, `${quoted(text)} is in the chain twice. Route back with "?".`]);
		ids.add(text);
	}
	for (const [index, { at, ids: members, cap, routes }] of segments.entries()) {
		if (members.length > 1 && index === 0) {
			faults.push(["E-SHORTHAND-PARALLEL-ENTRY", at, "A chain starts with one node, not with a group."]);
		}
		if (members.length > 1 && index === segments.length - 1) {
			faults.push(["E-SHORTHAND-PARALLEL-TERMINAL", at, "A group needs a node after it, where its branches join."]);
		}
		const caps = [cap, ...routes.map((route) => route.cap)].filter((each) => each !== undefined);
		for (const { at: place, max } of caps.filter(({ to }) => !to)) {
			faults.push(["E-SHORTHAND-LIMIT-NO-DEST", place, `A cap says where to go after it, as in "@${max}>fail".`]);
		}
		for (const { to } of [...routes, ...caps]) {
			if (!to || ids.has(to.text) || isTerminal(to.text)) continue;
			const message = `The chain has no ${quoted(to.text)}.${report.suggest(to.text, ids)}`;
			faults.push(["E-SHORTHAND-DANGLING-TARGET", to.at, message]);
		}
	}
	for (const fault of faults) report.add(...fault);
	return faults.length === 0;
}

function nodeOf(id: Word, { ids, cap, routes }: Segment, following: Word[], isJoin: boolean): Tree {
	const targets = (ids.length > 1 ? following.slice(0, 1) : following).map((word) => leaf("next", word));
	const next = targets.length > 1 ? { ...part("next", id.at), items: targets } : (targets[0] as Tree);
	const ways = routes.map(({ verdict, to }) => ({ ...leaf(verdict.text, to), keyAt: verdict.at }));
	return group(id.text, id.at, [
		leaf("template", id),
		...(isJoin ? [part("join", id.at, "all")] : []),
		...(cap ? capOf(cap) : []),
		ways.length > 0 ? group("on", id.at, ways) : next,
	]);
}

function capOf({ at, max, to }: Cap): Tree[] {
	return [part("limit", at, max), ...(to ? [leaf("onLimit", to)] : [])];
}

function part(key: string, at: number, value?: Scalar): Tree {
	return { at, end: at, key, keyAt: at, members: undefined, items: undefined, value };
}

function leaf(key: string, { text, at }: Word): Tree {
	return part(key, at, text);
}

function group(key: string, at: number, members: Tree[]): Tree {
	return put({ ...part(key, at), members: new Map() }, members);
}

function put(tree: Tree, members: Tree[]): Tree {
	for (const member of members) tree.members?.set(member.key, member);
	return tree;
}
