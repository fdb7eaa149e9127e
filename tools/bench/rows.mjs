import { TEXT_BYTES } from "./payload.mjs";

/** A probe is what one sample runs: a contender, a workload and a size. */
const probe = (contender, workload, size) => ({ contender, workload, size });

const TIME = { unit: "ms", of: ({ ms }) => ms };
const MEMORY = { unit: "MB", of: ({ peakBytes }) => peakBytes / 1e6 };
const OVERHEAD = { unit: "B", of: ({ storeBytes }, { size }) => storeBytes / size - TEXT_BYTES };

const faster = (times) => ({
	text: `${times}× faster or better`,
	ratio: (ours, peer) => peer / ours,
	holds: (ours, peer) => peer / ours >= times,
});
const atMost = (times) => ({
	text: `${times}× or less`,
	ratio: (ours, peer) => ours / peer,
	holds: (ours, peer) => ours / peer <= times,
});
const bytesAtMost = (bytes) => ({ ...atMost(1), text: `${bytes} B or less`, holds: (ours) => ours <= bytes });

/** Ours is set against the best of the `peers`. */
function row(name, about, ours, peers, target, figure = TIME) {
	return { name, about, ours, peers, target, figure };
}

const RACES = [
	{ name: "loop", about: "10,000 steps", workload: "loop", size: 10_000, disk: 2, process: 2 },
	{ name: "append", about: "1,000 steps", workload: "append", size: 1000, disk: 2, process: 2 },
	{ name: "fan-out", about: "1,000 branches", workload: "fanOut", size: 1000, disk: 3, process: 3 },
	{ name: "many", about: "100 runs of 20 steps", workload: "many", size: 100, disk: 2, process: 1.25 },
].map((race) => ({ ...race, by: (contender) => probe(contender, race.workload, race.size) }));

/** Without syncs, whose steady cost would hide the engine's own growth. */
function tenfold(name, workload, size, of) {
	const about = `${(size * 10).toLocaleString("en")} ${of} against ${size.toLocaleString("en")}`;
	const [large, small] = [size * 10, size].map((each) => probe("process", workload, each));
	return row(`scale/${name}`, about, large, [small], atMost(12));
}

function command(name, about, workload, size, peer, target) {
	return row(`cli/${name}`, about, probe("cli", workload, size), [peer], target);
}

const bareNode = probe("node", "idle", 1);
const wholeHistory = probe("langgraph-whole", "history", 10_000);

export const ROWS = [
	...RACES.flatMap(({ name, about, by, disk, process }) => [
		row(`${name}/disk`, about, by("disk"), [by("langgraph-full")], faster(disk)),
		row(`${name}/process`, about, by("process"), [by("langgraph"), by("pi-durable")], faster(process)),
	]),
	row(
		"history",
		"10,000 steps, cold",
		probe("disk", "history", 10_000),
		[probe("langgraph", "history", 10_000)],
		faster(3),
	),
	...RACES.slice(0, 2).map(({ name, by }) =>
		row(
			`bytes/${name}`,
			"a step, beyond its payload",
			by("disk"),
			[by("langgraph"), by("pi-durable")],
			bytesAtMost(500),
			OVERHEAD,
		),
	),
	...RACES.map(({ name, by }) =>
		row(`memory/${name}`, "peak resident", by("disk"), [by("langgraph")], atMost(0.5), MEMORY),
	),
	tenfold("steps", "loop", 1000, "steps"),
	tenfold("append", "append", 1000, "appends"),
	tenfold("branches", "fanOut", 1000, "branches"),
	tenfold("map", "map", 1000, "items"),
	tenfold("nodes", "chain", 1000, "nodes"),
	tenfold("runs", "many", 100, "runs"),
	command("run", "10,000 `set` steps", "setLoop", 10_000, probe("langgraph-whole", "setLoop", 10_000), faster(5)),
	command("status", "10,000 steps", "status", 10_000, bareNode, atMost(3)),
	command("runs", "1,000 runs", "runs", 1000, bareNode, atMost(3)),
	command("explain", "10,000 steps", "explain", 10_000, wholeHistory, faster(2)),
	command("replay", "10,000 steps", "replay", 10_000, wholeHistory, faster(1.5)),
	...Object.entries({ markdown: "checkMarkdown", json: "checkJson" }).map(([name, workload]) =>
		row(`check/${name}`, "1,000 nodes against 3", probe("cli", workload, 1000), [probe("cli", workload, 3)], atMost(2)),
	),
	row("uneven", "5 branches of 5 nodes", probe("disk", "uneven", 5), [probe("sleeps", "uneven", 5)], atMost(1.05)),
	row("agent", "40 sessions of 5 turns", probe("disk", "agent", 40), [probe("pi", "agent", 40)], atMost(1.15)),
];

/** A name picks its row, or the rows that begin with it: `loop` is `loop/disk` and `loop/process`. */
export function rowsNamed(names) {
	const picks = (name, row) => row.name === name || row.name.startsWith(`${name}/`);
	const unknown = names.find((name) => !ROWS.some((row) => picks(name, row)));
	if (unknown !== undefined) {
		throw new Error(`There is no row "${unknown}". The rows are: ${ROWS.map(({ name }) => name).join(", ")}.`);
	}
	return names.length === 0 ? ROWS : ROWS.filter((row) => names.some((name) => picks(name, row)));
}
