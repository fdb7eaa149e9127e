export { route } from "./route.ts";
export { state } from "./state.ts";
export { status } from "./status.ts";
export { transcript } from "./transcript.ts";
export { usage } from "./usage.ts";
