/** What a front end needs in order to perform a `session` task in a conversation of its own. It imports Pi. */
export type { AttemptResult } from "../engine/events.ts";
export { type Entry, isLost, messagesIn } from "../executors/agent/entries.ts";
export { openCalls } from "../executors/agent/open-calls.ts";
export { offersTransition, sessionResult } from "../executors/agent/session-task.ts";
export { type Judge, judgeFor } from "../executors/agent/standing.ts";
export { transitionAmong } from "../executors/agent/tools/transition.ts";
export { Transcript } from "../executors/agent/transcript.ts";
export type { AgentAttempt, LiveExecutor } from "../executors/attempt.ts";
