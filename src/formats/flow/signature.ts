import type { Type } from "./types.ts";

/** What a flow's caller needs to know besides its plan. */
export type Signature = {
	input: Type;
	output: Type;
	/** The addresses of the agents whose model, and whose timeout, a caller may still set. */
	inheritors: { model: string[]; timeout: string[] };
};
