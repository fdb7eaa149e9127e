import { doApart } from "../child.mjs";

/** LangGraph as a whole process, imports included, to set against our commands. */
function whole(workload) {
	return (job) => {
		const tally = doApart("langgraph", workload, job);
		return () => tally;
	};
}

export const setLoop = whole("setLoop");
export const history = whole("history");
