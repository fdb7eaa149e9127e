import { node, pathOf } from "./child.mjs";

const keyOf = ({ contender, workload, size }) => `${contender} ${workload} ${size}`;

function sample(probe) {
	return JSON.parse(node([pathOf("sample.mjs"), probe.contender, probe.workload, probe.size]));
}

/**
 * Samples the probes in rounds, so that a slow spell of the machine falls on every contender alike. Rows that name one
 * probe share its samples. Gives a function from a probe to its samples, which are none if any of them failed.
 */
export function measure(probes, rounds) {
	const distinct = new Map(probes.map((probe) => [keyOf(probe), { probe, samples: [] }]));
	for (let round = 1; round <= rounds; round++) {
		for (const [key, { probe, samples }] of distinct) {
			try {
				// After an edit, the first load compiles the sources, which would count towards peak memory.
				if (round === 1 && probe.contender === "disk") sample({ ...probe, size: 1 });
				samples.push(sample(probe));
				console.error(`${round}/${rounds} ${key}: ${samples.at(-1).ms.toFixed(0)} ms`);
			} catch (error) {
				console.error(`${round}/${rounds} ${key}: ${error.message}`);
				distinct.delete(key);
			}
		}
	}
	return (probe) => distinct.get(keyOf(probe))?.samples ?? [];
}
