import { connect, forkJoin, lastValueFrom, Observable } from "rxjs";
import type { Logged, LogRecord } from "../src/engine/events.ts";
import type { Projection } from "./fold.ts";

export function eachEvent({ seq, at, events }: LogRecord, take: (logged: Logged) => void): void {
	for (const [index, event] of events.entries()) take({ seq: seq + index, at, event });
}

/** The events of a log as a stream. Each subscription reads it anew. */
export function eventsOf(read: () => AsyncIterable<LogRecord[]>): Observable<Logged> {
	return new Observable<Logged>((subscriber) => {
		const next = (logged: Logged): void => subscriber.next(logged);
		const pump = async (): Promise<void> => {
			for await (const records of read()) {
				for (const record of records) eachEvent(record, next);
				if (subscriber.closed) return;
			}
		};
		pump().then(
			() => subscriber.complete(),
			(error: unknown) => subscriber.error(error),
		);
	});
}

/** The final value of several projections, from one pass over the events. */
export function project<Views extends object>(
	events: Observable<Logged>,
	projections: { [Name in keyof Views]: Projection<Views[Name]> },
): Promise<Views> {
	const named = Object.entries<Projection<unknown>>(projections);
	const views = events.pipe(
		connect((shared) => forkJoin(Object.fromEntries(named.map(([name, view]) => [name, shared.pipe(view)])))),
	);
	return lastValueFrom(views) as Promise<Views>;
}
