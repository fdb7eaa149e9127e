import { map, pipe } from "rxjs";
import type { Projection } from "./fold.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import { state } from "./state.ts";

export const status: Projection<Outcome> = pipe(state, map(outcomeOf));
