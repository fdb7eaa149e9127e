import { scan } from "rxjs";
import type { Logged } from "../src/engine/events.ts";
import { evolve } from "../src/engine/evolve.ts";
import type { RunState } from "../src/engine/state.ts";
import type { Projection } from "./fold.ts";

/** The engine's own state. Recovery is this projection and nothing else. */
export const state: Projection<RunState> = scan<Logged, RunState, undefined>(evolve, undefined);
