const lasts = new Map<string, Promise<unknown>>();

/** Does `work` once all that came before it under the same key has ended. */
export function inTurn<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
	const result = (lasts.get(key) ?? Promise.resolve()).then(work);
	const forget = (): unknown => lasts.get(key) === ended && lasts.delete(key);
	const ended: Promise<unknown> = result.then(forget, forget);
	lasts.set(key, ended);
	return result;
}
