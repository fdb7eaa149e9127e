import { statfsSync } from "node:fs";
import { arch, availableParallelism, cpus, loadavg, platform, tmpdir, totalmem } from "node:os";
import { CONTENDERS } from "./contenders.mjs";

const TMPFS = 0x01021994;

function median(values) {
	const sorted = values.toSorted((left, right) => left - right);
	const middle = (sorted.length - 1) / 2;
	return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** A figure is NaN when a sample behind it failed, and no target holds for NaN. */
export function judge({ name, about, ours: probe, peers, figure, target }, samplesOf) {
	const figureOf = (each) => median(samplesOf(each).map((sample) => figure.of(sample, each)));
	const [ours, ...theirs] = [probe, ...peers].map(figureOf);
	const best = Math.min(...theirs);
	const { label = "ours" } = CONTENDERS[peers[Math.max(theirs.indexOf(best), 0)].contender];
	const shown = (value, suffix = "") =>
		Number.isNaN(value) ? "failed" : `${Math.round(value).toLocaleString("en")} ${figure.unit}${suffix}`;
	const ratio = target.ratio(ours, best);
	const isMet = !Number.isNaN(ratio) && target.holds(ours, best);
	const figures = [shown(ours), shown(best, ` (${label})`), Number.isNaN(ratio) ? "" : `${ratio.toFixed(2)}×`];
	return { isMet, cells: [`\`${name}\`: ${about}`, ...figures, target.text, isMet ? "met" : "MISSED"] };
}

export function table(verdicts) {
	const head = ["Row", "Ours", "Peer", "Ratio", "Target", "Result"];
	const lines = [head, ["---", "--:", "--:", "--:", "---", "---"], ...verdicts.map(({ cells }) => cells)];
	return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** Read before the first sample, so that the load is other programs'. */
export function machine() {
	const hardware = `${cpus()[0]?.model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
	const software = `${platform()} ${arch()}, Node ${process.versions.node}`;
	const warning = " The temporary folder is in memory, where a sync costs nothing: set TMPDIR to a folder on a disk.";
	return `${hardware}; ${software}; load ${loadavg()[0].toFixed(2)} at the start.${statfsSync(tmpdir()).type === TMPFS ? warning : ""}`;
}
