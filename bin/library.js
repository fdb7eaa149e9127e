import { load } from "./load.js";

export const {
	apply,
	END,
	events,
	goTo,
	graph,
	literal,
	outputAt,
	pause,
	project,
	projections,
	Refusal,
	replay,
	resume,
	run,
	start,
	stateAt,
	status,
	stop,
} = await load("../src/index.ts");
